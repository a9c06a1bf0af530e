// Choosing, uploading, replacing and deleting the node's plan, which is a resource file.

import { replaceFile } from "../../files/dialogs.js";
import { filePicker } from "../../files/picker.js";
import { api, ApiError, apiUrl } from "../../ui/api.js";
import { confirmDialog } from "../../ui/dialogs.js";
import { button, element, icon } from "../../ui/dom.js";
import { toast, toastError } from "../../ui/toasts.js";

const ACCEPT = ".jmx";

/** Resolves to whether the file is gone. One that a saved job uses is only taken off the node. */
async function deleteFile({ id, name }) {
  try {
    await api.delete(`resource-files/${id}/`);
    return true;
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 409) throw error;
    toast(interpolate(gettext("%(name)s is taken off this node. Saved jobs still use it, so it stays under Resource files."), { name }, true), "info");
    return false;
  }
}

export async function planField({ value, readOnly, changed }) {
  const picker = await filePicker({
    name: "plan",
    label: gettext("JMeter plan"),
    placeholder: gettext("Choose or upload a .jmx file"),
    accept: ACCEPT,
    createLabel: gettext("Upload a plan"),
    value,
    readOnly,
    changed() {
      offerActions();
      changed();
    },
  });
  const actions = element("div", { class: "jmeter-plan-actions" });
  const action = (label, iconName, work) => !readOnly && button(label, { icon: iconName, kind: "ghost", small: true, onclick: () => work(picker.chosen()).catch(toastError) });

  async function replace(file) {
    if (await replaceFile(file, { accept: ACCEPT })) toast(gettext("The file is saved."));
  }

  async function remove(file) {
    const title = interpolate(gettext("Delete the plan %(name)s?"), { name: file.name }, true);
    const text = gettext("It is taken off this node. The file is deleted too, unless a saved job uses it.");
    if (await confirmDialog({ title, text, submitLabel: gettext("Delete"), danger: true })) picker.clear({ gone: await deleteFile(file) });
  }

  function offerActions() {
    const file = picker.chosen();
    const download = file && element("a", { class: "btn btn-ghost btn-sm", href: apiUrl(`resource-files/${file.id}/content/`), download: file.name }, icon("download"), gettext("Download"));
    const parts = file ? [download, action(gettext("Replace"), "replace", replace), action(gettext("Delete"), "trash", remove)] : [element("div", { class: "form-hint" }, gettext("Without a plan, the node can be saved but not run."))];
    actions.replaceChildren(...parts.filter(Boolean));
  }

  picker.element.append(actions);
  offerActions();
  return picker;
}
