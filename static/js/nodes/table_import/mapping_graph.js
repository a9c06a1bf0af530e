// Two lists of rows joined by lines. It draws what it is told and reports what the user does.

import { Graph, Shape } from "../../../vendor/x6/x6.js";
import { element } from "../../ui/dom.js";

const ROW_HEIGHT = 28;
const ROW_PITCH = 32;
// Room for the dots and outlines, which stick out of a row.
const MARGIN = 4;
const ROW_SHARE = 0.39;
const SHAPE = "mapping-row";
const CONNECTOR = { name: "smooth", args: { direction: "H" } };

// X6 copies a cell's data, so the rows' elements are kept beside the cells.
const contents = new WeakMap();
Shape.HTML.register({ shape: SHAPE, effect: [], html: (cell) => contents.get(cell) });
// The built-in anchors measure the page, which would lay it out again for each line.
Graph.registerAnchor("row-right", (view) => view.cell.getBBox().rightMiddle);
Graph.registerAnchor("row-left", (view) => view.cell.getBBox().leftMiddle);

function line(extra) {
  const attrs = { line: { class: "mapping-line", stroke: null, strokeWidth: null, targetMarker: null }, wrap: { class: "mapping-line-area" } };
  return { attrs, zIndex: 0, ...extra };
}

export class MappingGraph {
  #graph;
  #lines = new Map();
  #fieldNodes = new Map();
  #columnNodes = new Map();

  /** `on` has canJoin(field, column), drawing(field or null), joined(field, column) and removed(column). */
  constructor(parent, readOnly, on) {
    const ends = (edge) => [edge.getSourceCell().getData().field, edge.getTargetCell().getData().column];
    const container = element("div", { class: "mapping-graph" });
    parent.append(container);
    this.#graph = new Graph({
      container,
      async: false,
      panning: false,
      grid: { size: 1 },
      interacting: { nodeMovable: false, edgeMovable: false, magnetConnectable: !readOnly },
      magnetThreshold: "onleave",
      preventDefaultContextMenu: false,
      highlighting: { default: { name: "className", args: { className: "mapping-landing" } } },
      connecting: {
        allowBlank: false,
        connector: CONNECTOR,
        connectionPoint: "anchor",
        sourceAnchor: "row-right",
        targetAnchor: "row-left",
        validateConnection: ({ sourceCell, targetCell }) => on.canJoin(sourceCell.getData().field, targetCell?.getData()?.column),
        createEdge({ sourceCell }) {
          on.drawing(sourceCell.getData().field);
          return this.createEdge(line());
        },
      },
    });
    this.#graph.model.on("batch:stop", ({ name }) => name === "add-edge" && on.drawing(null));
    this.#graph.on("edge:connected", ({ edge }) => {
      const [field, column] = ends(edge);
      // X6 is still at work on this edge; the mapping draws a line of its own.
      queueMicrotask(() => {
        edge.remove();
        on.joined(field, column);
      });
    });
    this.#graph.on("edge:mouseenter", ({ edge }) => {
      // Pointing at the button counts as entering the edge again.
      if (readOnly || !edge.getData() || edge.hasTools()) return;
      edge.addTools({ name: "button-remove", args: { distance: 0.5, onClick: () => on.removed(edge.getData().column) } });
    });
    this.#graph.on("edge:mouseleave", ({ edge }) => edge.removeTools());
    this.#graph.on("node:mouseenter", ({ node }) => this.#emphasise(node, true));
    this.#graph.on("node:mouseleave", ({ node }) => this.#emphasise(node, false));
  }

  /** Each side is a list of [name, element]. The lines must be set again afterwards. */
  setRows(fields, columns, width) {
    const rowWidth = Math.round(width * ROW_SHARE);
    const nodesOf = (rows, side, x, attrs) =>
      new Map(
        rows.map(([name, row], index) => {
          const y = MARGIN + index * ROW_PITCH;
          const node = this.#graph.createNode({ shape: SHAPE, x, y, width: rowWidth, height: ROW_HEIGHT, zIndex: 1, attrs, data: { [side]: name } });
          contents.set(node, row);
          return [name, node];
        }),
      );
    this.#fieldNodes = nodesOf(fields, "field", 0, { fo: { magnet: true } });
    this.#columnNodes = nodesOf(columns, "column", width - rowWidth, {});
    this.#lines.clear();
    this.#graph.resize(width, Math.max(fields.length, columns.length) * ROW_PITCH + MARGIN);
    this.#graph.resetCells([...this.#fieldNodes.values(), ...this.#columnNodes.values()]);
  }

  /** `lines` maps columns to fields. One whose rows are not both shown is left out. */
  setLines(lines, isBroken) {
    for (const [column, edge] of this.#lines) {
      if (lines.get(column) === edge.getData().field) continue;
      edge.remove();
      this.#lines.delete(column);
    }
    const added = [];
    for (const [column, field] of lines) {
      const [source, target] = [this.#fieldNodes.get(field), this.#columnNodes.get(column)];
      if (this.#lines.has(column) || !source || !target) continue;
      const edge = this.#graph.createEdge(line({ source, target, data: { field, column } }));
      if (isBroken(field, column)) edge.attr("line/class", "mapping-line broken");
      this.#lines.set(column, edge);
      added.push(edge);
    }
    this.#graph.addEdges(added);
  }

  destroy() {
    this.#graph.dispose();
  }

  #emphasise(node, wanted) {
    for (const edge of this.#graph.getConnectedEdges(node)) {
      edge.findView(this.#graph)?.container.classList.toggle("emphasised", wanted);
    }
  }
}
