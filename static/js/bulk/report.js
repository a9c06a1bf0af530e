// What a change to many jobs came to.

import { pageUrl } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { renderTable } from "../ui/grid.js";
import { toast } from "../ui/toasts.js";

export const counted = (text, count) => interpolate(text, { count }, true);

export const reasons = (problems) => problems.map((problem) => element("div", {}, problem));

function refusalRow({ id, name, problems }) {
  return [name ? element("a", { href: pageUrl(`jobs/${id}/`) }, name) : `#${id}`, reasons(problems)];
}

/** A toast if nothing was refused, and otherwise a dialog with each job's reasons. */
export function report(title, { results, ...counts }) {
  if (counts.refused) {
    const summary = interpolate(gettext("Changed: %(changed)s. Nothing to change: %(unchanged)s. Refused: %(refused)s."), counts, true);
    const rows = results.filter(({ result }) => result === "refused").map(refusalRow);
    const table = renderTable([gettext("Job"), gettext("Why it was refused")], rows);
    openDialog({ title, size: "lg", body: [element("p", {}, summary), element("div", { class: "bulk-results" }, table)] });
  } else if (counts.changed) {
    toast(counted(ngettext("Done for %(count)s job.", "Done for %(count)s jobs.", counts.changed), counts.changed));
  } else {
    toast(gettext("There was nothing to change."), "info");
  }
}
