import { accessPanel } from "../permissions/access_panel.js";
import { asCard } from "../permissions/panel.js";
import { whileBusy } from "../ui/dom.js";
import { renderGrid } from "../ui/grid.js";
import { pageData } from "../ui/page.js";
import { toastAfterLoad } from "../ui/toasts.js";
import { OPTION_LABELS } from "./connection_form.js";
import { testConnection } from "./connection_test.js";
import { directoryBrowser } from "./directory_browser.js";
import { Loader } from "./loading.js";
import { editSource } from "./source_dialog.js";
import { browseTables } from "./table_browser.js";

const source = pageData("source");

for (const term of document.querySelectorAll("[data-option]")) term.textContent = OPTION_LABELS[term.dataset.option] ?? term.textContent;

document.getElementById("test-source")?.addEventListener("click", ({ currentTarget }) => {
  whileBusy(currentTarget, () => testConnection(document.getElementById("test-result"), source));
});

document.getElementById("edit-source")?.addEventListener("click", async () => {
  if (!(await editSource(source))) return;
  toastAfterLoad(gettext("The source is saved."));
  location.reload();
});

document.querySelector(".source-page .stack").append(asCard(accessPanel("source", source.name)));

// Only on request: a call may cost quota, or change something.
document.getElementById("preview-api")?.addEventListener("click", () => {
  new Loader(document.getElementById("api-preview")).load(`sources/${source.id}/preview/`, { table: source.name }, { show: renderGrid });
});

const tables = document.getElementById("source-tables");
if (tables) browseTables(tables, source);
document.getElementById("source-files")?.append(directoryBrowser(source).element);
