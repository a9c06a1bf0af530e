import { field } from "../ui/forms.js";
import { picker } from "../ui/pickers.js";

const MAX_RETRIES = 5;

/** A field with a searchable select. `choice` holds the picker's options. */
export function pickerField(attributes, choice) {
  const made = field({ ...attributes, type: "select" });
  picker(made.control, choice);
  return made;
}

export function retriesField(attributes) {
  const options = Array.from({ length: MAX_RETRIES + 1 }, (_, count) => ({ value: count, label: count }));
  return field({ label: gettext("Retries"), name: "retries", type: "select", options, ...attributes });
}
