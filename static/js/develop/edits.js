// Each edit is a function from a job's nodes to new ones. It changes nothing in place and makes no
// assumption about the list, so it can be applied again to a version that someone else saved.

import { pathBetween } from "../graph/paths.js";
import { edgesOf } from "../runs/cards.js";

/** The names around the cycle that an edge would close, or null if it closes none. */
export function cycleClosedBy(nodes, { from, to }) {
  const path = pathBetween(edgesOf(nodes), to, from);
  return path && [from, ...path].map((key) => nodes.find((node) => node.key === key).name);
}

export function unusedName(nodes, stem) {
  const taken = new Set(nodes.map((node) => node.name));
  let name = stem;
  for (let number = 2; taken.has(name); number += 1) name = `${stem}_${number}`;
  return name;
}

/** Made from random bytes, since `crypto.randomUUID` is missing on pages served over plain HTTP. */
export function newKey() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", digit);
}

const has = (nodes, key) => nodes.some((node) => node.key === key);

export const add = (node) => (nodes) => {
  if (has(nodes, node.key)) return nodes;
  const after = node.after.filter((key) => has(nodes, key));
  return [...nodes, { ...node, name: unusedName(nodes, node.name), after }];
};

export const update = (keys, changes) => (nodes) =>
  nodes.map((node) => (keys.includes(node.key) ? { ...node, ...changes } : node));

export const move = (places) => (nodes) =>
  nodes.map((node) => ({ ...node, ...places.get(node.key) }));

export const connect =
  ({ from, to }) =>
  (nodes) =>
    nodes.map((node) =>
      node.key === to && !node.after.includes(from) && has(nodes, from)
        ? { ...node, after: [...node.after, from] }
        : node,
    );

export const remove = (keys, edges) => (nodes) => {
  const isCut = (from, to) =>
    keys.includes(from) || edges.some((edge) => edge.from === from && edge.to === to);
  return nodes
    .filter((node) => !keys.includes(node.key))
    .map((node) => ({ ...node, after: node.after.filter((from) => !isCut(from, node.key)) }));
};
