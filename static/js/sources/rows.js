// A list that the user adds lines to, each with the same few controls.

import { button, element } from "../ui/dom.js";

function controlFor({ label, options, placeholder }, value, disabled) {
  const shared = { "aria-label": label, disabled };
  if (!options) return element("input", { class: "form-control mono", autocomplete: "off", spellcheck: "false", placeholder: placeholder ?? label, value, ...shared });
  // A saved choice stays visible even when it is no longer offered.
  const unlisted = value && !options.some((one) => one.value === value) ? [{ value, label: value }] : [];
  const choices = [...options, ...unlisted].map((one) => element("option", { value: one.value }, one.label));
  return element("select", { class: "form-select", value, ...shared }, choices);
}

export function plainOptions(values) {
  return values.map((value) => ({ value, label: value }));
}

/** `columns` are {key, label, options, placeholder}. `placeOf(row, index, key)` names a control for `showProblems`. */
export function rowList({ columns, rows = [], addLabel, place, placeOf, readOnly, changed }) {
  const heads = element("div", { class: "api-row api-heads", "aria-hidden": true }, columns.map(({ label }) => element("div", {}, label)));
  const list = element("div", { class: "api-lines", oninput: changed });

  function add(row) {
    const controls = columns.map((column) => controlFor(column, row[column.key], readOnly));
    function remove() {
      line.remove();
      changed?.();
    }
    const remover = button(gettext("Remove"), { icon: "trash", kind: "ghost", iconOnly: true, disabled: readOnly, onclick: remove });
    const line = Object.assign(element("div", { class: "api-row" }, controls.map((control) => element("div", {}, control)), remover), { controls });
    list.append(line);
    return controls[0];
  }

  function read() {
    const filled = [...list.children].filter(({ controls }) => controls.some((one) => one.matches("input") && one.value));
    return filled.map(({ controls }, index) => {
      const row = Object.fromEntries(columns.map(({ key }, column) => [key, controls[column].value]));
      columns.forEach(({ key }, column) => (controls[column].dataset.place = `${place}.${placeOf(row, index, key)}`));
      return row;
    });
  }

  rows.forEach(add);
  const adder = !readOnly && button(addLabel, { icon: "plus", small: true, onclick: () => add({}).focus() });
  return { root: element("div", { class: "api-rows", "data-place": place }, heads, list, adder), read, add };
}
