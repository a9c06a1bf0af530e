// What can be done to many jobs. `ask(selection, scope)` resolves to the server's report, or to null.
// `selection` is {jobs} or {flows}, and `scope` an element that says what it holds.

import { developersAmong, pickerField } from "../develop/fields.js";
import { livePreview, withLineNumbers } from "../scheduling/preview.js";
import { SWITCHES } from "../scheduling/switches.js";
import { TimingForm } from "../scheduling/timing_form.js";
import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element, useStylesheet } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";
import { may } from "../ui/page.js";
import { renameDialog } from "./rename.js";

const SCHEDULE_STYLESHEET = "scheduling";
const TAG_MODES = [
  { value: "add", label: gettext("Add these tags") },
  { value: "remove", label: gettext("Remove these tags") },
  { value: "replace", label: gettext("Replace all tags with these") },
];

const text = (sentence) => element("p", {}, sentence);
const optionsOf = (names) => names.map((name) => ({ value: name, label: name }));
// Not page data: a refresh of the list brings new tags, and drops every script in it.
const knownTags = () => [...document.getElementById("known-tags").options].map(({ value }) => value);
const commentField = () => field({ label: pgettext("revision", "Comment"), name: "comment", maxlength: 2000, placeholder: gettext("What changed, and why") });

/** An action whose dialog posts the fields that `body()` resolves to. */
function posting(route, { label, icon, title = label, submitLabel = label }, body) {
  const ask = async (selection, scope) =>
    openDialog({ title, submitLabel, body: [scope, await body()], submit: (form) => api.post(`bulk/${route}/`, { ...selection, ...readForm(form) }) });
  return { label, icon, title, ask };
}

async function timingDialog(selection, scope) {
  const timing = new TimingForm({ every: "day" });
  const preview = livePreview(timing.root, () => timing.read(), (lines) => timing.suggestLines(lines));
  await Promise.all([preview.update(), useStylesheet(SCHEDULE_STYLESHEET)]);
  const note = text(gettext("Each job keeps its first and last day and its rules for delays. Online jobs follow the new times at once."));
  const submit = () =>
    timing.read()
      ? api.post("bulk/schedule/", { ...selection, ...timing.read() }).catch((error) => Promise.reject(withLineNumbers(error)))
      : api.post("bulk/remove-schedule/", selection);
  return openDialog({ title: gettext("Change the schedule"), size: "lg", body: [scope, note, element("div", { class: "bulk-timing" }, timing.root, preview.root)], submit });
}

const saving = (label, icon, title) => ({ label, icon, title, submitLabel: gettext("Save") });

export const CHANGES = [
  posting("submit", { label: gettext("Submit"), icon: "git-commit" }, () => [
    text(gettext("Each changed draft is checked and kept as a revision, upstream jobs first. Online jobs use theirs from then on.")),
    commentField(),
  ]),
  { label: gettext("Schedule"), icon: "calendar-time", title: gettext("Change the schedule"), ask: timingDialog },
  { label: gettext("Rename"), icon: "pencil", title: gettext("Rename"), ask: renameDialog },
  posting("owner", saving(pgettext("job", "Owner"), "user", gettext("Change the owner")), async () =>
    pickerField({ label: pgettext("job", "Owner"), name: "owner", hint: gettext("The user that a job runs as stays the same.") }, { options: developersAmong(await api.all("members/")) }),
  ),
  posting("queue", saving(gettext("Queue"), "stack-2", gettext("Change the queue")), async () =>
    field({ label: gettext("Queue"), name: "queue", type: "select", options: optionsOf((await api.all("queues/")).map(({ name }) => name)) }),
  ),
  posting("tags", saving(gettext("Tags"), "tags", gettext("Change the tags")), () => [
    field({ label: gettext("What to do"), name: "mode", type: "select", options: TAG_MODES }),
    pickerField({ label: gettext("Tags"), name: "tags", multiple: true }, { options: optionsOf(knownTags()), create: true, closes: true }),
  ]),
];

const SWITCH_BODIES = {
  online: () => [
    text(gettext("A job that is online runs by its schedule.")),
    may("develop") && [text(gettext("Drafts that differ from their latest revision are submitted first.")), commentField()],
  ],
  freeze: () => text(gettext("Planned times are recorded but not run, and can be resumed later. A run that has started goes on.")),
  unfreeze: () => text(gettext("Frozen jobs go online again. Their frozen runs wait until you resume them.")),
  offline: () => [
    text(gettext("No more runs are planned. Times that pass while a job is offline are not caught up.")),
    field({ label: gettext("Also stop their unfinished runs"), name: "stop_runs", type: "checkbox", hint: gettext("Runs that are not stopped go on to their end.") }),
  ],
};

export const STATUS_CHANGES = Object.fromEntries(Object.entries(SWITCHES).map(([route, look]) => [route, posting(route, look, SWITCH_BODIES[route])]));
