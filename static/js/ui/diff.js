import { element } from "./dom.js";

const KINDS = { "+": "diff-added", "-": "diff-removed" };

function row(line) {
  if (line.startsWith("@@")) return element("div", { class: "diff-gap" }, "⋯");
  return element("div", { class: KINDS[line[0]] }, `${line.slice(0, 1)} ${line.slice(1)}`);
}

/** A unified diff without its header. */
export function renderDiff(unified) {
  const lines = unified.trimEnd().split("\n");
  const start = lines.findIndex((line) => line.startsWith("@@")) + 1;
  return element("pre", { class: "diff", tabindex: 0 }, lines.slice(start).map(row));
}
