import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element } from "../ui/dom.js";
import { readForm } from "../ui/forms.js";

const RESUMABLE = ["failed", "cancelled", "timed_out"];
/** With those that never started, because their job was frozen or their schedule passed them over. */
export const UNSUCCESSFUL = [...RESUMABLE, "ignored", "frozen"];

export function canResume(run) {
  return RESUMABLE.includes(run.state);
}

/** What the dialog of each action says, for one run or several. */
const QUESTIONS = {
  stop: {
    title: gettext("Stop"),
    text: gettext("Nodes that have finished keep their results."),
    submitLabel: gettext("Stop"),
    danger: true,
  },
  resume: {
    title: gettext("Resume from the failed nodes"),
    text: gettext("Nodes that succeeded are kept. The others run again, for the same business date."),
    submitLabel: gettext("Resume"),
    repeats: true,
  },
  rerun: {
    title: gettext("Rerun all nodes"),
    text: gettext("A new run executes every node again, for the same business date. A node that appends will append again."),
    submitLabel: gettext("Rerun all"),
    repeats: true,
  },
  "mark-succeeded": {
    title: gettext("Mark as succeeded"),
    text: gettext("Nothing is executed and no data changes. The log records who did it. A marked run can be rerun, but not resumed."),
    submitLabel: gettext("Mark as succeeded"),
  },
};

function choice(value, label, description) {
  return element(
    "label",
    { class: "form-check" },
    element("input", { type: "radio", class: "form-check-input", name: "job", value, checked: value === "now" }),
    element("span", { class: "form-check-label" }, label),
    element("span", { class: "form-check-description" }, description),
  );
}

/** Confirms an action, asking with which version of the job if it repeats. Resolves to what `send(body)` gave, or to null. */
export function ask(action, send, preface) {
  const { text, repeats, ...dialog } = QUESTIONS[action];
  return openDialog({
    ...dialog,
    body: [
      preface,
      element("p", {}, text),
      repeats && [
        choice("now", gettext("The job as it is now"), gettext("With whatever has been mended since this run. For a scheduled run or a backfill, only what has been submitted counts.")),
        choice("then", gettext("The job as it was"), gettext("Exactly the nodes and settings that this run used.")),
      ],
    ],
    submit: (form) => send(repeats ? { as_it_was: readForm(form).job === "then" } : {}),
  });
}

/** Resolves to the run, which after a rerun is the new one, or to null. */
export function actOn(runId, action) {
  return ask(action, (body) => api.post(`runs/${runId}/${action}/`, body));
}

/**
 * The buttons {stop, mark, resume, rerun} if `allowed`, each shown when the run's state suits it.
 * `ready()` may hold the last two back by resolving to false; `onRerun` gets the new run.
 */
export function runActions(watch, { allowed, onRerun, ready = () => true, small = false }) {
  if (!allowed) return {};
  const action = (label, icon, onclick) => button(label, { icon, small, hidden: true, onclick });
  const buttons = {
    stop: action(gettext("Stop"), "player-stop", () => watch.stop()),
    mark: action(gettext("Mark as succeeded"), "circle-check", async () => {
      if (await actOn(watch.id, "mark-succeeded")) await watch.refresh();
    }),
    resume: action(gettext("Resume"), "player-track-next", async () => {
      if ((await ready()) && (await actOn(watch.id, "resume"))) await watch.refresh();
    }),
    rerun: action(gettext("Rerun all"), "refresh", async () => {
      const run = (await ready()) && (await actOn(watch.id, "rerun"));
      if (run) onRerun(run);
    }),
  };
  watch.onRun((run) => {
    buttons.stop.hidden = run.finished;
    buttons.stop.disabled = run.stopping;
    buttons.resume.hidden = !UNSUCCESSFUL.includes(run.state);
    buttons.mark.hidden = buttons.resume.hidden;
    buttons.rerun.hidden = !run.finished;
  });
  return buttons;
}
