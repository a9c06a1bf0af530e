import { element } from "./dom.js";

const KINDS = { "+": "diff-added", "-": "diff-removed", "@": "diff-gap" };

/** A unified diff, from its first hunk on. */
export function renderDiff(unified) {
  const lines = unified.trimEnd().split("\n");
  const hunks = lines.slice(Math.max(0, lines.findIndex((line) => line.startsWith("@@"))));
  return element("pre", { class: "diff", tabindex: 0 }, hunks.map((line) => element("div", { class: KINDS[line[0]] }, line || " ")));
}
