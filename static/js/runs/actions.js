import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element } from "../ui/dom.js";
import { readForm } from "../ui/forms.js";
import { may } from "../ui/page.js";

const RESUMABLE = ["failed", "cancelled", "timed_out"];

export function canResume(run) {
  return RESUMABLE.includes(run.state);
}

function choice(value, label, description) {
  return element(
    "label",
    { class: "form-check" },
    element("input", { type: "radio", class: "form-check-input", name: "job", value, checked: value === "now" }),
    element("span", { class: "form-check-label" }, label),
    element("span", { class: "form-check-description" }, description),
  );
}

function runAgain(runId, action, { title, text, submitLabel }) {
  return openDialog({
    title,
    submitLabel,
    body: [
      element("p", {}, text),
      choice("now", gettext("The job as it is now"), gettext("With whatever has been mended since this run.")),
      choice("then", gettext("The job as it was"), gettext("Exactly the nodes and settings that this run used.")),
    ],
    submit: (form) => api.post(`runs/${runId}/${action}/`, { as_it_was: readForm(form).job === "then" }),
  });
}

/** Asks with which version of the job, and resolves to the same run, or to null. */
export function resume(runId) {
  return runAgain(runId, "resume", {
    title: gettext("Resume from the failed nodes"),
    text: gettext("Nodes that succeeded are kept. The others run again, for the same business date."),
    submitLabel: gettext("Resume"),
  });
}

/** Asks with which version of the job, and resolves to the new run, or to null. */
export function rerun(runId) {
  return runAgain(runId, "rerun", {
    title: gettext("Rerun all nodes"),
    text: gettext("A new run executes every node again, for the same business date. A node that appends will append again."),
    submitLabel: gettext("Rerun all"),
  });
}

/**
 * The buttons {stop, resume, rerun}, each shown when the run's state allows it. `ready()` may hold
 * the last two back by resolving to false; `onRerun` gets the new run.
 */
export function runActions(watch, { onRerun, ready = () => true, small = false }) {
  if (!may("operate")) return {};
  const action = (label, icon, onclick) => button(label, { icon, small, hidden: true, onclick });
  const buttons = {
    stop: action(gettext("Stop"), "player-stop", () => watch.stop()),
    resume: action(gettext("Resume"), "player-track-next", async () => {
      if ((await ready()) && (await resume(watch.id))) await watch.refresh();
    }),
    rerun: action(gettext("Rerun all"), "refresh", async () => {
      const run = (await ready()) && (await rerun(watch.id));
      if (run) onRerun(run);
    }),
  };
  watch.onRun((run) => {
    buttons.stop.hidden = run.finished;
    buttons.stop.disabled = run.stopping;
    buttons.resume.hidden = !canResume(run);
    buttons.rerun.hidden = !run.finished;
  });
  return buttons;
}
