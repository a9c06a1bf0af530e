import { element } from "../ui/dom.js";
import { renderGrid } from "../ui/grid.js";
import { rowsText } from "./cards.js";

function section({ title, rows, grid }) {
  return [
    element(
      "div",
      { class: "run-section-head" },
      element("strong", { class: "text-truncate", title }, title),
      rows !== null && element("span", { class: "text-secondary text-nowrap" }, rowsText(rows)),
    ),
    ...(grid ? [renderGrid(grid)] : []),
  ];
}

function parameterSection(params) {
  const rows = Object.entries(params);
  if (!rows.length) return [];
  const columns = [gettext("Parameter"), gettext("Value")].map((name) => ({ name, type: "" }));
  return section({ title: gettext("Output parameters"), rows: null, grid: { columns, rows } });
}

export function hasResults({ outputs, params }) {
  return outputs.length > 0 || Object.keys(params).length > 0;
}

/** What a trial gave back: output parameters, row counts and grids of rows. */
export class OutputsPane {
  label = gettext("Results");
  root = element("div", { class: "run-pane", tabindex: 0 });
  /** Said under the results, if there are any. */
  note = null;
  #drawn;

  show(watch, only) {
    const nodes = (only ? [only] : watch.nodes).filter(hasResults);
    const content = nodes.map((node) => node.key + node.finished_at).join();
    if (content === this.#drawn) return;
    this.#drawn = content;
    const sections = nodes.flatMap((node) => [...parameterSection(node.params), ...node.outputs.flatMap(section)]);
    if (!sections.length) sections.push(element("p", { class: "run-note" }, gettext("There are no results to show.")));
    else if (this.note) sections.push(element("p", { class: "run-note" }, this.note));
    this.root.replaceChildren(...sections);
  }
}
