// The designer's columns, and the primary key among them.

import { button, element } from "../ui/dom.js";
import { openMenu } from "../ui/menus.js";
import { typeField } from "./type_field.js";

const HEADS = [gettext("Name"), gettext("Type"), pgettext("primary key", "Key"), gettext("Required"), gettext("Display name"), gettext("Comment")];

function textInput(label, value, extraClass = "") {
  // An input holds no line breaks, so a value that was not edited is given back as it came.
  const input = element("input", { class: `form-control ${extraClass}`, "aria-label": label, autocomplete: "off", value: value.replace(/[\r\n]+/g, " ") });
  const shown = input.value;
  return Object.assign(input, { read: () => (input.value === shown ? value : input.value.trim()) });
}

function checkbox(label, checked, onchange) {
  return element("input", { type: "checkbox", class: "form-check-input", "aria-label": label, checked, onchange });
}

let rowCount = 0;

class ColumnRow {
  id = String((rowCount += 1));
  dropped = false;

  /** `was` is the name of a column that the table already has. */
  constructor(column, was, types, onKey) {
    const { name = "", type = "text", nullable = true, display_name: displayName = "", comment = "" } = column;
    this.was = was;
    this.controls = {
      name: textInput(gettext("Column name"), name, "mono"),
      type: typeField(types, type),
      nullable: checkbox(gettext("Required"), !nullable, () => (this.required = this.controls.nullable.checked)),
      display_name: textInput(gettext("Column's display name"), displayName),
      comment: textInput(gettext("Column's comment"), comment),
    };
    this.required = !nullable;
    this.key = checkbox(pgettext("primary key", "Key"), false, () => onKey(this));
    const [nameInput, typeInput, ...rest] = Object.values(this.controls);
    this.node = element("div", { class: "column-row", role: "group", "aria-label": gettext("Column") }, nameInput, typeInput, this.key, rest);
  }

  get name() {
    return this.controls.name.read();
  }

  /** A row that was added and left empty is no column. */
  get counts() {
    const { display_name: displayName, comment } = this.controls;
    return this.was ? !this.dropped : Boolean(this.name || displayName.value || comment.value || this.key.checked);
  }

  show(inKey) {
    this.node.classList.toggle("dropped", this.dropped);
    for (const control of this.node.querySelectorAll("input, select")) control.disabled = this.dropped;
    this.key.checked = inKey;
    Object.assign(this.controls.nullable, { checked: inKey || this.required, disabled: inKey || this.dropped });
  }

  read() {
    const { type, display_name: displayName, comment } = this.controls;
    const column = { name: this.name, type: type.read(), nullable: !this.required, display_name: displayName.read(), comment: comment.read() };
    return this.was ? { ...column, was: this.was } : column;
  }
}

export class ColumnEditor {
  #rows = [];
  #key = [];
  #list = element("div", { onkeydown: (event) => this.#nextOnEnter(event), oninput: () => this.#showKeyNames(), onchange: () => this.#changed() });
  #keyNames = element("div", { class: "form-hint" });
  #types;
  #changed;

  /** `stored` says that the columns exist in the warehouse. `changed` hears of any name that may have. */
  constructor({ columns, primary_key: key }, { types, stored, changed }) {
    this.#types = types;
    this.#changed = changed;
    for (const column of columns) this.#add(column, stored ? column.name : null);
    this.#key = key.map((name) => this.#rows.find((row) => row.name === name));
    this.#show();
    const add = button(gettext("Add a column"), { icon: "plus", small: true, onclick: () => this.#addAndFocus() });
    this.node = element(
      "section",
      {},
      element("h3", {}, gettext("Columns")),
      element("div", { class: "column-row column-heads", "aria-hidden": true }, HEADS.map((head) => element("span", {}, head))),
      this.#list,
      element("div", { "data-place": "primary_key" }),
      element("div", { "data-place": "columns" }),
      element("div", { class: "designer-foot" }, add, this.#keyNames),
    );
  }

  /** The columns that will be saved, each with an `id` that outlasts a new `name`. */
  get columns() {
    return this.#rows.filter((row) => row.counts);
  }

  get dropped() {
    return this.#rows.filter((row) => row.dropped).map((row) => row.was);
  }

  read() {
    // The server knows a column by its position among those sent.
    for (const control of this.#list.querySelectorAll("[data-place]")) delete control.dataset.place;
    this.columns.forEach(({ controls }, position) => {
      for (const [key, control] of Object.entries(controls)) control.dataset.place = `columns.${position}.${key}`;
    });
    return { columns: this.columns.map((row) => row.read()), primary_key: this.#liveKey().map((row) => row.name) };
  }

  #add(column, was) {
    const row = new ColumnRow(column, was, this.#types, (toggled) => this.#toggleKey(toggled));
    row.node.append(was ? this.#dropButton(row) : this.#menuButton(row));
    this.#rows.push(row);
    this.#list.append(row.node);
    return row;
  }

  #addAndFocus() {
    this.#add({}, null).controls.name.focus();
  }

  #dropButton(row) {
    const onclick = () => {
      row.dropped = !row.dropped;
      const next = this.#dropButton(row);
      node.replaceWith(next);
      next.focus();
      this.#show();
      this.#changed();
    };
    const [label, icon] = row.dropped ? [gettext("Keep the column"), "arrow-back-up"] : [gettext("Drop the column"), "trash"];
    const node = button(label, { icon, iconOnly: true, kind: "ghost", onclick });
    return node;
  }

  #menuButton(row) {
    const open = () => {
      // PostgreSQL cannot reorder the columns that a table has.
      const movable = (step) => this.#rows[this.#rows.indexOf(row) + step]?.was === null;
      openMenu(node, [
        { label: gettext("Move up"), icon: "arrow-up", disabled: !movable(-1), action: () => this.#move(row, -1) },
        { label: gettext("Move down"), icon: "arrow-down", disabled: !movable(1), action: () => this.#move(row, 1) },
        "-",
        { label: gettext("Remove"), icon: "trash", danger: true, action: () => this.#remove(row) },
      ]);
    };
    const node = button(gettext("Move or remove"), { icon: "dots-vertical", iconOnly: true, kind: "ghost", onclick: open });
    return node;
  }

  #move(row, step) {
    const from = this.#rows.indexOf(row);
    const other = this.#rows[from + step];
    [this.#rows[from], this.#rows[from + step]] = [other, row];
    row.node[step < 0 ? "after" : "before"](other.node);
  }

  #remove(row) {
    this.#rows = this.#rows.filter((one) => one !== row);
    this.#key = this.#key.filter((one) => one !== row);
    row.node.remove();
    this.#showKeyNames();
    this.#changed();
  }

  #toggleKey(row) {
    this.#key = row.key.checked ? [...this.#key, row] : this.#key.filter((one) => one !== row);
    this.#show();
  }

  #liveKey() {
    return this.#key.filter((row) => !row.dropped);
  }

  #show() {
    for (const row of this.#rows) row.show(this.#key.includes(row));
    this.#showKeyNames();
  }

  #showKeyNames() {
    const columns = this.#liveKey().map((row) => row.name).join(", ");
    this.#keyNames.textContent = columns
      ? interpolate(gettext("Primary key: %(columns)s"), { columns }, true)
      : gettext("No primary key. An import needs one only to upsert.");
  }

  /** Enter goes on to the next column, instead of saving a table that is half written. */
  #nextOnEnter(event) {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
    event.preventDefault();
    const position = this.#rows.findIndex((row) => row.node.contains(event.target));
    const next = this.#rows.slice(position + 1).find((row) => !row.dropped);
    if (next) next.controls.name.focus();
    else this.#addAndFocus();
  }
}
