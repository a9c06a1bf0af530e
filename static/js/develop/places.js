// What the Develop screen can show. The page runs this first, so that its data travels while the canvas's code loads.

import { readFlow } from "../flows/state.js";
import { api } from "../ui/api.js";

// A place is {kind: "job" | "flow", id}, or this.
export const HOME = { kind: null, id: null };

export const isSame = (one, other) => one.kind === other.kind && one.id === other.id;

export function placeInAddress() {
  const [, flow, id] = location.pathname.match(/\/develop\/(flows\/)?(\d+)\/$/) ?? [];
  return id ? { kind: flow ? "flow" : "job", id: Number(id) } : HOME;
}

export function read({ kind, id }) {
  return kind && (kind === "flow" ? readFlow(id) : api.get(`jobs/${id}/`));
}

export const first = placeInAddress();
export const firstRead = read(first);
