// Forms and buttons that call the REST API by themselves:
//   data-api      the path               data-method  "post" unless given
//   data-confirm  a question asked first  data-done    a toast shown afterwards
//   data-then     "reload", "list" or an address to go to
//   data-decline  the answer that declines the question, where "Cancel" would mislead

import { api } from "./api.js";
import { confirmDialog } from "./dialogs.js";
import { whileBusy } from "./dom.js";
import { readForm, showError, showProblems } from "./forms.js";
import { refreshList } from "./lists.js";
import { toast, toastAfterLoad } from "./toasts.js";

async function call(source, body) {
  const { api: path, method = "post", done, then } = source.dataset;
  await api[method.toLowerCase()](path, body);
  const leaving = then && then !== "list";
  if (done) (leaving ? toastAfterLoad : toast)(done);
  if (then === "list") await refreshList();
  else if (then === "reload") location.reload();
  else if (then) location.assign(then);
}

function confirmed(source, control) {
  const { confirm: text, decline, method } = source.dataset;
  if (!text) return true;
  const label = control.textContent.trim() || control.ariaLabel;
  return confirmDialog({ title: label, text, submitLabel: label, leaveLabel: decline, danger: method?.toLowerCase() === "delete" });
}

export function watchActions() {
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.dataset.api) return;
    event.preventDefault();
    const control = event.submitter ?? form;
    if (!(await confirmed(form, control))) return;
    showProblems(form, []);
    await whileBusy(control, () => call(form, readForm(form)).catch((error) => showError(form, error)));
  });
  document.addEventListener("click", async (event) => {
    const control = event.target.closest("button[data-api]");
    if (control && (await confirmed(control, control))) await whileBusy(control, () => call(control));
  });
}
