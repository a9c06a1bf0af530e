import { Graph, Shape } from "../../vendor/x6/x6.js";
import { CARD, Card } from "./card.js";

const XHTML = "http://www.w3.org/1999/xhtml";
const PORT_RADIUS = 4.5;
const CLEAR_AHEAD = 60;
const MAX_SWING = 180;
const cards = new WeakMap();

export function cardOf(cell) {
  if (!cards.has(cell)) cards.set(cell, new Card());
  return cards.get(cell);
}

function portGroup(position, magnet) {
  return {
    position,
    markup: [
      { tagName: "circle", selector: "reach", className: `graph-port graph-port-${position}` },
      { tagName: "circle", selector: "dot", className: "graph-port-dot" },
    ],
    attrs: { reach: { r: 14, magnet }, dot: { r: PORT_RADIUS } },
  };
}

// X6's own markup puts a <body> into every node, which the page's styles would take for theirs.
export const HTML_MARKUP = [
  { tagName: "rect", selector: "body" },
  { tagName: "foreignObject", selector: "fo", children: [{ ns: XHTML, tagName: "div", selector: "foContent" }] },
];

const cardShape = (shape, entry, exit) => ({
  shape,
  ...CARD,
  zIndex: 1,
  effect: [],
  html: (cell) => cardOf(cell).root,
  markup: HTML_MARKUP,
  ports: {
    groups: { in: portGroup(entry, "passive"), out: portGroup(exit, true) },
    items: [
      { id: "in", group: "in" },
      { id: "out", group: "out" },
    ],
  },
});

/** A curve that leaves and arrives along `axis`. One that runs backwards swings out, or the cards would hide its arrow. */
function curveAlong(axis) {
  return (from, to) => {
    const ahead = to[axis] - from[axis];
    const swing = Math.max(ahead / 2, Math.min(MAX_SWING, (CLEAR_AHEAD - ahead) * 0.6));
    const at = (point, shift = 0) => (axis === "x" ? `${point.x + shift} ${point.y}` : `${point.x} ${point.y + shift}`);
    return `M ${at(from)} C ${at(from, swing)} ${at(to, -swing)} ${at(to, -PORT_RADIUS)}`;
  };
}

Graph.registerConnector("along-x", curveAlong("x"));
Graph.registerConnector("along-y", curveAlong("y"));

// From the cell's box: X6's own anchors measure the page for every edge.
const SIDES = { "arrow": ["rightMiddle", "leftMiddle"], "arrow-down": ["bottomCenter", "topCenter"] };
for (const side of Object.values(SIDES).flat()) Graph.registerAnchor(`box-${side}`, (view) => view.cell.getBBox()[side]);

const arrowShape = (connector) => ({
  zIndex: 0,
  connector,
  markup: [
    { tagName: "path", selector: "reach", className: "graph-edge-reach" },
    { tagName: "path", selector: "line", className: "graph-edge-line" },
  ],
  attrs: {
    reach: { connection: true },
    line: { connection: true, targetMarker: { name: "block", size: 8, fill: "#8a97a8", stroke: "none" } },
  },
});

Shape.HTML.register(cardShape("card", "left", "right"));
Shape.HTML.register(cardShape("card-down", "top", "bottom"));
Graph.registerNode("frame", {
  zIndex: -1,
  markup: [
    { tagName: "rect", selector: "body", className: "graph-frame" },
    { tagName: "text", selector: "label", className: "graph-frame-name" },
  ],
  attrs: {
    body: { refWidth: "100%", refHeight: "100%", rx: 12 },
    label: { refX: 16, refY: 20, fontSize: 13, textVerticalAnchor: "middle", textWrap: { width: -32, height: 24, ellipsis: true } },
  },
});
Graph.registerEdge("arrow", arrowShape("along-x"));
Graph.registerEdge("arrow-down", arrowShape("along-y"));

/** X6's labels for an edge that has this text on it, if any. */
export function edgeLabels(text) {
  const markup = [{ tagName: "text", selector: "label", className: "graph-edge-label" }];
  return text ? [{ markup, attrs: { label: { text, fontSize: 11 } } }] : [];
}

/** X6's description of the edge between two cards. Its data is the {from, to} it was made of. */
export function arrowBetween({ from, to }, shape = "arrow") {
  const [exit, entry] = SIDES[shape];
  return {
    id: `${from}>${to}`,
    shape,
    data: { from, to },
    source: { cell: from, anchor: `box-${exit}` },
    target: { cell: to, anchor: `box-${entry}` },
  };
}
