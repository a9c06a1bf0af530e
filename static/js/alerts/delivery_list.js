// The delivery log. An address that ends in #ID opens that delivery.

import { refreshList } from "../ui/lists.js";
import { deliveryDialog } from "./deliveries.js";

async function open(id) {
  await deliveryDialog(id);
  await refreshList();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-delivery]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  open(link.dataset.delivery);
});

if (/^#\d+$/.test(location.hash)) open(location.hash.slice(1));
