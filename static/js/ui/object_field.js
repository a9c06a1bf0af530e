// A field that names one of the space's objects, or none, with a button that makes a new one.

import { api } from "./api.js";
import { button, element } from "./dom.js";
import { field } from "./forms.js";
import { picker } from "./pickers.js";

/** `path` lists the objects. `create()` resolves to a new one, or to null. */
export async function objectField({ path, detail, offered = () => true, create, createLabel, createIcon, name, label, hint, placeholder, value, readOnly, changed }) {
  const optionOf = (one) => ({ value: one.name, label: one.name, detail: detail(one) });
  let objects = (await api.all(path)).filter(offered);
  const root = field({ label, name, hint, type: "select", "data-clearable": true });
  const select = root.control;
  const row = element("div", { class: "object-field" });
  select.replaceWith(row);
  row.append(element("div", {}, select));
  const choice = picker(select, { options: objects.map(optionOf), value: value ?? "", placeholder, onChange: () => changed?.() });
  choice.setDisabled(Boolean(readOnly));
  const chosen = () => objects.find((one) => one.name === choice.value);

  function take(objectName) {
    choice.value = objectName;
    choice.setOptions(objects.map(optionOf));
    select.dispatchEvent(new Event("input"));
    changed?.();
  }

  async function add() {
    const made = await create();
    if (!made) return;
    objects.push(made);
    take(made.name);
  }

  /** With `gone`, the chosen object is no longer offered. */
  function clear({ gone }) {
    if (gone) objects = objects.filter((one) => one !== chosen());
    take("");
  }

  if (!readOnly) row.append(button(createLabel, { icon: createIcon, iconOnly: true, onclick: add }));
  return { element: root, read: () => choice.value || null, chosen, clear, destroy: choice.destroy };
}
