// The field mapping with its toolbar and notices.

import { button, debounce, element, icon } from "../../ui/dom.js";
import { MappingBoard } from "./mapping_board.js";
import { editMapping } from "./mapping_dialog.js";
import { mappingNotices } from "./mapping_notices.js";

/** A stored mapping, for when the fields cannot be read from the source. */
export function storedMapping(stored) {
  if (!stored) return element("p", { class: "text-secondary" }, gettext("Fields are mapped to the columns of the same name."));
  const lines = Object.entries(stored).map(([column, field]) => element("li", {}, `${field} → ${column}`));
  return element("ul", { class: "mapping-stored mono" }, lines);
}

function guidance(mapping, picked, readOnly) {
  if (picked !== null) return interpolate(gettext("Choose a marked column for %(field)s. Escape cancels."), { field: picked }, true);
  const how = !readOnly && gettext("Drag from a field to a column, or click one and then the other.");
  return [mapping.followsNames && gettext("Mapped by name at each run."), how].filter(Boolean).join(" ");
}

function heading(name, mapped, total) {
  const count = interpolate(gettext("%(mapped)s of %(total)s mapped"), { mapped, total }, true);
  return element("div", {}, element("strong", { title: name }, name), element("span", {}, count));
}

/** `edited` is called after each change to `mapping`. */
export function mappingPanel(mapping, { table, target, readOnly, edited, actions }) {
  const notices = element("div");
  const hint = element("p", { class: "form-hint", role: "status" });
  const headings = element("div", { class: "mapping-headings" });
  const showGuidance = (picked) => (hint.textContent = guidance(mapping, picked, readOnly));
  const board = new MappingBoard(mapping, readOnly, { edited: afterEdit, picked: showGuidance });
  const action = (label, iconName, change) =>
    !readOnly &&
    button(label, {
      icon: iconName,
      small: true,
      async onclick() {
        const before = JSON.stringify(mapping.stored);
        await change();
        if (JSON.stringify(mapping.stored) !== before) afterEdit();
      },
    });

  function describe() {
    const { fields, columns, unmappedFields, unmappedColumns } = mapping;
    notices.replaceChildren(...mappingNotices(mapping, action(gettext("Remove broken lines"), "unlink", () => mapping.removeBroken())));
    headings.replaceChildren(
      heading(table, fields.size - unmappedFields.length, fields.size),
      heading(target, columns.size - unmappedColumns.length, columns.size),
    );
    showGuidance(board.picked);
  }

  function afterEdit() {
    board.refresh();
    describe();
    edited();
  }

  // The drawer closes on an Escape that nobody has used.
  function cancelPick(event) {
    if (event.key !== "Escape" || board.picked === null) return;
    event.preventDefault();
    board.pick(null);
  }

  const label = gettext("Find a field");
  const narrow = debounce(() => board.narrow(search.value), 200);
  const search = element("input", { type: "search", class: "form-control form-control-sm", placeholder: label, "aria-label": label, oninput: narrow });
  const toolbar = element(
    "div",
    { class: "mapping-toolbar" },
    action(gettext("Map by name"), "wand", () => mapping.mapByName()),
    action(gettext("Map fields…"), "list-details", () => editMapping(mapping)),
    action(gettext("Clear all"), "eraser", () => mapping.clear()),
    actions,
    element("div", { class: "list-search" }, icon("search"), search),
  );
  window.addEventListener("keydown", cancelPick, true);
  describe();
  return {
    root: element("div", {}, notices, element("div", { class: "mapping-head" }, toolbar, hint, headings), board.root),
    destroy() {
      window.removeEventListener("keydown", cancelPick, true);
      board.destroy();
    },
  };
}
