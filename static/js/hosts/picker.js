import { objectField } from "../ui/object_field.js";
import { hostDialog } from "./dialog.js";

/** Chooses or registers a host. */
export function hostPicker(options) {
  return objectField({
    name: "host",
    label: gettext("Runs on"),
    placeholder: gettext("The worker, in a sandbox"),
    path: "hosts/",
    detail: (host) => `${host.user}@${host.endpoint}`,
    create: () => hostDialog(null),
    createLabel: gettext("New host"),
    createIcon: "plus",
    ...options,
  });
}
