import { pickerField } from "../develop/fields.js";
import { api } from "../ui/api.js";
import { openDialog, promptDialog } from "../ui/dialogs.js";
import { element, emptyState } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";
import { FLOW_ICON } from "./urls.js";

/** In the tree's outline, a folder is of the kind "group". */
export const pathOf = ({ kind, id }) => `${kind === "flow" ? "flows" : "flow-folders"}/${id}/`;

const optionsOf = (outline, entries) =>
  entries.map((entry) => ({ value: entry.id, label: outline.path(entry) })).sort((a, b) => a.label.localeCompare(b.label));

function folderField(outline, folders, value) {
  const options = [{ value: "", label: gettext("No folder") }, ...optionsOf(outline, folders)];
  return field({ label: gettext("Folder"), name: "folder", type: "select", options, value: value ?? "" });
}

const chosenFolder = (form) => Number(readForm(form).folder) || null;

export function newFlow(outline, folder) {
  const folders = outline.ofKind("group");
  return openDialog({
    title: gettext("New flow"),
    submitLabel: gettext("Create"),
    body: [
      field({ label: gettext("Name"), name: "name", required: true }),
      folders.length > 0 && folderField(outline, folders, folder),
      field({ label: gettext("Description"), name: "description", type: "textarea" }),
    ],
    submit: (form) => api.post("flows/", { ...readForm(form), folder: chosenFolder(form) }),
  });
}

export function newFolder(parent) {
  const submit = (name) => api.post("flow-folders/", { name, parent });
  return promptDialog({ title: gettext("New folder for flows"), label: gettext("Name"), submitLabel: gettext("Create"), submit });
}

export function rename(entry) {
  async function submit(name) {
    const version = entry.kind === "flow" ? (await api.get(pathOf(entry))).version : undefined;
    return api.patch(pathOf(entry), { name, version });
  }
  const title = entry.kind === "flow" ? gettext("Rename the flow") : gettext("Rename the folder");
  return promptDialog({ title, label: gettext("Name"), value: entry.name, submitLabel: gettext("Rename"), submit });
}

function moveDialog(entry, body, submit) {
  return openDialog({ title: interpolate(gettext("Move “%(name)s”"), entry, true), submitLabel: gettext("Move"), body, submit });
}

export function chooseFolder(outline, entry, move) {
  const folders = outline.ofKind("group").filter((folder) => !outline.contains(entry, folder));
  return moveDialog(entry, folderField(outline, folders, entry.parent), (form) => move(chosenFolder(form)));
}

export function chooseFlow(outline, job, move) {
  const options = optionsOf(outline, outline.ofKind("flow").filter(({ id }) => id !== job.flow));
  if (!options.length) return moveDialog(job, emptyState({ icon: FLOW_ICON, title: gettext("There is no flow to move it to"), text: gettext("Create one under Business flows first.") }));
  const flow = pickerField({ label: gettext("Business flow"), name: "flow", required: true }, { options });
  return moveDialog(job, flow, () => move(Number(flow.control.value)));
}

export function remove(outline, entry) {
  const count = entry.kind === "flow" ? outline.childrenOf(entry).length : 0;
  const keep = field({ label: gettext("Keep its jobs, as single jobs"), type: "checkbox" });
  const loss = ngettext(
    "Its %(count)s job is deleted with it, revisions and runs included. This cannot be undone.",
    "Its %(count)s jobs are deleted with it, revisions and runs included. This cannot be undone.",
    count,
  );
  const harmless = entry.kind === "flow" ? gettext("This flow has no jobs.") : gettext("The flows and folders in it are kept, and move up one level.");
  return openDialog({
    title: interpolate(gettext("Delete “%(name)s”?"), entry, true),
    danger: true,
    submitLabel: gettext("Delete"),
    body: count ? [element("p", {}, interpolate(loss, { count }, true)), keep] : element("p", {}, harmless),
    // Jobs that someone has added to a flow shown as empty are not deleted unseen.
    submit: () => api.delete(pathOf(entry), entry.kind === "flow" ? { keep_jobs: !count || keep.control.checked } : {}),
  });
}
