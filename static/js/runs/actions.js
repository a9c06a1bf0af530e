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

function runAgain(run, action, { title, text, submitLabel }) {
  return openDialog({
    title,
    submitLabel,
    body: [
      element("p", {}, text),
      choice("now", gettext("The job as it is now"), gettext("With whatever has been mended since this run.")),
      choice("then", gettext("The job as it was"), gettext("Exactly the nodes and settings that this run used.")),
    ],
    submit: (form) => api.post(`runs/${run.id}/${action}/`, { as_it_was: readForm(form).job === "then" }),
  });
}

/**
 * Stop, Resume and Rerun all, each shown when the run's state allows it. `ready()` may hold them
 * back by resolving to false; `onRerun` gets the new run.
 */
export function runActions(watch, { onRerun, ready = () => true, small = false }) {
  if (!may("operate")) return {};
  const stop = button(gettext("Stop"), { icon: "player-stop", small, hidden: true, onclick: () => watch.stop() });
  const resume = button(gettext("Resume"), {
    icon: "player-track-next",
    small,
    hidden: true,
    async onclick() {
      const text = gettext("Nodes that succeeded are kept. The others run again, for the same business date.");
      const words = { title: gettext("Resume from the failed nodes"), text, submitLabel: gettext("Resume") };
      if ((await ready()) && (await runAgain(watch.run, "resume", words))) await watch.refresh();
    },
  });
  const rerun = button(gettext("Rerun all"), {
    icon: "refresh",
    small,
    hidden: true,
    async onclick() {
      const text = gettext("A new run executes every node again, for the same business date. A node that appends will append again.");
      const words = { title: gettext("Rerun all nodes"), text, submitLabel: gettext("Rerun all") };
      const run = (await ready()) && (await runAgain(watch.run, "rerun", words));
      if (run) onRerun(run);
    },
  });
  watch.onRun((run) => {
    stop.hidden = run.finished;
    stop.disabled = run.stopping;
    resume.hidden = !canResume(run);
    rerun.hidden = !run.finished;
  });
  return { stop, resume, rerun };
}
