import { pageUrl } from "../ui/api.js";
import { whileBusy } from "../ui/dom.js";
import { may } from "../ui/page.js";
import { createTable, createTableLike } from "./table_dialog.js";

async function openOnceMade(making) {
  const table = await making;
  if (table) location.assign(pageUrl(`tables/${table.id}/#columns`));
}

function newTable() {
  return openOnceMade(createTable(document.querySelector("[name=layer]:checked")?.value || undefined));
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("#new-table, #first-table, #table-like");
  if (control) whileBusy(control, control.id === "table-like" ? () => openOnceMade(createTableLike()) : newTable);
});

if (new URLSearchParams(location.search).has("new") && may("develop")) {
  history.replaceState(null, "", location.pathname);
  newTable();
}
