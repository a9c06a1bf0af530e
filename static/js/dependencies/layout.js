// Places for a graph whose cards may lie in frames. Each frame is laid out alone, and then as one large card.

import { graphlib, layout } from "../../vendor/dagre/dagre.js";
import { CARD } from "../graph/card.js";
import { withoutShortcuts } from "../graph/paths.js";

const GAP = { between: 88, within: 44, labelled: 160, row: 20 };
const PADDING = { top: 40, side: 16 };
const LEAST_IN_COLUMN = 4;
// Past this, dagre's best ranker takes seconds.
const MOST_EDGES_WITH_CARE = 100;

/** `boxes` are {id, width, height}. Those that no edge touches stand in columns under the others. */
function placed(boxes, edges, gap) {
  const ranksep = edges.some(({ label }) => label) ? GAP.labelled : gap;
  const touched = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const { joined = [], loose = [] } = Object.groupBy(boxes, ({ id }) => (touched.has(id) ? "joined" : "loose"));
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep, nodesep: GAP.row, ...(edges.length > MOST_EDGES_WITH_CARE && { ranker: "tight-tree" }) });
  for (const { id, width, height } of joined) graph.setNode(id, { width, height });
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  layout(graph);
  const result = joined.map((box) => ({ ...box, x: graph.node(box.id).x - box.width / 2, y: graph.node(box.id).y - box.height / 2 }));
  const perColumn = Math.max(LEAST_IN_COLUMN, Math.ceil(Math.sqrt(2 * loose.length)));
  const top = result.length ? extent(result).height + GAP.row : 0;
  for (let first = 0, x = 0; first < loose.length; first += perColumn) {
    const column = loose.slice(first, first + perColumn);
    let y = top;
    for (const box of column) {
      result.push({ ...box, x, y });
      y += box.height + GAP.row;
    }
    x += Math.max(...column.map(({ width }) => width)) + GAP.row;
  }
  return result;
}

function extent(boxes) {
  return {
    width: Math.max(CARD.width, ...boxes.map(({ x, width }) => x + width)),
    height: Math.max(CARD.height, ...boxes.map(({ y, height }) => y + height)),
  };
}

/** A card's `frame` is the id of one of `frames`, or null. Gives {cards, frames}, each with its place and size. */
export function arrangeFramed(cards, frames, edges) {
  const sized = cards.map((card) => ({ ...card, ...CARD }));
  const members = Map.groupBy(sized, ({ frame }) => frame);
  const frameOf = new Map(cards.map(({ id, frame }) => [id, frame]));
  const outer = (id) => frameOf.get(id) ?? id;
  const inner = Map.groupBy(edges, ({ from, to }) => (frameOf.get(from) === frameOf.get(to) ? frameOf.get(from) : null));
  const filled = frames.map((frame) => {
    const within = inner.get(frame.id) ?? [];
    const inside = placed(members.get(frame.id) ?? [], within.length > MOST_EDGES_WITH_CARE ? withoutShortcuts(within) : within, GAP.within);
    const { width, height } = extent(inside);
    return { ...frame, inside, width: width + 2 * PADDING.side, height: height + PADDING.top + PADDING.side };
  });
  const between = edges.map(({ from, to, label }) => ({ from: outer(from), to: outer(to), label })).filter(({ from, to }) => from !== to);
  const boxes = placed([...filled, ...(members.get(null) ?? [])], between, GAP.between);
  const cardsOf = (box) => box.inside?.map((card) => ({ ...card, x: box.x + PADDING.side + card.x, y: box.y + PADDING.top + card.y })) ?? box;
  return { cards: boxes.flatMap(cardsOf), frames: boxes.filter(({ inside }) => inside) };
}
