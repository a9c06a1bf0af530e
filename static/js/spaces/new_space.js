import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { field, readForm } from "../ui/forms.js";
import { picker } from "../ui/pickers.js";

export async function createSpace() {
  const zone = field({ label: gettext("Time zone"), name: "time_zone", type: "select" });
  picker(zone.control, {
    options: Intl.supportedValuesOf("timeZone").map((name) => ({ value: name, label: name })),
    value: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const space = await openDialog({
    title: gettext("New space"),
    body: [
      field({ label: gettext("Name"), name: "name", required: true }),
      field({
        label: gettext("Key"),
        name: "key",
        required: true,
        hint: gettext("Lower-case letters, digits and underscores. It appears in addresses and schema names, and cannot be changed."),
      }),
      zone,
    ],
    submitLabel: gettext("Create"),
    submit: (form) => api.post("/api/v1/spaces/", readForm(form)),
  });
  if (space) location.assign(`/s/${space.key}/`);
}
