/** A Map of `start` and every id that it leads to, each to the one before it on a shortest way. */
export function reachedFrom(edges, start) {
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  const cameFrom = new Map([[start, null]]);
  // A Map also visits the keys added while it is walked, which makes it the queue.
  for (const id of cameFrom.keys()) {
    for (const { to } of leaving.get(id) ?? []) {
      if (!cameFrom.has(to)) cameFrom.set(to, id);
    }
  }
  return cameFrom;
}

/** The ids along a shortest way from `start` to `goal`, both included, or null if there is none. */
export function pathBetween(edges, start, goal) {
  const cameFrom = reachedFrom(edges, start);
  if (!cameFrom.has(goal)) return null;
  const path = [];
  for (let step = goal; step !== null; step = cameFrom.get(step)) path.unshift(step);
  return path;
}

/** The edges that no longer way implies. There must be no cycle. */
export function withoutShortcuts(edges) {
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  return [...leaving.values()].flatMap((own) => {
    const nextOf = (id) => (leaving.get(id) ?? []).map(({ to }) => to);
    const further = new Set(own.flatMap(({ to }) => nextOf(to)));
    for (const id of further) for (const next of nextOf(id)) further.add(next);
    return own.filter(({ to }) => !further.has(to));
  });
}
