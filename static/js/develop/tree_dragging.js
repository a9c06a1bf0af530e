/** Where `dragged` would go if dropped on an entry, `height` (0 to 1) down its line; or null. */
function destination(outline, dragged, entry, height) {
  if (!entry) return { mark: "into", parent: null, before: null };
  if (outline.contains(dragged, entry)) return null;
  const reorders = entry.kind === dragged.kind;
  if (entry.kind === "group" && !(reorders && Math.abs(height - 0.5) > 0.25)) {
    return { mark: "into", parent: entry.id, before: null };
  }
  if (!reorders) return { mark: "before", parent: entry.parent, before: null };
  if (height < 0.5) return { mark: "before", parent: entry.parent, before: entry.id };
  const others = outline.siblings(entry).filter((sibling) => sibling !== dragged);
  const next = others[others.indexOf(entry) + 1];
  return { mark: "after", parent: entry.parent, before: next?.id ?? null };
}

/** Let the lines of a Tree be dragged; a drop calls `move(entry, {parent, before})`. */
export function enableDragging(tree, move) {
  let dragged = null;
  let marked = null;

  function aim(event) {
    const line = event.target.closest(".tree-item") ?? tree.list;
    const { top, height } = line.getBoundingClientRect();
    const entry = tree.entryAt(line);
    const place = destination(tree.outline, dragged, entry, (event.clientY - top) / height);
    unmark();
    marked = line;
    if (place) line.dataset.drop = place.mark;
    return place;
  }

  function unmark() {
    marked?.removeAttribute("data-drop");
  }

  tree.list.addEventListener("dragstart", (event) => {
    dragged = tree.entryAt(event.target);
    event.dataTransfer.effectAllowed = "move";
  });
  tree.list.addEventListener("dragover", (event) => {
    if (dragged && aim(event)) event.preventDefault();
  });
  tree.list.addEventListener("drop", (event) => {
    event.preventDefault();
    const place = dragged && aim(event);
    if (place) move(dragged, place);
  });
  tree.list.addEventListener("dragleave", unmark);
  tree.list.addEventListener("dragend", () => {
    dragged = null;
    unmark();
  });
}
