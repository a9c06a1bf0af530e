// A field that names one of the space's objects, or none, with a button that makes a new one.

import { api } from "./api.js";
import { button, element } from "./dom.js";
import { field } from "./forms.js";
import { picker } from "./pickers.js";

/** `path` lists the objects. `create()` resolves to a new one, or to null. */
export async function objectField({ path, detail, offered = () => true, create, createLabel, createIcon, name, label, hint, placeholder, value, readOnly, changed }) {
  const optionOf = (one) => ({ value: one.name, label: one.name, detail: detail(one) });
  const options = (await api.all(path)).filter(offered).map(optionOf);
  const root = field({ label, name, hint, type: "select", "data-clearable": true });
  const select = root.control;
  const row = element("div", { class: "object-field" });
  select.replaceWith(row);
  row.append(element("div", {}, select));
  const choice = picker(select, { options, value: value ?? "", placeholder, onChange: () => changed?.() });
  choice.setDisabled(Boolean(readOnly));

  async function add() {
    const made = await create();
    if (!made) return;
    options.push(optionOf(made));
    choice.setOptions(options);
    choice.value = made.name;
    select.dispatchEvent(new Event("input"));
    changed?.();
  }

  if (!readOnly) row.append(button(createLabel, { icon: createIcon, iconOnly: true, onclick: add }));
  return { element: root, read: () => choice.value || null, destroy: choice.destroy };
}
