import { redraw } from "../runs/panel.js";
import { button, element, icon } from "../ui/dom.js";
import { mayOn } from "../ui/page.js";
import { stateBadge } from "../ui/states.js";

const STATUSES = {
  saved: { label: gettext("Saved"), icon: "cloud-check" },
  saving: { label: gettext("Saving…"), icon: "cloud-upload" },
  unsaved: { label: gettext("Not saved yet; trying again"), icon: "cloud-off" },
  locked: { label: gettext("Read-only"), icon: "lock" },
};

/** The label is a span of its own so that a narrow toolbar can hide it. */
export function quietButton(label, name, onclick, extraClass) {
  return button(element("span", {}, label), { icon: name, kind: "ghost", class: extraClass, title: label, "aria-label": label, onclick });
}

/** Where the two parts do not fit side by side, all the tools go to a second line together. */
export function toolbarOf(title, ...tools) {
  return element("header", { class: "job-toolbar" }, element("div", { class: "job-title" }, title), element("div", { class: "job-tools" }, tools));
}

/** Says in `place` whether the work is "saved", "saving", "unsaved" or "locked". */
export function showSaving(place, status) {
  redraw(place, status, () => [icon(STATUSES[status].icon), STATUSES[status].label]);
}

export function revisionText({ revision, submitted }) {
  if (revision === null) return gettext("Never submitted");
  return interpolate(submitted ? gettext("Revision %(number)s") : gettext("Changed since revision %(number)s"), { number: revision }, true);
}

/** `commands` is {status(anchor), parameters, schedule, stream, dependencies, alerts, backfill, lineage, properties, revisions, runs, submit, trial, run, stop}. */
export class Toolbar {
  #name = element("h1", { class: "text-truncate" });
  #revision = element("span", { class: "job-revision" });
  #status = element("span", { class: "job-status", role: "status" });
  #switch;
  #schedule;
  #backfill;
  #stream;
  #run;
  #stop;

  constructor(draft, commands) {
    const { job } = draft;
    this.#switch = mayOn(job, "operate")
      ? element("button", { type: "button", class: "job-switch", title: gettext("Job status"), "aria-haspopup": "menu", onclick: () => commands.status(this.#switch) })
      : element("span", { class: "job-switch" });
    this.#run = button(gettext("Run"), { icon: "player-play", kind: "primary", onclick: commands.run });
    this.#stop = button(gettext("Stop"), { icon: "player-stop", kind: "danger", hidden: true, onclick: commands.stop });
    this.#schedule = quietButton(gettext("Schedule"), "calendar-time", commands.schedule);
    this.#backfill = quietButton(gettext("Backfill"), "calendar-repeat", commands.backfill, "is-minor");
    this.#stream = quietButton(gettext("Stream status"), "wave-sine", commands.stream);
    this.root = toolbarOf(
      [this.#name, this.#switch, this.#revision, this.#status],
      quietButton(gettext("Parameters"), "variable", commands.parameters),
      this.#schedule,
      this.#stream,
      quietButton(gettext("Dependencies"), "hierarchy-2", commands.dependencies, "is-minor"),
      quietButton(gettext("Alerts"), "bell", commands.alerts, "is-minor"),
      mayOn(job, "operate") && this.#backfill,
      quietButton(gettext("Lineage"), "route", commands.lineage, "is-minor"),
      quietButton(gettext("Properties"), "adjustments-horizontal", commands.properties, "is-minor"),
      quietButton(gettext("Revisions"), "history", commands.revisions, "is-minor"),
      quietButton(gettext("Runs"), "list-details", commands.runs, "is-minor"),
      mayOn(job, "develop") && button(gettext("Trial"), { icon: "flask", title: gettext("Try the whole job, and see which rows it would change"), onclick: commands.trial }),
      mayOn(job, "develop") && button(gettext("Submit"), { icon: "git-commit", onclick: commands.submit }),
      mayOn(job, "operate") && [this.#run, this.#stop],
    );
    draft.addEventListener("change", () => this.#draw(draft));
    this.#draw(draft);
  }

  showRunning(running) {
    this.#run.hidden = running;
    this.#stop.hidden = !running;
  }

  #draw({ job, status }) {
    const shown = mayOn(job, "develop") ? status : "locked";
    this.#schedule.hidden = this.#backfill.hidden = job.real_time;
    this.#stream.hidden = !job.real_time;
    this.#name.textContent = job.name;
    this.#name.title = job.description || job.name;
    this.#revision.textContent = revisionText(job);
    redraw(this.#switch, job.status, () => {
      const badge = stateBadge(job.status);
      if (mayOn(job, "operate")) badge.append(icon("chevron-down"));
      return [badge];
    });
    showSaving(this.#status, shown);
  }
}
