import { objectField } from "../ui/object_field.js";
import { uploadFile } from "./dialogs.js";

/** Chooses or uploads a resource file. `accept` is an ending, such as ".jar". */
export function filePicker({ accept, ...options }) {
  return objectField({
    name: "resource",
    label: gettext("Resource file"),
    placeholder: gettext("No file"),
    path: "resource-files/",
    detail: (file) => file.description,
    offered: (file) => file.name.toLowerCase().endsWith(accept ?? ""),
    create: () => uploadFile({ accept }),
    createLabel: gettext("Upload a file"),
    createIcon: "upload",
    ...options,
  });
}
