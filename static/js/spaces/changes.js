// What applying a document does, or did.

import { renderDiff } from "../ui/diff.js";
import { element, notice } from "../ui/dom.js";

const UNFOLDED_UP_TO = 10;
const SECTIONS = { settings: gettext("Settings"), sources: gettext("Source"), tables: gettext("Table"), jobs: gettext("Job") };
const ACTIONS = {
  created: { label: gettext("New"), tint: "bg-green-lt" },
  updated: { label: pgettext("change", "Changed"), tint: "bg-blue-lt" },
};

function entry({ section, name, action, diff }, open) {
  const { label, tint } = ACTIONS[action];
  return element(
    "details",
    { class: "change", open },
    element(
      "summary",
      {},
      element("span", { class: `badge ${tint}` }, label),
      element("span", { class: "text-secondary" }, SECTIONS[section] ?? section),
      element("strong", {}, name),
    ),
    diff ? renderDiff(diff) : element("p", { class: "form-hint" }, gettext("Only its password differs.")),
  );
}

export function differing(changes) {
  return changes.filter(({ action }) => action !== "unchanged");
}

export function renderChanges(changes, { applied }) {
  const shown = differing(changes);
  if (!shown.length) return [notice("success", gettext("The space already matches this document."))];
  const count = (action) => changes.filter((change) => change.action === action).length;
  const summary = applied
    ? gettext("Applied. New: %(created)s, changed: %(updated)s, unchanged: %(unchanged)s.")
    : gettext("Nothing is saved until you apply. New: %(created)s, changed: %(updated)s, unchanged: %(unchanged)s.");
  const counts = { created: count("created"), updated: count("updated"), unchanged: count("unchanged") };
  return [
    notice(applied ? "success" : "info", interpolate(summary, counts, true)),
    ...shown.map((change) => entry(change, shown.length <= UNFOLDED_UP_TO)),
  ];
}
