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

/** What a trial gave back: row counts and grids of rows. */
export class OutputsPane {
  label = gettext("Results");
  root = element("div", { class: "run-pane", tabindex: 0 });
  #drawn;

  show(watch, only) {
    const nodes = (only ? [only] : watch.nodes).filter((node) => node.outputs.length);
    const content = nodes.map((node) => node.key + node.finished_at).join();
    if (content === this.#drawn) return;
    this.#drawn = content;
    const sections = nodes.flatMap((node) => node.outputs.flatMap(section));
    if (!sections.length) sections.push(element("p", { class: "run-note" }, gettext("There are no results to show.")));
    this.root.replaceChildren(...sections);
  }
}
