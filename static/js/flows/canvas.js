import { PALETTE_WIDTH, palette } from "../develop/palette.js";
import { draggedJob } from "../develop/tree_dragging.js";
import { bindCommands, openCommands } from "../graph/commands.js";
import { addControls, iconButton } from "../graph/controls.js";
import { arrangeDownwards, belowCard, freePlace } from "../graph/layout.js";
import { GraphView } from "../graph/view.js";
import { element, emptyState } from "../ui/dom.js";
import { may } from "../ui/page.js";
import { toast } from "../ui/toasts.js";
import { jobCard } from "./cards.js";
import { connectDialog, cycleText, ruleDialog, ruleLabel } from "./edges.js";
import { jobCommands } from "./job_commands.js";
import { existingJobsDialog, newJobDialog } from "./job_dialogs.js";

const EXISTING = {
  name: "existing_job",
  label: gettext("Existing job"),
  summary: gettext("Move jobs that already exist into this flow."),
  icon: "file-import",
  colour: "#667382",
};

// A graph names its cards by text.
const toCards = ({ from, to }) => ({ from: String(from), to: String(to) });
const toJobs = ({ from, to }) => ({ from: Number(from), to: Number(to) });

function hintFor({ jobs, edges }) {
  if (jobs.length > 1 && !edges.length) return gettext("To run one job after another, drag from the dot under it to the other.");
  return jobs.some((job) => !job.configured) ? gettext("Double-click a job to open it.") : "";
}

/** A flow's jobs as a graph. `owner` is {open(id), commands(job)}. */
export class FlowCanvas {
  root = element("div", { class: "canvas" });
  #state;
  #types;
  #entries;
  #owner;
  #view;
  #looks = new Map();
  #editable = may("develop");
  #undo = iconButton("arrow-back-up", gettext("Undo"), () => this.#state.undo());
  #redo = iconButton("arrow-forward-up", gettext("Redo"), () => this.#state.redo());
  #hint = element("div", { class: "canvas-hint" });
  #empty = element("div", { class: "canvas-empty" });

  constructor(container, state, types, owner) {
    this.#state = state;
    this.#types = types;
    this.#entries = new Map([[EXISTING.name, EXISTING], ...types]);
    // A branch chooses among the nodes that follow it in its own job, and a job made here has none.
    this.#entries.delete("branch");
    this.#owner = owner;
    const advice = this.#editable && gettext("Drag a type from the palette to make a job, or drag a job in from the tree.");
    this.#empty.append(emptyState({ icon: "drag-drop", title: gettext("This flow has no jobs yet"), text: advice }));
    container.append(this.root);
    const view = new GraphView(this.root, {
      vertical: true,
      label: gettext("Graph of jobs"),
      findLabel: gettext("Find a job"),
      editable: this.#editable,
      inset: { left: this.#editable ? PALETTE_WIDTH : 0 },
      onOpen: (id) => owner.open(Number(id)),
      onMenu: (point) => openCommands(point, this.#commands(point)),
      onMove: (places) => state.move(new Map([...places].map(([id, place]) => [Number(id), place]))),
      onConnect: (edge) => state.changeEdges([toJobs(edge)], []),
      onRefuse: (why) => toast(why, "warning"),
      objection: (edge) => cycleText(state, toJobs(edge)),
    });
    this.#view = view;
    const arrange = iconButton("hierarchy-2", gettext("Auto-layout"), () => this.#arrange());
    addControls(view, ...(this.#editable ? [this.#undo, this.#redo, arrange] : []));
    view.root.after(this.#empty);
    if (this.#editable) this.#offerJobs();
    bindCommands(view, (point) => this.#commands(point), { "Ctrl+Z": () => state.undo(), "Ctrl+Shift+Z": () => state.redo(), "Ctrl+Y": () => state.redo() });
    state.addEventListener("change", () => this.#draw());
    view.fit(state.jobs);
    this.#draw();
  }

  decorate(looks) {
    this.#looks = looks;
    this.#draw();
  }

  reveal(id) {
    if (!this.#state.job(id)) return;
    this.#view?.select([String(id)]);
    this.#view?.reveal(String(id));
    this.#view?.focus();
  }

  /** Put something under the canvas. A flow that was wholly in view stays so. */
  shareRoomWith(parts) {
    if (!this.#view) return;
    const { showsAll } = this.#view;
    this.root.after(...parts);
    if (showsAll) this.#view.fit();
  }

  destroy() {
    this.#view.destroy();
    this.#view = null;
  }

  #offerJobs() {
    const { root } = this.#view;
    root.before(palette(this.#entries, root, (type, point) => this.#add(type, point)));
    this.root.append(this.#hint);
    const stranger = () => draggedJob() && !this.#state.job(draggedJob().id);
    root.addEventListener("dragover", (event) => stranger() && event.preventDefault());
    root.addEventListener("drop", (event) => {
      // A line of the tree is a link, which the browser would follow.
      event.preventDefault();
      if (stranger()) this.#state.takeIn([draggedJob().id], this.#view.placeAt({ x: event.clientX, y: event.clientY }));
    });
  }

  #draw() {
    const { jobs, edges, canUndo, canRedo } = this.#state;
    this.#view?.show(
      jobs.map((job) => ({ ...jobCard(job, this.#types), ...this.#looks.get(job.id) })),
      edges.map((edge) => ({ ...toCards(edge), label: ruleLabel(edge.rule) })),
    );
    this.#undo.disabled = !canUndo;
    this.#redo.disabled = !canRedo;
    this.#empty.hidden = jobs.length > 0;
    this.#hint.textContent = hintFor(this.#state);
  }

  get #selected() {
    const { ids, edges } = this.#view.selected;
    return { jobs: ids.map((id) => this.#state.job(Number(id))), edges: edges.map((edge) => this.#state.edge(toJobs(edge))) };
  }

  /** Without a point, the job goes under the selected one, or else into the middle of the view. */
  async #add(type, point) {
    const state = this.#state;
    const selected = this.#selected.jobs.at(-1);
    const wanted = selected && !point ? belowCard(selected) : this.#view.placeAt(point);
    const place = point ? wanted : freePlace(wanted, state.jobs);
    const ids = await (type === EXISTING ? existingJobsDialog(state, place) : newJobDialog(state, type, place));
    if (!ids || !this.#view) return;
    this.#view.select(ids.map(String));
    if (!point && !this.#view.showsAll) this.#view.reveal(String(ids[0]));
    this.#view.focus();
  }

  #arrange() {
    const { jobs, edges } = this.#state;
    this.#state.move(arrangeDownwards(jobs.map(({ id }) => id), edges));
    this.#view.fit();
  }

  /** What can be done with the selection. */
  #commands(point) {
    const state = this.#state;
    const { jobs, edges } = this.#selected;
    if (jobs.length) return jobCommands(state, jobs, { ...this.#owner, connect: (job) => connectDialog(state, job) });
    const fit = { label: gettext("Fit to view"), icon: "maximize", shortcut: "0", action: () => this.#view.fit() };
    if (!this.#editable) return [fit];
    if (edges.length) {
      return [
        edges.length === 1 && { label: gettext("Period rule…"), icon: "calendar-time", keys: ["Enter"], action: () => ruleDialog(state, edges[0]) },
        { label: gettext("Delete"), icon: "trash", keys: ["Delete", "Backspace"], danger: true, action: () => state.changeEdges([], edges) },
      ];
    }
    return [
      ...[...this.#entries.values()].map((type) => ({
        label: type === EXISTING ? `${type.label}…` : interpolate(gettext("Add a job: %(label)s"), type, true),
        icon: type.icon,
        action: () => this.#add(type, point),
      })),
      "-",
      { label: gettext("Auto-layout"), icon: "hierarchy-2", action: () => this.#arrange() },
      fit,
    ];
  }
}
