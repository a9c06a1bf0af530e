import { pageUrl } from "../ui/api.js";
import { hostDialog } from "./dialog.js";

document.addEventListener("click", async ({ target }) => {
  const host = target.closest("#new-host, #first-host") && (await hostDialog(null));
  if (host) location.assign(pageUrl(`hosts/${host.id}/`));
});
