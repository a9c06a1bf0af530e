import { Graph, Shape } from "../../vendor/x6/x6.js";
import { CARD, Card } from "./card.js";

const XHTML = "http://www.w3.org/1999/xhtml";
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
    attrs: { reach: { r: 14, magnet }, dot: { r: 4.5 } },
  };
}

Shape.HTML.register({
  shape: "card",
  ...CARD,
  zIndex: 1,
  effect: [],
  html: (cell) => cardOf(cell).root,
  // X6's own markup puts a <body> into every node, which the page's styles would take for theirs.
  markup: [
    { tagName: "rect", selector: "body" },
    {
      tagName: "foreignObject",
      selector: "fo",
      children: [{ ns: XHTML, tagName: "div", selector: "foContent" }],
    },
  ],
  ports: {
    groups: { in: portGroup("left", "passive"), out: portGroup("right", true) },
    items: [
      { id: "in", group: "in" },
      { id: "out", group: "out" },
    ],
  },
});

Graph.registerEdge("arrow", {
  zIndex: 0,
  connector: { name: "smooth", args: { direction: "H" } },
  markup: [
    { tagName: "path", selector: "reach", className: "graph-edge-reach" },
    { tagName: "path", selector: "line", className: "graph-edge-line" },
  ],
  attrs: {
    reach: { connection: true },
    line: { connection: true, targetMarker: { name: "block", size: 8, fill: "#8a97a8", stroke: "none" } },
  },
});

/** X6's description of the edge between two cards. Its data is the {from, to} it was made of. */
export function arrowBetween({ from, to }) {
  return {
    id: `${from}>${to}`,
    shape: "arrow",
    data: { from, to },
    source: { cell: from, port: "out" },
    target: { cell: to, port: "in", connectionPoint: { name: "anchor", args: { offset: 4 } } },
  };
}
