// Where folders are, in the tree and in the address bar.

import { pageUrl } from "../ui/api.js";

export const folderUrl = (id) => pageUrl(id == null ? "folders/" : `folders/${id}/`);

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
export function lineage(path) {
  return path.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"));
}
