// Making, renaming and deleting folders and files. Each resolves to null if the user left.

import { api } from "../ui/api.js";
import { openDialog, promptDialog } from "../ui/dialogs.js";
import { element, notice } from "../ui/dom.js";
import { formatNumber } from "../ui/format.js";
import { field } from "../ui/forms.js";

/** Asks for a whole path, which begins as `start`. */
export function newFolderAt(start = "") {
  const path = field({
    label: gettext("Path"),
    name: "path",
    value: start,
    required: true,
    hint: gettext("A name such as inbox, or a path such as inbox/orders for a subfolder."),
  });
  return openDialog({
    title: gettext("New folder"),
    body: path,
    size: "sm",
    submitLabel: gettext("Create"),
    submit: () => api.post("folders/", { path: path.control.value.trim() }),
  });
}

export function newSubfolder(parent) {
  return promptDialog({
    title: interpolate(gettext("New folder in %(path)s"), parent, true),
    label: gettext("Name"),
    name: "path",
    submitLabel: gettext("Create"),
    submit: (name) => api.post("folders/", { path: `${parent.path}/${name}` }),
  });
}

export function renameFolder(folder) {
  return promptDialog({
    title: gettext("Rename the folder"),
    label: gettext("Name"),
    value: folder.name,
    submitLabel: gettext("Rename"),
    submit: (name) => api.patch(`folders/${folder.id}/`, { name }),
  });
}

export async function deleteFolder(folder) {
  const [{ count }, users] = await Promise.all([api.get(`folders/${folder.id}/files/`, { page_size: 1 }), api.get(`folders/${folder.id}/usage/`)]);
  const loss = count
    ? ngettext("%(count)s file in it and its subfolders is deleted with it. This cannot be undone.", "%(count)s files in it and its subfolders are deleted with it. This cannot be undone.", count)
    : gettext("It holds no files. Any subfolders are deleted with it.");
  const jobs = users.map(({ name, url }) => element("div", {}, element("a", { href: url }, name)));
  return openDialog({
    title: interpolate(gettext("Delete “%(name)s”?"), { name: folder.path }, true),
    size: "sm",
    danger: true,
    submitLabel: gettext("Delete"),
    body: [
      element("p", {}, interpolate(loss, { count: formatNumber(count) }, true)),
      jobs.length > 0 && notice("warning", gettext("These jobs use the folder, and will fail without it:"), jobs),
    ],
    submit: () => api.delete(`folders/${folder.id}/`, { recursive: true, force: jobs.length > 0 }),
  });
}

export function renameFile(file) {
  const name = field({ label: gettext("Name"), name: "name", value: file.name, required: true });
  const extension = file.name.lastIndexOf(".");
  return openDialog({
    title: gettext("Rename the file"),
    body: name,
    size: "sm",
    submitLabel: gettext("Rename"),
    submit: () => api.patch(`files/${file.id}/`, { name: name.control.value.trim() }),
    opened: () => name.control.setSelectionRange(0, extension > 0 ? extension : file.name.length),
  });
}

export function deleteFiles(files) {
  const title = files.length === 1
    ? interpolate(gettext("Delete “%(name)s”?"), files[0], true)
    : interpolate(gettext("Delete %(count)s files?"), { count: files.length }, true);
  return openDialog({
    title,
    size: "sm",
    danger: true,
    submitLabel: gettext("Delete"),
    body: element("p", {}, gettext("Rows that were imported into tables stay. This cannot be undone.")),
    submit: () => api.post("files/delete/", { ids: files.map(({ id }) => Number(id)) }),
  });
}

const CLASHES = [
  { value: "keep", label: gettext("Keep both"), meaning: gettext("The new file gets a number, as in A(1).csv.") },
  { value: "overwrite", label: gettext("Overwrite"), meaning: gettext("The stored file is replaced. This cannot be undone.") },
  { value: "skip", label: gettext("Skip"), meaning: gettext("The new file is not uploaded.") },
];

/** Resolves to {choice, always}. `several` says that more files are on their way. */
export function askAboutClash(name, several) {
  const choices = CLASHES.map(({ value, label, meaning }, index) =>
    element(
      "label",
      { class: "form-check mb-2" },
      element("input", { type: "radio", class: "form-check-input", name: "clash", value, checked: index === 0, "aria-label": label }),
      element("span", { class: "form-check-label" }, label),
      element("span", { class: "form-check-description" }, meaning),
    ),
  );
  const always = field({ label: gettext("Do the same for the other files"), type: "checkbox" });
  always.classList.add("mb-0");
  return openDialog({
    title: interpolate(gettext("There is already a file “%(name)s”"), { name }, true),
    body: choices,
    extras: several && always,
    submitLabel: gettext("Continue"),
    submit: (form) => ({ choice: form.elements.clash.value, always: always.control.checked }),
  });
}
