import { quietButton, showSaving, toolbarOf } from "../develop/toolbar.js";
import { button, element, icon } from "../ui/dom.js";
import { may } from "../ui/page.js";
import { confirmDiscard } from "../ui/unsaved.js";
import { ATTACHMENTS } from "./attachments.js";
import { FlowCanvas } from "./canvas.js";
import { parametersDialog, propertiesDialog, submitDialog } from "./dialogs.js";
import { FlowState } from "./state.js";
import { FLOW_ICON } from "./urls.js";

function submissionText({ flow, jobs, changed }) {
  if (!flow.submitted) return gettext("Never submitted");
  const count = jobs.filter((job) => !job.submitted).length;
  if (!count) return changed ? gettext("Changed since it was submitted") : pgettext("flow", "Submitted");
  return interpolate(ngettext("%(count)s job to submit", "%(count)s jobs to submit", count), { count }, true);
}

/** One open flow: its toolbar and canvas, and the places where `ATTACHMENTS` add to them. Event: "change". */
export class FlowBench extends EventTarget {
  #state;
  #canvas;
  #page;
  #closing = new AbortController();
  #jobCommands = [];
  #tools = Object.fromEntries(["dependencies", "backfill", "publish", "run"].map((place) => [place, element("span", { class: "flow-tools" })]));
  #name = element("h1", { class: "text-truncate" });
  #submission = element("span", { class: "job-revision" });
  #saving = element("span", { class: "job-status", role: "status" });

  /** `read` is what `readFlow` gave. `page` is {openJob(id), onListedChange(flow)}. */
  constructor(container, read, types, page) {
    super();
    const state = new FlowState(read);
    this.#state = state;
    this.#page = page;
    const stage = element("div", { class: "workbench-stage" });
    container.append(this.#toolbar(), stage);
    this.#drawToolbar();
    this.#canvas = new FlowCanvas(stage, state, types, {
      open: (id) => this.openJob(id),
      commands: (job) => this.#jobCommands.flatMap((commands) => commands(job)),
    });
    const { signal } = this;
    const onChange = () => {
      this.#drawToolbar();
      this.dispatchEvent(new Event("change"));
    };
    state.addEventListener("change", onChange, { signal });
    state.addEventListener("saving", () => this.#drawToolbar(), { signal });
    state.addEventListener("listed", () => page.onListedChange(state.flow), { signal });
    for (const attach of ATTACHMENTS) attach(this);
  }

  get flow() {
    return this.#state.flow;
  }

  get jobs() {
    return this.#state.jobs;
  }

  /** [{id, from, to, rule}], from the upstream job's id to the downstream's. */
  get edges() {
    return this.#state.edges;
  }

  /** Aborted when the flow is closed. */
  get signal() {
    return this.#closing.signal;
  }

  get hasUnsavedWork() {
    return this.#state.status !== "saved";
  }

  /** `place` is "dependencies", "backfill", "publish" or "run". */
  addTool(place, ...elements) {
    this.#tools[place].append(...elements.filter(Boolean));
  }

  /** `commands(job)` gives items for the menu of a job. */
  addJobCommands(commands) {
    this.#jobCommands.push(commands);
  }

  /** A Map of job id to what its card shows besides, or instead. An empty one clears that. */
  decorate(looks) {
    this.#canvas.decorate(looks);
  }

  shareRoomWith(parts) {
    this.#canvas.shareRoomWith(parts);
  }

  /** Resolves to whether everything is saved. */
  settle() {
    return this.#state.settle();
  }

  reload() {
    return this.#state.reload();
  }

  reveal(jobId) {
    this.#canvas.reveal(jobId);
  }

  openJob(jobId) {
    return this.#page.openJob(jobId);
  }

  async mayLeave() {
    return (await this.settle()) || confirmDiscard();
  }

  destroy() {
    this.#closing.abort();
    this.#state.close();
    this.#canvas.destroy();
  }

  #toolbar() {
    const state = this.#state;
    const tools = this.#tools;
    const submit = async () => (await this.settle()) && submitDialog(state);
    return toolbarOf(
      [icon(FLOW_ICON, "flow-symbol"), this.#name, this.#submission, this.#saving],
      quietButton(gettext("Parameters"), "variable", () => parametersDialog(state)),
      tools.dependencies,
      quietButton(gettext("Properties"), "adjustments-horizontal", () => propertiesDialog(state), "is-minor"),
      tools.backfill,
      tools.publish,
      may("develop") && button(gettext("Submit"), { icon: "git-commit", onclick: submit }),
      tools.run,
    );
  }

  #drawToolbar() {
    const { flow, status } = this.#state;
    this.#name.textContent = flow.name;
    this.#name.title = flow.description || flow.name;
    this.#submission.textContent = submissionText(this.#state);
    showSaving(this.#saving, may("develop") ? status : "locked");
  }
}
