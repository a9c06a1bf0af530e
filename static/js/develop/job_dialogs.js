import { accessPanel } from "../permissions/access_panel.js";
import { durationText } from "../runs/cards.js";
import { STREAMING, outlook } from "../scheduling/switches.js";
import { api, pageUrl } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element, emptyState, notice } from "../ui/dom.js";
import { formatTime } from "../ui/format.js";
import { field, readForm } from "../ui/forms.js";
import { renderTable } from "../ui/grid.js";
import { mayOn } from "../ui/page.js";
import { stateBadge } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { proposalsFor } from "./proposals.js";
import { developersAmong, pickerField, retriesField, runAsField } from "./fields.js";

const RECENT_RUNS = 15;
const MERGES = [
  { value: "any", label: gettext("Run the node if any path to it was taken") },
  { value: "all", label: gettext("Run the node only if every path to it was taken") },
];

const optionsOf = (texts) => texts.map((text) => ({ value: text, label: text }));

export async function propertiesDialog(draft) {
  const { job } = draft;
  const disabled = !mayOn(job, "develop");
  const members = await api.all("members/");
  const ownerHint = disabled || job.may_give_away ? undefined : gettext("Only the job's owner or an administrator can change this.");
  const body = [
    field({ label: gettext("Name"), name: "name", value: job.name, required: true, disabled }),
    field({ label: gettext("Description"), name: "description", type: "textarea", value: job.description, disabled }),
    pickerField({ label: gettext("Tags"), name: "tags", multiple: true, disabled }, { options: optionsOf(job.tags), value: job.tags, create: true }),
    pickerField({ label: pgettext("job", "Owner"), name: "owner", disabled: !job.may_give_away, hint: ownerHint }, { options: developersAmong(members), value: job.owner }),
    runAsField(job, members),
    retriesField({
      value: job.retries,
      disabled,
      hint: gettext("How often a failed run is tried again. Nodes that succeeded are not repeated."),
    }),
    field({
      label: gettext("Where paths meet after a branch"),
      name: "merge",
      type: "select",
      options: MERGES,
      value: job.merge,
      disabled,
    }),
    accessPanel("job", job.name, gettext("Its owner and administrators need no grant.")),
  ];
  function submit(form) {
    const values = readForm(form);
    const fields = Object.entries({ ...values, retries: Number(values.retries) });
    // Only what was changed here is sent, so saving again after a conflict keeps the other's work.
    return draft.saveFields(Object.fromEntries(fields.filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(job[key]))));
  }
  return openDialog({ title: gettext("Properties"), body, submit: disabled ? undefined : submit });
}

/** Resolves to null if the user left, or else to {online}: whether the job is to go online too. */
export async function submitDialog(draft, schedule) {
  const { real_time } = draft.job;
  const comment = field({ label: pgettext("revision", "Comment"), name: "comment", placeholder: gettext("What changed, and why") });
  const online = field({
    label: gettext("Go online after submitting"),
    type: "checkbox",
    hint: real_time ? STREAMING : schedule.next_times.length ? outlook(schedule) : gettext("You choose its schedule next."),
  });
  const proposals = await proposalsFor({ job: draft.job.id }, (request) => request().then(() => draft.refreshStatus()));
  const revision = await openDialog({
    title: gettext("Submit the job"),
    submitLabel: gettext("Submit"),
    body: [
      element("p", {}, gettext("The draft is checked and kept as a revision, which can be compared and restored later.")),
      proposals.node,
      comment,
      schedule.status === "offline" ? online : notice("info", real_time ? gettext("The stream goes over to this revision at once.") : gettext("The job's scheduled runs use this revision from now on.")),
    ],
    submit: () => proposals.settled().then(() => draft.submit(comment.control.value.trim())),
  });
  if (revision) toast(interpolate(gettext("Submitted as revision %(number)s."), revision, true));
  return revision && { online: online.control.checked };
}

export function recentRuns(jobId) {
  return api.get("runs/", { job: jobId, page_size: RECENT_RUNS });
}

export function runLink({ id }) {
  return element("a", { href: pageUrl(`runs/${id}/`) }, interpolate(gettext("Run %(id)s"), { id }, true));
}

/** Resolves to the run that the user wants to see on the canvas, or to null. */
export async function runsDialog(jobId) {
  const { results } = await recentRuns(jobId);
  let choose;
  const row = (run) => [
    runLink(run),
    stateBadge(run.state),
    run.business_date,
    element("time", {}, formatTime(run.started_at)),
    durationText(run),
    run.started_by,
    button(gettext("Show here"), { small: true, onclick: () => choose(run) }),
  ];
  const heads = [pgettext("noun", "Run"), gettext("State"), gettext("Business date"), gettext("Started"), gettext("Duration"), gettext("Started by"), ""];
  return openDialog({
    title: gettext("Recent runs"),
    size: "lg",
    body: results.length
      ? renderTable(heads, results.map(row))
      : emptyState({ icon: "player-play", title: gettext("This job has not run yet") }),
    extras: results.length > 0 && element("a", { href: pageUrl(`runs/?job=${jobId}`) }, gettext("All runs of this job")),
    opened: (_, close) => (choose = close),
  });
}
