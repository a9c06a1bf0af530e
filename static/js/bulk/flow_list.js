// The submitted flows, each standing for all its jobs.

import { SWITCHES } from "../scheduling/switches.js";
import { button, element, whileBusy } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { may } from "../ui/page.js";
import { watchSelection } from "../ui/selection.js";
import { STATUS_CHANGES } from "./actions.js";
import { report } from "./report.js";

const BACKFILL = { label: gettext("Backfill"), icon: "calendar-repeat", from: ["online", "frozen", "offline"] };
const ACTIONS = { ...SWITCHES, backfill: BACKFILL };

/** How many jobs of these rows' flows have a status that the action applies to. */
const reach = (name, rows) => rows.flatMap(({ dataset }) => ACTIONS[name].from.map((status) => Number(dataset[status]))).reduce((sum, count) => sum + count, 0);

/** Resolves to whether the user went ahead. */
async function take(name, rows) {
  const selection = { flows: rows.map(({ dataset }) => Number(dataset.flow)) };
  const flows = rows.map(({ dataset }) => dataset.name).join(", ");
  if (name === "backfill") return (await import("../backfills/dialog.js")).backfillDialog(selection, flows);
  const count = reach(name, rows);
  const scope = ngettext("This applies to %(count)s job of %(flows)s.", "This applies to %(count)s jobs of %(flows)s.", count);
  const { title, ask } = STATUS_CHANGES[name];
  const reply = await ask(selection, element("p", { class: "fw-medium text-break" }, interpolate(scope, { count, flows }, true)));
  if (reply) report(title, reply);
  await refreshList();
  return reply;
}

function offerActions(bar) {
  let ticked = [];
  const buttons = Object.entries(ACTIONS).map(([name, { label, icon }]) =>
    button(label, { icon, small: true, name, onclick: async () => (await take(name, ticked)) && selection.clear() }),
  );
  const selection = watchSelection((rows) => {
    ticked = rows;
    for (const control of buttons) control.disabled = !reach(control.name, rows);
  });
  bar.append(...buttons, button(gettext("Clear the selection"), { icon: "x", iconOnly: true, small: true, kind: "ghost", onclick: selection.clear }));
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("#list [data-do]");
  if (control) whileBusy(control, () => take(control.dataset.do, [control.closest("tr")]));
});
if (may("operate")) offerActions(document.querySelector(".selection-bar"));
