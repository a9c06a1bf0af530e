/** The ids along a shortest way from `start` to `goal`, both included, or null if there is none. */
export function pathBetween(edges, start, goal) {
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  const cameFrom = new Map([[start, null]]);
  // A Map also visits the keys added while it is walked, which makes it the queue.
  for (const id of cameFrom.keys()) {
    if (id === goal) {
      const path = [];
      for (let step = goal; step !== null; step = cameFrom.get(step)) path.unshift(step);
      return path;
    }
    for (const { to } of leaving.get(id) ?? []) {
      if (!cameFrom.has(to)) cameFrom.set(to, id);
    }
  }
  return null;
}
