import { ApiError } from "../ui/api.js";
import { confirmDialog, openDialog, promptDialog } from "../ui/dialogs.js";
import { readForm } from "../ui/forms.js";
import * as edits from "./edits.js";
import { pickerField } from "./fields.js";

/** Why an edge cannot be drawn, or null if it can. */
export function cycleText(nodes, edge) {
  const cycle = edits.cycleClosedBy(nodes, edge);
  const text = gettext("That would make a cycle, whose nodes would wait for each other for ever: %(path)s");
  return cycle && interpolate(text, { path: cycle.join(" → ") }, true);
}

/** Save one node's edit. A refusal's places are made relative to the node, as in "config.script". */
export async function saveNode(draft, edit) {
  try {
    await draft.saveEdit(edit);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const problems = error.problems.map((problem) => ({ ...problem, place: problem.place?.replace(/^nodes(\.\d+\.?|$)/, "") }));
    throw new ApiError(error.status, error.detail, problems);
  }
}

export function renameDialog(draft, key) {
  return promptDialog({
    title: gettext("Rename the node"),
    label: gettext("Name"),
    value: draft.node(key).name,
    submitLabel: gettext("Rename"),
    submit: (name) => saveNode(draft, edits.update([key], { name })),
  });
}

/** Connecting without a pointer, or between nodes that lie far apart. */
export function connectDialog(draft, key) {
  const node = draft.node(key);
  const offered = draft.nodes.filter((other) => !edits.cycleClosedBy(draft.nodes, { from: other.key, to: key }));
  const hint = gettext("Nodes that would make a cycle are not offered.");
  return openDialog({
    title: interpolate(gettext("Run “%(name)s” after"), node, true),
    body: pickerField(
      { label: gettext("Nodes that must succeed first"), name: "after", multiple: true, hint },
      { options: offered.map((other) => ({ value: other.key, label: other.name })), value: node.after },
    ),
    submit: (form) => saveNode(draft, edits.update([key], readForm(form))),
  });
}

export function confirmDeletion(nodes) {
  const count = nodes.length;
  return confirmDialog({
    title:
      count === 1
        ? interpolate(gettext("Delete “%(name)s”?"), nodes[0], true)
        : interpolate(ngettext("Delete %(count)s node?", "Delete %(count)s nodes?", count), { count }, true),
    text: gettext("Connections to and from deleted nodes go with them. Undo brings everything back."),
    submitLabel: gettext("Delete"),
    danger: true,
  });
}
