import { graphlib, layout } from "../../vendor/dagre/dagre.js";
import { CARD } from "./card.js";
import { withoutShortcuts } from "./paths.js";

const COLUMN_GAP = 72;
const ROW_GAP = 28;
const MOST_IN_COLUMN = 8;
const LEVEL_GAP = 56;
const STEP = { x: CARD.width + ROW_GAP, y: CARD.height + LEVEL_GAP };
const LEAST_IN_ROW = 5;
const MOST_IN_ROW = 30;
const MOST_EDGES_WITH_CARE = 100;

/** Places for cards, so that edges run from left to right: a Map of id to {x, y}. */
export function arrange(ids, edges, settings = { rankdir: "LR", ranksep: COLUMN_GAP, nodesep: ROW_GAP }) {
  const graph = new graphlib.Graph();
  graph.setGraph(settings);
  for (const id of ids) graph.setNode(id, { ...CARD });
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  layout(graph);
  return new Map(
    ids.map((id) => {
      const centre = graph.node(id);
      const x = Math.round(centre.x - CARD.width / 2);
      return [id, { x, y: Math.round(centre.y - CARD.height / 2) }];
    }),
  );
}

/** The same levels in the same order, without the gaps that would make a large graph too wide to see. */
function packed(places) {
  const inOrder = [...places].sort(([, one], [, other]) => one.y - other.y || one.x - other.x);
  const rows = [...Map.groupBy(inOrder, ([, { y }]) => y).values()].flatMap((level) => [
    ...Map.groupBy(level, (_, index) => Math.floor(index / MOST_IN_ROW)).values(),
  ]);
  const widest = Math.max(...rows.map((row) => row.length));
  const placeOf = (row, depth, index) => ({ x: (index + (widest - row.length) / 2) * STEP.x, y: depth * STEP.y });
  return new Map(rows.flatMap((row, depth) => row.map(([id], index) => [id, placeOf(row, depth, index)])));
}

/** Places at which edges run downwards. Cards that no edge touches stand side by side, in rows to the right. */
export function arrangeDownwards(ids, edges) {
  const touched = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const { joined = [], loose = [] } = Object.groupBy(ids, (id) => (touched.has(id) ? "joined" : "loose"));
  const settings = { rankdir: "TB", ranksep: LEVEL_GAP, nodesep: ROW_GAP };
  // dagre makes a node for every level that an edge crosses, and its best ranker takes seconds on hundreds.
  const roughly = () => packed(arrange(joined, withoutShortcuts(edges), { ...settings, ranker: "tight-tree" }));
  const places = edges.length > MOST_EDGES_WITH_CARE ? roughly() : arrange(joined, edges, settings);
  const left = Math.max(0, ...[...places.values()].map(({ x }) => x + STEP.x));
  const perRow = Math.max(LEAST_IN_ROW, Math.ceil(Math.sqrt(loose.length)));
  for (const [index, id] of loose.entries()) {
    places.set(id, { x: left + (index % perRow) * STEP.x, y: Math.floor(index / perRow) * STEP.y });
  }
  return places;
}

/** The place one level under a card. */
export function belowCard({ x, y }) {
  return { x, y: y + STEP.y };
}

/** The place one column to the right of a card. */
export function besideCard({ x, y }) {
  return { x: x + CARD.width + COLUMN_GAP, y };
}

/** Places for `count` new cards, in columns that begin at `start` and cover none of `cards`. */
export function freePlaces(start, count, cards) {
  const perColumn = Math.ceil(count / Math.ceil(count / MOST_IN_COLUMN));
  const places = [];
  for (let top = start; places.length < count; ) {
    places.push(freePlace(top, [...cards, ...places]));
    if (places.length % perColumn === 0) top = besideCard(top);
  }
  return places;
}

/** The first place at or below `wanted` where a card would cover none of `cards`. */
export function freePlace(wanted, cards) {
  const inColumn = cards.filter((card) => Math.abs(card.x - wanted.x) < CARD.width);
  let { y } = wanted;
  for (const card of inColumn.sort((one, other) => one.y - other.y)) {
    if (Math.abs(card.y - y) < CARD.height) y = card.y + CARD.height + ROW_GAP;
  }
  return { x: wanted.x, y };
}
