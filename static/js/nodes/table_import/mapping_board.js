// The rows of fields and columns, and the two ways to join them: dragging, or a click on each.

import { button, debounce, element, icon } from "../../ui/dom.js";
import { MappingGraph } from "./mapping_graph.js";

/** PostgreSQL's full names of types would be cut just where they differ. */
function shortened(type) {
  return type.replace("character varying", "varchar").replace(" without time zone", "").replace(/(\(\d\))? with time zone/, "tz$1");
}

function rowOf(side, { name, type, comment, key, missing }, ...more) {
  return element(
    "div",
    { class: `mapping-row mapping-${side}`, title: [name, type, comment].filter(Boolean).join("\n"), dataset: { [side]: name }, "data-missing": missing },
    key && icon("key"),
    element("span", { class: "name" }, name),
    element("span", { class: "comment" }, comment),
    element("span", { class: "type" }, missing ? gettext("no longer exists") : shortened(type)),
    more,
  );
}

/** What exists, after what a line still names: those come first, to be seen. */
function withMissing(known, named) {
  const missing = [...new Set(named)].filter((name) => !known.has(name));
  return [...missing.map((name) => ({ name, missing: true })), ...known.values()];
}

export class MappingBoard {
  root = element("div", { class: "mapping-board" });
  #mapping;
  #readOnly;
  #on;
  #graph;
  #fieldRows = new Map();
  #columnRows = new Map();
  #words = "";
  #picked = null;
  #width = 0;
  #resizes = new ResizeObserver(() => (this.#width ? this.#refit() : this.#draw()));
  #refit = debounce(() => this.root.clientWidth !== this.#width && this.#draw(), 100);

  /** `on` has edited(), and picked(field or null) for when a field waits for its column. */
  constructor(mapping, readOnly, on) {
    [this.#mapping, this.#readOnly, this.#on] = [mapping, readOnly, on];
    this.root.classList.toggle("editable", !readOnly);
    this.#graph = new MappingGraph(this.root, readOnly, {
      canJoin: (field, column) => field === this.#picked && mapping.canJoin(field, column),
      drawing: (field) => this.pick(field),
      joined: (field, column) => this.#set(column, field),
      removed: (column) => this.#set(column, null),
    });
    this.#resizes.observe(this.root);
  }

  get picked() {
    return this.#picked;
  }

  /** Marks the columns that `field` can fill. Null takes the marks away. */
  pick(field) {
    this.#picked = field;
    for (const [name, row] of this.#fieldRows) row.classList.toggle("picked", name === field);
    for (const [name, row] of this.#columnRows) {
      const fits = this.#mapping.canJoin(field, name);
      row.classList.toggle("connectable", field !== null && fits);
      row.classList.toggle("incompatible", field !== null && !fits);
    }
    this.#on.picked(field);
  }

  /** Shows only the rows that match, with those they are joined to. */
  narrow(words) {
    this.#words = words.trim().toLowerCase();
    this.#draw();
  }

  /** Catches up with the mapping. */
  refresh() {
    const hasMissing = this.root.querySelector("[data-missing]");
    if (hasMissing) this.#draw();
    else this.#drawLines();
  }

  destroy() {
    this.#resizes.disconnect();
    this.root.remove();
    this.#graph.destroy();
  }

  #set(column, field) {
    this.#mapping.set(column, field);
    this.pick(null);
    this.#on.edited();
  }

  #shown() {
    const { lines, fields, columns } = this.#mapping;
    const sides = [withMissing(fields, lines.values()), withMissing(columns, lines.keys())];
    const matches = ({ name, comment = "" }) => `${name} ${comment}`.toLowerCase().includes(this.#words);
    const [foundFields, foundColumns] = sides.map((side) => new Set(side.filter(matches).map(({ name }) => name)));
    const partners = new Set([...foundColumns].map((column) => lines.get(column)));
    return [
      sides[0].filter(({ name }) => foundFields.has(name) || partners.has(name) || name === this.#picked),
      sides[1].filter(({ name }) => foundColumns.has(name) || foundFields.has(lines.get(name))),
    ];
  }

  #fieldRow(field) {
    const row = rowOf("field", field);
    if (!this.#readOnly) row.addEventListener("click", () => this.pick(this.#picked === field.name ? null : field.name));
    return row;
  }

  #columnRow(column) {
    if (this.#readOnly) return rowOf("column", column);
    const label = interpolate(gettext("Remove the line to %(column)s"), { column: column.name }, true);
    // The dialog is the keyboard's way, and spares it a stop on every row.
    const remove = button(label, { icon: "x", iconOnly: true, kind: "ghost", tabindex: -1 });
    const row = rowOf("column", column, remove);
    row.addEventListener("click", ({ target }) => {
      if (remove.contains(target)) this.#set(column.name, null);
      else if (this.#mapping.canJoin(this.#picked, column.name)) this.#set(column.name, this.#picked);
    });
    return row;
  }

  #draw() {
    this.#width = this.root.clientWidth;
    if (!this.#width) return;
    const [fields, columns] = this.#shown();
    this.#fieldRows = new Map(fields.map((field) => [field.name, this.#fieldRow(field)]));
    this.#columnRows = new Map(columns.map((column) => [column.name, this.#columnRow(column)]));
    this.root.dataset.note = fields.length || columns.length ? "" : gettext("Nothing matches.");
    this.#graph.setRows([...this.#fieldRows], [...this.#columnRows], this.#width);
    this.#drawLines();
    this.pick(this.#picked);
  }

  #drawLines() {
    const { lines } = this.#mapping;
    const mapped = new Set(lines.values());
    this.#graph.setLines(lines, (field, column) => !this.#mapping.canJoin(field, column));
    for (const [name, row] of this.#fieldRows) row.classList.toggle("mapped", mapped.has(name));
    for (const [name, row] of this.#columnRows) row.classList.toggle("mapped", lines.has(name));
  }
}
