import { pageUrl } from "../ui/api.js";

export const FAILURES = "failed,timed_out";

export function runUrl(id) {
  return pageUrl(`runs/${id}/`);
}

export function listUrl(filters) {
  return pageUrl(`runs/?${new URLSearchParams(filters)}`);
}

/** The runs behind a count of the overview. Unfinished ones belong to no period. */
export function stateUrl(state, period) {
  return listUrl(["waiting", "queued", "running"].includes(state) ? { state } : { state, ended: period });
}
