import { Graph, Selection, Snapline } from "../../vendor/x6/x6.js";
import { element } from "../ui/dom.js";
import { CARD } from "./card.js";
import { arrowBetween, cardOf, edgeLabels } from "./shapes.js";

const SCALE = { min: 0.05, max: 2 };
const LEAST_READABLE_SCALE = 0.8;
// Below this no text can be read, and cards are drawn as blocks of colour.
const FAR_SCALE = 0.35;
const MARGIN = 52;
const GAP = 16;

function boxAround(places) {
  const [xs, ys] = [places.map(({ x }) => x), places.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x + CARD.width, height: Math.max(...ys) - y + CARD.height };
}

/**
 * A directed graph of cards that can be panned, zoomed and selected. It knows nothing of what the
 * cards stand for, and keeps no change of its own: it reports gestures, and draws what `show` gets.
 *
 * Options, all optional:
 * - editable: cards can be moved and connected.
 * - vertical: edges run downwards, not to the right.
 * - label: what a screen reader calls the graph. findLabel: what its search box says.
 * - inset: {left}, the width that something laid over the graph covers.
 * - onOpen(id), onSelect(), onMenu({x, y}), onMove(Map of id to {x, y}),
 *   onConnect({from, to}).
 * - objection({from, to}): why that edge may not be drawn, or null; onRefuse(why) follows a try.
 */
export class GraphView {
  #graph;
  #options;
  #selection;
  #shapes;
  #nodes = [];
  #dragging = false;

  constructor(container, options = {}) {
    this.#options = options;
    const paper = element("div");
    const { label = gettext("Graph of nodes") } = options;
    this.#shapes = options.vertical ? { card: "card-down", arrow: "arrow-down" } : { card: "card", arrow: "arrow" };
    this.root = element("div", { class: "graph", tabindex: 0, role: "application", "aria-label": label }, paper);
    this.root.classList.toggle("graph-editable", Boolean(options.editable));
    container.prepend(this.root);
    this.#graph = new Graph({
      container: paper,
      autoResize: true,
      async: false,
      grid: { size: 4 },
      scaling: SCALE,
      moveThreshold: 1,
      clickThreshold: 1,
      panning: { enabled: true, eventTypes: ["leftMouseDown", "mouseWheelDown", "mouseWheel"] },
      mousewheel: { enabled: true, modifiers: ["ctrl", "meta"], factor: 1.1 },
      interacting: {
        nodeMovable: Boolean(options.editable),
        magnetConnectable: Boolean(options.editable),
        edgeMovable: false,
      },
      highlighting: { default: { name: "className", args: { className: "graph-drop-target" } } },
      connecting: {
        allowBlank: false,
        allowLoop: false,
        connectionPoint: "anchor",
        createEdge: ({ sourceCell }) => this.#startEdge(sourceCell.id),
        validateConnection: ({ targetCell }) => Boolean(targetCell),
        validateEdge: ({ edge }) => this.#endEdge(edge),
      },
    });
    this.#selection = new Selection({
      rubberband: true,
      modifiers: "shift",
      multipleSelectionModifiers: ["ctrl", "meta", "shift"],
      eventTypes: ["leftMouseDown"],
    });
    this.#graph.use(this.#selection);
    if (options.editable) this.#graph.use(new Snapline({ tolerance: 6 }));
    this.#listen();
  }

  /**
   * Draw nodes [{id, x, y, and what a Card shows}] and edges [{from, to, dead, label}]. Frames
   * [{id, x, y, width, height, name, marked}] lie behind the cards, and an edge may end at one.
   */
  show(nodes, edges, frames = []) {
    const arrows = edges.map((edge) => arrowBetween(edge, this.#shapes.arrow));
    const wanted = new Set([...nodes, ...arrows, ...frames].map((cell) => cell.id));
    // An edge without data is the one being drawn.
    const gone = this.#graph
      .getCells()
      .filter((cell) => !wanted.has(cell.id) && (cell.isNode() || cell.getData()));
    if (gone.length) this.#graph.removeCells(gone);
    // Added one at a time, the cells would be sorted anew for each.
    if (!this.#graph.getCellCount()) {
      this.#graph.resetCells([
        ...frames.map((frame) => this.#newFrame(frame)),
        ...nodes.map((node) => this.#newCard(node)),
        ...arrows.map((arrow) => this.#graph.createEdge(arrow)),
      ]);
    }
    for (const frame of frames) {
      const { id, x, y, width, height, name, marked } = frame;
      const cell = this.#graph.getCellById(id) ?? this.#graph.addNode(this.#newFrame(frame));
      cell.position(x, y).resize(width, height);
      cell.setAttrs({ body: { "data-name": name, "data-marked": String(Boolean(marked)) }, label: { text: name } });
    }
    for (const node of nodes) {
      const { id, x, y } = node;
      const cell = this.#graph.getCellById(id) ?? this.#graph.addNode(this.#newCard(node));
      if (!this.#dragging) cell.position(x, y);
      cardOf(cell).show(node);
    }
    for (const [index, arrow] of arrows.entries()) {
      const cell = this.#graph.getCellById(arrow.id) ?? this.#graph.addEdge(arrow);
      if (edges[index].label || cell.getLabels().length) cell.setLabels(edgeLabels(edges[index].label));
      this.#graph.findViewByCell(cell)?.container.classList.toggle("graph-edge-dead", Boolean(edges[index].dead));
    }
    this.#nodes = nodes;
  }

  get findLabel() {
    return this.#options.findLabel ?? gettext("Find a node");
  }

  get nodes() {
    return this.#nodes;
  }

  /** The ids of the cards whose name holds this text, which is in lower case. */
  find(wanted) {
    return this.#nodes.filter((node) => node.name.toLowerCase().includes(wanted)).map((node) => node.id);
  }

  /** {ids, edges} */
  get selected() {
    const { cells } = this.#selection;
    return {
      ids: cells.filter((cell) => cell.isNode()).map((cell) => cell.id),
      edges: cells.filter((cell) => cell.isEdge()).map((cell) => cell.getData()),
    };
  }

  select(ids) {
    this.#selection.reset(ids);
  }

  /** Set these cards apart from the others; null ends that. */
  highlight(ids) {
    this.#mark("graph-card-dimmed", (id) => ids !== null && !ids.includes(id));
  }

  get scale() {
    return this.#graph.zoom();
  }

  zoomTo(scale) {
    this.#graph.zoomTo(Math.min(Math.max(scale, SCALE.min), SCALE.max));
  }

  /** Given the places of cards that are about to be shown, it saves laying them out at another scale first. */
  fit(places) {
    const content = places?.length ? boxAround(places) : this.#graph.getCellsBBox(this.#graph.getNodes());
    if (!content) return;
    const room = this.#room;
    this.zoomTo(Math.min(1, room.width / content.width, room.height / content.height));
    this.#centre({ x: content.x + content.width / 2, y: content.y + content.height / 2 });
  }

  get showsAll() {
    const content = this.#graph.getCellsBBox(this.#graph.getNodes());
    const { clientWidth: width, clientHeight: height } = this.root;
    return !content || this.#graph.graphToLocal({ x: 0, y: 0, width, height }).containsRect(content);
  }

  /** Bring a card into view at a readable size. One that already is stays where it is. */
  reveal(id) {
    const box = this.#graph.getCellById(id).getBBox();
    const readable = this.scale >= LEAST_READABLE_SCALE;
    if (readable && this.#graph.graphToLocal(this.#room).containsRect(box)) return;
    if (!readable) this.zoomTo(LEAST_READABLE_SCALE);
    this.#centre(box.getCenter());
  }

  /** Slide the graph until a card ends before this x of the window. Returns by how much. */
  keepLeftOf(id, edge) {
    const cell = this.#graph.getCellById(id);
    if (!cell) return 0;
    const { left, right } = this.#graph.localToClient(cell.getBBox());
    // Where the card cannot fit, its start is shown, which has its name.
    const needed = Math.max(edge - GAP - right, this.root.getBoundingClientRect().left + GAP - left);
    const distance = Math.min(0, needed);
    this.slide(distance);
    return distance;
  }

  slide(distance) {
    this.#graph.translateBy(distance, 0);
  }

  /** Where a card lies whose middle is at this point of the window, or of the view by default. */
  placeAt(point) {
    const { x, y, width, height } = this.#room;
    const middle = point
      ? this.#graph.clientToLocal(point)
      : this.#graph.graphToLocal({ x: x + width / 2, y: y + height / 2 });
    const onGrid = (value) => Math.round(value / 4) * 4;
    return { x: onGrid(middle.x - CARD.width / 2), y: onGrid(middle.y - CARD.height / 2) };
  }

  /** The point of the window at the middle of a card, or of the view if there is no such card. */
  pointOf(id) {
    const { x, y } = this.#graph.getCellById(id)?.position() ?? this.placeAt();
    return this.#graph.localToClient({ x: x + CARD.width / 2, y: y + CARD.height / 2 });
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  destroy() {
    this.#graph.dispose();
    this.root.remove();
  }

  #newFrame({ id, x, y, width, height }) {
    return this.#graph.createNode({ shape: "frame", id, x, y, width, height });
  }

  #newCard({ id, x, y }) {
    return this.#graph.createNode({ shape: this.#shapes.card, id, x, y });
  }

  get #room() {
    const x = MARGIN + (this.#options.inset?.left ?? 0);
    const width = Math.max(this.root.clientWidth - x - MARGIN, CARD.width);
    const height = Math.max(this.root.clientHeight - 2 * MARGIN, CARD.height);
    return { x, y: MARGIN, width, height };
  }

  #centre(point) {
    const { x, y, width, height } = this.#room;
    this.#graph.positionPoint(point, x + width / 2, y + height / 2);
  }

  #mark(className, applies) {
    for (const cell of this.#graph.getNodes()) {
      cardOf(cell).root.classList.toggle(className, applies(cell.id));
    }
  }

  #startEdge(from) {
    const barred = (to) => to !== from && Boolean(this.#options.objection({ from, to }));
    this.#mark("graph-card-barred", barred);
    return this.#graph.createEdge({ shape: this.#shapes.arrow });
  }

  /** X6 is always told to drop the drawn edge: one that is taken comes back through `show`. */
  #endEdge(edge) {
    const drawn = { from: edge.getSourceCellId(), to: edge.getTargetCellId() };
    const objection = this.#options.objection(drawn);
    queueMicrotask(() => {
      if (objection) this.#options.onRefuse(objection);
      else this.#options.onConnect(drawn);
    });
    return false;
  }

  #listen() {
    const graph = this.#graph;
    const { onOpen, onSelect, onMenu, onMove } = this.#options;
    this.root.addEventListener("pointerdown", () => this.focus());
    graph.on("scale", ({ sx }) => this.root.classList.toggle("graph-far", sx < FAR_SCALE));
    graph.on("selection:changed", () => onSelect?.());
    graph.on("node:dblclick", ({ node }) => onOpen?.(node.id));
    graph.on("edge:removed", ({ edge }) => {
      if (!edge.getData()) this.#mark("graph-card-barred", () => false);
    });
    graph.on("node:move", () => (this.#dragging = true));
    graph.on("node:moved", () => {
      this.#dragging = false;
      onMove(new Map(graph.getNodes().map((cell) => [cell.id, cell.position()])));
    });
    graph.on("cell:contextmenu", ({ e, cell }) => {
      if (!this.#selection.isSelected(cell)) this.select([cell.id]);
      onMenu?.({ x: e.clientX, y: e.clientY });
    });
    graph.on("blank:contextmenu", ({ e }) => {
      this.select([]);
      onMenu?.({ x: e.clientX, y: e.clientY });
    });
  }
}
