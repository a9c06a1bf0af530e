// What a node can refer to, and which nodes follow it.

import { redraw } from "../runs/panel.js";
import { button, element } from "../ui/dom.js";
import { renderTable } from "../ui/grid.js";
import { parametersOf } from "./parameters.js";

/** Stands for an upstream value until the job runs, as it does on the server. */
const PLACEHOLDER = "0";

/** The parameters that reach a node over its edges. `origin` is the name of the node that outputs one. */
function upstreamInputs(job, key) {
  const names = new Map(job.nodes.map((node) => [node.key, node.name]));
  return (job.inputs[key] ?? []).map(({ name, origin, secret }) => ({ name, origin: names.get(origin), secret }));
}

/** All that an editor is told about its node's place in the job. When it changes, the editor is mounted anew. */
export function surroundings(job, key) {
  return {
    expressions: parametersOf(job),
    upstream: upstreamInputs(job, key),
    downstream: job.nodes.filter((node) => node.after.includes(key)).map((node) => node.name),
  };
}

/** `values` are the job's parameters as they would be now. */
export function editorContext({ upstream, downstream }, values) {
  const inputs = [
    ...Object.entries(values).map(([name, { text }]) => ({ name, origin: null, secret: false, value: text, detail: text })),
    ...upstream.map((input) => ({ ...input, value: PLACEHOLDER, detail: interpolate(gettext("from %(origin)s"), input, true) })),
  ];
  return { inputs, downstream, params: Object.fromEntries(inputs.map(({ name, value }) => [name, value])) };
}

const reference = ({ name, secret }) => [element("code", {}, `#{${name}}`), secret && element("span", { class: "job-revision ms-2" }, pgettext("parameter", "Secret"))];

/** The drawer's list of what reaches a node and what leaves it, with a switch to pass each input on. */
export class ContextPanel {
  #passes = new Set();
  #inputs = [];
  #options;
  #count = element("span", { class: "run-tab-count" });
  root = element("section", { class: "node-context", hidden: true, "aria-label": gettext("Node context") });
  toggle = button([gettext("Node context"), this.#count], {
    icon: "arrows-exchange",
    kind: "ghost",
    small: true,
    "aria-expanded": false,
    onclick: () => {
      this.root.hidden = !this.root.hidden;
      this.toggle.ariaExpanded = !this.root.hidden;
    },
  });

  /** Options: readOnly, changed(). */
  constructor(options) {
    this.#options = options;
  }

  /** Only what still arrives can be passed on. */
  get passes() {
    return this.#inputs.map(({ name }) => name).filter((name) => this.#passes.has(name));
  }

  set passes(names) {
    this.#passes = new Set(names);
    delete this.root.dataset.drawn;
  }

  differsFrom(names) {
    return this.#inputs.some(({ name }) => this.#passes.has(name) !== names.includes(name));
  }

  show(job, key) {
    this.#inputs = upstreamInputs(job, key);
    const outputs = job.outputs[key] ?? [];
    this.#count.textContent = this.#inputs.length + outputs.length || "";
    redraw(this.root, JSON.stringify([this.#inputs, outputs]), () => this.#content(outputs));
  }

  #content(outputs) {
    const hint = gettext("An output parameter reaches the nodes that directly follow its node. It goes further only where it is passed downstream.");
    const rows = [
      ...this.#inputs.map((input) => [reference(input), input.origin, this.#switch(input)]),
      ...outputs.map((output) => [reference(output), gettext("This node"), gettext("Always")]),
    ];
    const heads = [gettext("Parameter"), gettext("Comes from"), gettext("Pass downstream")];
    return [
      rows.length
        ? renderTable(heads, rows, "table table-sm")
        : element("p", {}, gettext("No parameter reaches this node. Connect it after one that has output parameters, such as an HTTP node.")),
      element("p", { class: "form-hint" }, hint),
    ];
  }

  #switch({ name }) {
    const onchange = ({ target }) => {
      if (target.checked) this.#passes.add(name);
      else this.#passes.delete(name);
      this.#options.changed();
    };
    const label = interpolate(gettext("Pass %(name)s downstream"), { name }, true);
    return element("input", { type: "checkbox", class: "form-check-input", "aria-label": label, checked: this.#passes.has(name), disabled: this.#options.readOnly, onchange });
  }
}
