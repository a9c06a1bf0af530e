// The actions on the ticked rows of the run list.

import { UNSUCCESSFUL, ask } from "../runs/actions.js";
import { api, pageUrl } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { watchSelection } from "../ui/selection.js";
import { toast } from "../ui/toasts.js";

const ACTIONS = [
  { action: "stop", label: gettext("Stop"), icon: "player-stop", states: ["waiting", "queued", "running"] },
  { action: "resume", label: gettext("Resume"), icon: "player-track-next", states: UNSUCCESSFUL },
  { action: "rerun", label: gettext("Rerun"), icon: "refresh", states: ["succeeded", ...UNSUCCESSFUL] },
  { action: "mark-succeeded", label: gettext("Mark as succeeded"), icon: "circle-check", states: UNSUCCESSFUL },
];

function scope(count, total) {
  const text =
    count === total
      ? ngettext("This applies to %(count)s run.", "This applies to %(count)s runs.", count)
      : gettext("This applies to %(count)s of the %(total)s selected runs. The state of the others rules it out.");
  return element("p", { class: "fw-medium" }, interpolate(text, { count, total }, true));
}

function report(label, results) {
  const refused = results.filter(({ problem }) => problem);
  const counts = { done: results.length - refused.length, refused: refused.length };
  if (!refused.length) {
    toast(interpolate(ngettext("Done for %(done)s run.", "Done for %(done)s runs.", counts.done), counts, true));
    return;
  }
  const line = ({ id, problem }) => [element("dt", {}, element("a", { href: pageUrl(`runs/${id}/`) }, `#${id}`)), element("dd", {}, problem)];
  const summary = interpolate(gettext("Done: %(done)s. Refused: %(refused)s."), counts, true);
  openDialog({ title: label, body: [element("p", {}, summary), element("dl", { class: "facts" }, refused.map(line))] });
}

export function offerBulkActions() {
  let ticked = [];
  const fitting = (states) => ticked.filter(({ dataset }) => states.includes(dataset.state)).map(({ dataset }) => Number(dataset.run));

  async function take({ action, label, states }) {
    const runs = fitting(states);
    const reply = await ask(action, (how) => api.post("runs/bulk/", { action, runs, ...how }), scope(runs.length, ticked.length));
    if (!reply) return;
    selection.clear();
    report(label, reply.results);
    await refreshList();
  }

  const buttons = ACTIONS.map((one) => button(one.label, { icon: one.icon, small: true, onclick: () => take(one) }));
  const selection = watchSelection((rows) => {
    ticked = rows;
    for (const [index, { states }] of ACTIONS.entries()) buttons[index].disabled = !fitting(states).length;
  });
  const clear = button(gettext("Clear the selection"), { icon: "x", iconOnly: true, small: true, kind: "ghost", onclick: selection.clear });
  document.querySelector(".selection-bar").append(...buttons, clear);
}
