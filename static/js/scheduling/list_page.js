import { backfillDialog } from "../backfills/dialog.js";
import { api } from "../ui/api.js";
import { button, whileBusy } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { watchSelection } from "../ui/selection.js";
import { scheduleDialog } from "./schedule_dialog.js";
import { SWITCHES } from "./switches.js";

let ticked = [];
const selection = watchSelection((rows) => {
  ticked = rows;
  for (const control of document.querySelectorAll(".selection-bar [data-switch]")) control.disabled = !jobsFor(control, rows).length;
});
const clear = button(gettext("Clear the selection"), { icon: "x", iconOnly: true, small: true, kind: "ghost", onclick: selection.clear });
document.querySelector(".selection-bar").append(clear);

/** The jobs among `rows` that the button's switch applies to. */
function jobsFor(control, rows) {
  const { from } = SWITCHES[control.dataset.switch];
  return rows.filter(({ dataset }) => from.includes(dataset.status)).map(({ dataset }) => ({ id: dataset.job, name: dataset.name }));
}

async function applySwitch(control) {
  const row = control.closest("tr");
  const answered = await SWITCHES[control.dataset.switch].apply(jobsFor(control, row ? [row] : ticked));
  if (answered && !row) selection.clear();
}

async function editSchedule(control) {
  const path = `jobs/${control.closest("tr").dataset.job}/`;
  const job = await api.get(path);
  const saveFields = async (fields) => api.patch(path, { ...fields, version: (await api.get(path)).version });
  if ((await scheduleDialog(job, saveFields))?.online) await SWITCHES.online.apply([job]);
}

function backfill(control) {
  const row = control.closest("tr");
  return backfillDialog({ jobs: (row ? [row] : ticked).map(({ dataset }) => Number(dataset.job)) }, row?.dataset.name);
}

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-backfill]")) await backfill(target);
  const control = target.closest("[data-switch], [data-schedule]");
  if (!control) return;
  await whileBusy(control, () => (control.dataset.switch ? applySwitch(control) : editSchedule(control)));
  await refreshList();
});
