import { field } from "../ui/forms.js";
import { may } from "../ui/page.js";
import { picker } from "../ui/pickers.js";

const MAX_RETRIES = 5;
const DEVELOPING_ROLES = ["owner", "administrator", "developer"];

/** A field with a searchable select. `choice` holds the picker's options. */
export function pickerField(attributes, choice) {
  const made = field({ ...attributes, type: "select" });
  picker(made.control, choice);
  return made;
}

/** The members who can own a job or lend it their rights, as a picker's options. */
export function developersAmong(members) {
  return members.filter(({ role }) => DEVELOPING_ROLES.includes(role)).map(({ username }) => ({ value: username, label: username }));
}

export function runAsField(job, members) {
  const hint = gettext("Whose rights the job has in the warehouse. Only an administrator of the space can change this.");
  return pickerField({ label: gettext("Runs as"), name: "run_as", disabled: !may("administer"), hint }, { options: developersAmong(members), value: job.run_as });
}

export function retriesField(attributes) {
  const options = Array.from({ length: MAX_RETRIES + 1 }, (_, count) => ({ value: count, label: count }));
  return field({ label: gettext("Retries"), name: "retries", type: "select", options, ...attributes });
}
