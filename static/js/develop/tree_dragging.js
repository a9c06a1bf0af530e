/** Where `dragged` would go if dropped on an entry, `height` (0 to 1) down its line; or null. */
export function placeAmongJobs(outline, dragged, entry, height) {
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

/** The entry that is being dragged, and the TreeList that it is from. */
let dragged = null;
let origin = null;

/** A job that is being dragged from any tree, or null. */
export function draggedJob() {
  return dragged?.kind === "job" ? dragged : null;
}

/**
 * Let the lines of a TreeList be dragged. `destination` is as `placeAmongJobs`, and a drop calls
 * `move(entry, place)`. With `takesJobs`, jobs of other trees can be dropped too.
 */
export function enableDragging(tree, destination, move, { takesJobs = false } = {}) {
  const isWelcome = () => dragged && (origin === tree || (takesJobs && draggedJob()));
  let marked = null;

  function aim(event) {
    const line = event.target.closest(".tree-item") ?? tree.root;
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

  tree.root.addEventListener("dragstart", (event) => {
    dragged = tree.entryAt(event.target);
    origin = tree;
    event.dataTransfer.effectAllowed = "move";
  });
  tree.root.addEventListener("dragover", (event) => {
    if (isWelcome() && aim(event)) event.preventDefault();
  });
  tree.root.addEventListener("drop", (event) => {
    event.preventDefault();
    const place = isWelcome() && aim(event);
    unmark();
    if (place) move(dragged, place);
  });
  tree.root.addEventListener("dragleave", unmark);
  tree.root.addEventListener("dragend", () => {
    dragged = null;
    unmark();
  });
}
