import { whileBusy } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { shareDialog, withdrawDialog } from "./sharing.js";

document.addEventListener("click", async ({ target }) => {
  const control = target.closest("#share, #first-share, #list [data-withdraw]");
  const row = control?.closest("tr");
  if (control && (await whileBusy(control, () => (row ? withdrawDialog(row.dataset) : shareDialog())))) await refreshList();
});
