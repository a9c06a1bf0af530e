// The settings that hold for every run of a job, scheduled or not.

import { runAsField } from "../develop/fields.js";
import { api } from "../ui/api.js";
import { element } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";

const MOST_MINUTES = 366 * 24 * 60;
const PRIORITIES = [
  { value: "high", label: pgettext("priority", "High") },
  { value: "medium", label: pgettext("priority", "Medium") },
  { value: "low", label: pgettext("priority", "Low") },
];

const queueOption = ({ name, slots }) => ({
  value: name,
  label: interpolate(ngettext("%(name)s (%(slots)s slot)", "%(name)s (%(slots)s slots)", slots), { name, slots }, true),
});

/** Resolves to an element whose `changes()` are the fields that the user has changed. */
export async function runSettings(job) {
  const [queues, members] = await Promise.all([api.all("queues/"), api.all("members/")]);
  const minutes = (name, label, hint) => field({ label, name, hint, type: "number", min: 1, max: MOST_MINUTES, value: job[name], placeholder: gettext("No limit") });
  // The job may be in a queue that this user was not granted.
  const closedQueue = queues.some(({ name }) => name === job.queue) ? [] : [{ value: job.queue, label: job.queue }];
  const root = element(
    "div",
    {},
    element(
      "div",
      { class: "field-row" },
      field({ label: gettext("Queue"), name: "queue", type: "select", options: [...queues.map(queueOption), ...closedQueue], value: job.queue }),
      field({ label: gettext("Priority"), name: "priority", type: "select", options: PRIORITIES, value: job.priority }),
    ),
    element(
      "div",
      { class: "field-row" },
      minutes("timeout_minutes", gettext("Timeout (minutes)"), gettext("A run that takes longer is ended by force.")),
      minutes("max_wait_minutes", gettext("Longest wait (minutes)"), gettext("A run that is queued for longer is cancelled. If empty, runs by hand wait 60 minutes.")),
    ),
    runAsField(job, members),
  );
  const changes = () => Object.fromEntries(Object.entries(readForm(root)).filter(([name, value]) => value !== job[name]));
  return Object.assign(root, { changes });
}
