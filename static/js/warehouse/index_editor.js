// The designer's indexes. They refer to columns by id, and so follow a column's new name.

import { button, element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { picker } from "../ui/pickers.js";

export class IndexEditor {
  #rows = [];
  #list = element("div");
  #columnEditor;

  constructor(indexes, columnEditor) {
    this.#columnEditor = columnEditor;
    const idOf = (name) => columnEditor.columns.find((column) => column.name === name).id;
    for (const { columns, unique } of indexes) this.#add(columns.map(idOf), unique);
    const add = button(gettext("Add an index"), { icon: "plus", small: true, onclick: () => this.#add([], false).handle.focus() });
    this.node = element("section", {}, element("h3", {}, gettext("Indexes")), this.#list, element("div", { class: "designer-foot" }, add));
  }

  /** Follows the columns. One that is gone leaves its indexes, but returns to them if it is kept after all. */
  refresh() {
    const options = this.#columnEditor.columns.map(({ id, name }) => ({ value: id, label: name }));
    for (const row of this.#rows) {
      row.handle.value = row.ids.filter((id) => options.some(({ value }) => value === id));
      row.handle.setOptions(options);
    }
  }

  read() {
    const names = new Map(this.#columnEditor.columns.map(({ id, name }) => [id, name]));
    for (const { select } of this.#rows) delete select.dataset.place;
    return this.#rows
      .filter(({ handle }) => handle.value.length)
      .map(({ handle, select, unique }, position) => {
        select.dataset.place = `indexes.${position}`;
        return { columns: handle.value.map((id) => names.get(id)), unique: unique.control.checked };
      });
  }

  #add(ids, isUnique) {
    const select = element("select", { class: "form-select", multiple: true, "aria-label": gettext("Columns of the index") });
    const unique = field({ label: gettext("Unique"), type: "checkbox", value: isUnique });
    const remove = () => {
      this.#rows = this.#rows.filter((one) => one !== row);
      row.handle.destroy();
      node.remove();
    };
    const node = element("div", { class: "index-row" }, select, unique, button(gettext("Remove the index"), { icon: "trash", iconOnly: true, kind: "ghost", onclick: remove }));
    this.#list.append(node);
    const row = { ids, select, unique };
    row.handle = picker(select, {
      placeholder: gettext("Choose columns"),
      onChange: (chosen) => (row.ids = [...chosen]),
    });
    this.#rows.push(row);
    this.refresh();
    return row;
  }
}
