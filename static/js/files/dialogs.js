// The dialogs that upload, replace and describe a resource file.

import { api, ApiError } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { notice } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";

const MEGABYTE = 1024 * 1024;

/** A file over the limit is refused without being sent. */
async function fileField(attributes) {
  const { megabytes: limit } = await api.get("resource-files/limit/");
  const tooLarge = interpolate(gettext("A resource file can be at most %(limit)s MB."), { limit }, true);
  const input = field({ label: gettext("File"), name: "file", type: "file", required: true, hint: tooLarge, ...attributes });
  function formData(form) {
    if (input.control.files[0].size > limit * MEGABYTE) throw new ApiError(400, tooLarge, [{ place: "file", message: tooLarge }]);
    return new FormData(form);
  }
  return Object.assign(input, { formData });
}

function describingFields(file) {
  return [
    field({ label: gettext("Name"), name: "name", value: file?.name, required: true, maxlength: 100, hint: gettext("Scripts find the file under this name.") }),
    field({ label: gettext("Description"), name: "description", type: "textarea", rows: 2, value: file?.description, maxlength: 2000 }),
  ];
}

export async function uploadFile({ accept } = {}) {
  const [name, description] = describingFields(null);
  let proposed = "";
  const file = await fileField({
    accept,
    onchange({ target }) {
      if (name.control.value === proposed) name.control.value = proposed = target.files[0]?.name ?? "";
    },
  });
  return openDialog({
    title: gettext("Upload a file"),
    body: [file, name, description],
    submitLabel: gettext("Upload"),
    submit: (form) => api.post("resource-files/", file.formData(form)),
  });
}

export async function replaceFile({ id }, { accept } = {}) {
  const file = await fileField({ accept });
  return openDialog({
    title: gettext("Replace the file"),
    body: [notice("info", gettext("The name stays. Every node that starts from now on gets the new content, in online jobs too.")), file],
    submitLabel: gettext("Upload"),
    submit: (form) => api.put(`resource-files/${id}/content/`, file.formData(form)),
  });
}

export function editFile(file) {
  return openDialog({
    title: gettext("Edit resource file"),
    body: describingFields(file),
    submit: (form) => api.patch(`resource-files/${file.id}/`, readForm(form)),
  });
}
