// What a job or a flow depends on, and what depends on it, with a frame round the jobs of each flow.

import { addControls } from "../graph/controls.js";
import { GraphView } from "../graph/view.js";
import { element } from "../ui/dom.js";
import { stateLook } from "../ui/states.js";
import { arrangeFramed } from "./layout.js";
import { RULES, USUAL_RULE } from "./rules.js";

// Smaller than this, names cannot be read, so the job in question is shown instead of everything.
const LEAST_SCALE = 0.4;

function cardFor({ id, name, url, flow, status, submitted, focus }) {
  const { label, icon, colour } = stateLook(status);
  const detail = submitted ? label : [label, gettext("Not submitted")].join(" · ");
  return { id: `job:${id}`, frame: flow ? `flow:${flow}` : null, name, url, icon, colour, detail, tone: focus ? "marked" : null };
}

function frameFor({ id, name, url, whole, focus }) {
  return { id: `flow:${id}`, name: whole ? name : interpolate(gettext("%(name)s (in part)"), { name }, true), url, marked: focus };
}

function edgeFor({ from, to, rule, submitted }) {
  return { from, to, dead: !submitted, label: rule === USUAL_RULE ? null : RULES[rule] };
}

export class DependencyView {
  root = element("div", { class: "dependency-view" });
  #view;
  #urls = new Map();

  /** Call it once `root` is in the page, which gives the graph its size. */
  start() {
    this.#view = new GraphView(this.root, {
      label: gettext("Dependency view"),
      findLabel: gettext("Find a job"),
      onOpen: (id) => location.assign(this.#urls.get(id)),
    });
    addControls(this.#view);
  }

  /** `graph` is as GET dependencies/graph/ gives it. */
  show(graph) {
    const edges = graph.edges.filter(({ from, to }) => from !== to).map(edgeFor);
    const { cards, frames } = arrangeFramed(graph.jobs.map(cardFor), graph.flows.map(frameFor), edges);
    this.#urls = new Map([...cards, ...frames].map(({ id, url }) => [id, url]));
    this.#view.show(cards, edges, frames);
    this.#view.fit();
    const marked = cards.find(({ tone }) => tone);
    if (marked && this.#view.scale < LEAST_SCALE) this.#view.reveal(marked.id);
  }

  destroy() {
    this.#view.destroy();
  }
}
