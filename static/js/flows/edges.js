// The edges of a flow's canvas: each makes one job depend on another.

import { pickerField } from "../develop/fields.js";
import { pathBetween, reachedFrom } from "../graph/paths.js";
import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { readForm } from "../ui/forms.js";

// The usual rule, the same period, goes unsaid.
const RULE_LABELS = { previous_period: gettext("Previous period"), latest: gettext("Latest run") };

export const ruleLabel = (rule) => RULE_LABELS[rule];

/** Why an edge cannot be drawn, or null if it can. */
export function cycleText(state, { from, to }) {
  const path = pathBetween(state.edges, to, from);
  const text = gettext("That would make a cycle, whose jobs would wait for each other for ever: %(path)s");
  return path && interpolate(text, { path: [from, ...path].map((id) => state.job(id).name).join(" → ") }, true);
}

export async function ruleDialog(state, edge) {
  const { ruleField } = await import("../dependencies/rules.js");
  const [upstream, job] = [state.job(edge.from), state.job(edge.to)];
  const rule = ruleField({ job: job.id, upstream: upstream.id, rule: edge.rule });
  return openDialog({
    title: gettext("Period rule"),
    body: [element("p", {}, interpolate(gettext("“%(job)s” waits for “%(upstream)s”."), { job: job.name, upstream: upstream.name }, true)), rule],
    submit: () => state.send((path) => api.patch(`${path}edges/${edge.id}/`, { rule: rule.control.value })),
  });
}

/** Connecting without a pointer, or between jobs that lie far apart. */
export function connectDialog(state, job) {
  const barred = reachedFrom(state.edges, job.id);
  const options = state.jobs.filter(({ id }) => !barred.has(id)).map(({ id, name }) => ({ value: id, label: name }));
  const shown = state.edges.filter(({ to }) => to === job.id);
  const hint = gettext("Jobs that would make a cycle are not offered.");
  return openDialog({
    title: interpolate(gettext("Run “%(name)s” after"), job, true),
    body: pickerField({ label: gettext("Jobs that must succeed first"), name: "after", multiple: true, hint }, { options, value: shown.map(({ from }) => from) }),
    submit(form) {
      const wanted = readForm(form).after.map(Number);
      return state.changeEdges(wanted.map((from) => ({ from, to: job.id })), shown.filter(({ from }) => !wanted.includes(from)));
    },
  });
}
