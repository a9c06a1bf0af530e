// What the list, the form and a job's own page can do with a file-sync job.

import { Draft } from "../develop/draft.js";
import { parametersOf, runDialog } from "../develop/parameters.js";
import { revisionsDialog } from "../develop/revisions.js";
import { Scheduling } from "../develop/scheduling.js";
import { SWITCHES } from "../scheduling/switches.js";
import { api, pageUrl } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element, whileBusy } from "../ui/dom.js";
import { openMenu } from "../ui/menus.js";
import { may, mayOn } from "../ui/page.js";

export const listUrl = () => pageUrl("file-sync/");
export const jobUrl = (id, run) => pageUrl(`file-sync/${id}/${run ? `?run=${run.id}` : ""}`);

/** Resolves to the run, or to null. The business date matters only to parameters, so without any nothing is asked. */
export function runNow(job) {
  return Object.keys(parametersOf(job)).length ? runDialog({ job }) : api.post(`jobs/${job.id}/runs/`);
}

function editSchedule(job, options) {
  return new Scheduling(new Draft(job), () => true).edit(options);
}

async function applySwitch(job, chosen) {
  const needsSchedule = chosen === SWITCHES.online && may("develop") && !(await api.get(`jobs/${job.id}/schedule/`)).next_times.length;
  return needsSchedule ? editSchedule(job, { online: true }) : chosen.apply([job]);
}

function remove(job) {
  return openDialog({
    title: interpolate(gettext("Delete “%(name)s”?"), job, true),
    size: "sm",
    danger: true,
    submitLabel: gettext("Delete"),
    body: element("p", {}, gettext("Its schedule, revisions and runs are deleted with it. The files it fetched stay in their folder.")),
    submit: () => api.delete(`jobs/${job.id}/`),
  });
}

function menuOf(job, { changed, deleted, move }) {
  const item = (label, icon, work) => ({ label, icon, action: () => work().then(changed) });
  const status = (chosen) => mayOn(job, "operate") && chosen.from.includes(job.status) && item(chosen.label, chosen.icon, () => applySwitch(job, chosen));
  const offline = job.status === "offline";
  const deletion = {
    label: offline ? gettext("Delete") : gettext("Delete (only while offline)"),
    icon: "trash",
    danger: offline,
    disabled: !offline,
    action: async () => (await remove(job)) && deleted(),
  };
  return [
    status(SWITCHES.freeze),
    status(SWITCHES.unfreeze),
    item(gettext("Dependencies"), "hierarchy-2", async () => (await import("../dependencies/dialog.js")).jobDependenciesDialog(job)),
    item(gettext("Alerts"), "bell", async () => (await import("../alerts/rules_dialog.js")).alertsDialog(job)),
    item(gettext("Revisions"), "history", () => revisionsDialog(new Draft(job))),
    move && mayOn(job, "develop") && item(gettext("Move to…"), "folder-symlink", () => move(job)),
    { label: gettext("All runs of this job"), icon: "list-details", action: () => location.assign(pageUrl(`runs/?job=${job.id}`)) },
    { label: gettext("Open on the canvas"), icon: "sitemap", action: () => location.assign(pageUrl(`develop/${job.id}/`)) },
    ...(mayOn(job, "develop") ? ["-", deletion] : []),
  ];
}

/** Serves the buttons of filesync/actions.html. `page` is {ran(run), changed(), deleted(), move(job)}; `move` is optional. */
export function watchJobActions(page) {
  async function act(name, id, corner) {
    const job = await api.get(`jobs/${id}/`);
    if (name === "more") return openMenu(corner, menuOf(job, page));
    if (name === "run") {
      const run = await runNow(job);
      return run && page.ran(run);
    }
    await (name === "schedule" ? editSchedule(job) : applySwitch(job, SWITCHES[name]));
    return page.changed();
  }

  document.addEventListener("click", ({ target }) => {
    const control = target.closest("[data-job] [data-do]");
    if (!control) return;
    // Measured now: the list may be drawn anew before the job has arrived.
    const { left, bottom } = control.getBoundingClientRect();
    whileBusy(control, () => act(control.dataset.do, control.closest("[data-job]").dataset.job, { x: left, y: bottom + 2 }));
  });
}
