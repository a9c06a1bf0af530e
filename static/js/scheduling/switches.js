// Putting jobs online, taking them offline, freezing and unfreezing them. A job is {id, name}.

import { ApiError, api, pageUrl } from "../ui/api.js";
import { confirmDialog, openDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { may } from "../ui/page.js";
import { toast } from "../ui/toasts.js";
import { formatMinute } from "./preview.js";

export const STREAMING = gettext("A real-time job reads its topic for as long as it is online.");

const counted = (text, count) => interpolate(text, { count }, true);

/** `one` and `several` say the same of a single job and of a number of them. */
const about = (jobs, one, several) => (jobs.length === 1 ? interpolate(one, jobs[0], true) : counted(several, jobs.length));

/** One job's refusal does not hold up the others. Resolves to the jobs that were switched. */
async function switchEach(jobs, action, body) {
  const switched = [];
  const refusals = [];
  for (const job of jobs) {
    try {
      await api.post(`jobs/${job.id}/${action}/`, body);
      switched.push(job);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const reasons = error.problems.length ? error.problems.map(({ message }) => message) : [error.detail];
      refusals.push(element("dt", {}, element("a", { href: pageUrl(`jobs/${job.id}/`) }, job.name)), element("dd", {}, reasons.map((reason) => element("div", {}, reason))));
    }
  }
  if (refusals.length) {
    const count = jobs.length - switched.length;
    const title = action === "online"
      ? ngettext("%(count)s job did not go online", "%(count)s jobs did not go online", count)
      : ngettext("%(count)s job stays as it was", "%(count)s jobs stay as they were", count);
    openDialog({ title: counted(title, count), body: element("dl", { class: "text-break" }, refusals) });
  }
  return switched;
}

/** The sentence and the next time of a schedule, as GET jobs/{id}/schedule/ gives it. */
export function outlook({ summary, next_times: [next] }) {
  return interpolate(gettext("%(summary)s. The next time is %(time)s."), { summary, time: formatMinute(next) }, true);
}

/** Without asking. */
export async function putOnline(jobs, comment = "") {
  const done = await switchEach(jobs, "online", { comment });
  if (done.length) toast(about(done, gettext("%(name)s is online."), gettext("%(count)s jobs are online.")));
}

async function online(jobs) {
  const [job, schedule] = jobs.length === 1 ? await Promise.all([api.get(`jobs/${jobs[0].id}/`), api.get(`jobs/${jobs[0].id}/schedule/`)]) : [];
  const submits = may("develop") && !job?.submitted;
  const comment = field({ label: pgettext("revision", "Comment"), name: "comment", maxlength: 2000, placeholder: gettext("What changed, and why") });
  const submitting = job ? gettext("The draft is submitted first, as a new revision.") : gettext("Drafts that differ from their latest revision are submitted first.");
  const confirmed = await openDialog({
    title: about(jobs, gettext("Put %(name)s online?"), gettext("Put %(count)s jobs online?")),
    body: [
      element("p", {}, job?.real_time ? STREAMING : schedule?.next_times.length ? outlook(schedule) : gettext("A job that is online runs by its schedule.")),
      submits && [element("p", {}, submitting), comment],
    ],
    submitLabel: gettext("Go online"),
    submit: () => true,
  });
  if (confirmed) await putOnline(jobs, comment.control.value.trim());
  return confirmed;
}

async function offline(jobs) {
  const schedules = await api.all("schedules/", { job: jobs.map(({ id }) => id).join() });
  // Only a real-time job is online without a schedule.
  const text = schedules.length
    ? gettext("No more runs are planned. Times that pass while a job is offline are not caught up.")
    : gettext("The stream stops. When it is online again, it goes on from where it stopped.");
  const count = schedules.reduce((sum, { unfinished_runs }) => sum + unfinished_runs, 0);
  const stop = field({
    label: counted(ngettext("Also stop the %(count)s unfinished run", "Also stop the %(count)s unfinished runs", count), count),
    type: "checkbox",
    hint: gettext("Runs that are not stopped go on to their end."),
  });
  const confirmed = await openDialog({
    title: about(jobs, gettext("Take %(name)s offline?"), gettext("Take %(count)s jobs offline?")),
    body: [element("p", {}, text), count > 0 && stop],
    submitLabel: gettext("Go offline"),
    submit: () => true,
  });
  const done = confirmed ? await switchEach(jobs, "offline", { stop_runs: stop.control.checked }) : [];
  if (done.length) toast(about(done, gettext("%(name)s is offline."), gettext("%(count)s jobs are offline.")));
  return confirmed;
}

async function freeze(jobs) {
  const confirmed = await confirmDialog({
    title: about(jobs, gettext("Freeze %(name)s?"), gettext("Freeze %(count)s jobs?")),
    text: gettext("Planned times are recorded but not run, and can be resumed later. A run that has started goes on."),
    submitLabel: gettext("Freeze"),
  });
  const done = confirmed ? await switchEach(jobs, "freeze") : [];
  if (done.length) toast(about(done, gettext("%(name)s is frozen."), gettext("%(count)s jobs are frozen.")));
  return confirmed;
}

async function unfreeze(jobs) {
  const done = await switchEach(jobs, "unfreeze");
  const one = gettext("%(name)s is online again. Its frozen runs wait until you resume them.");
  if (done.length) toast(about(done, one, gettext("%(count)s jobs are online again. Their frozen runs wait until you resume them.")));
  return true;
}

/** `from` lists the statuses that a switch applies to. `apply(jobs)` resolves to whether the user went ahead. */
export const SWITCHES = {
  online: { label: gettext("Go online"), icon: "calendar-check", from: ["offline"], apply: online },
  freeze: { label: gettext("Freeze"), icon: "snowflake", from: ["online"], apply: freeze },
  unfreeze: { label: gettext("Unfreeze"), icon: "snowflake-off", from: ["frozen"], apply: unfreeze },
  offline: { label: gettext("Go offline"), icon: "calendar-off", from: ["online", "frozen"], apply: offline },
};
