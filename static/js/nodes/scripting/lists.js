// Rows of texts that may hold parameters: a script's start parameters, and a program's arguments.

import { iconButton } from "../../graph/controls.js";
import { button, element } from "../../ui/dom.js";
import { withParameters } from "../parameter_widgets.js";

/** A box that keeps line breaks, and gives its text back untouched until it is edited. */
function textBox(label, value, readOnly, placeholder = label) {
  const box = element("textarea", { class: "form-control mono", rows: 1, spellcheck: "false", "aria-label": label, placeholder, value, disabled: readOnly });
  const shown = box.value;
  return Object.assign(box, { read: () => (box.value === shown ? value : box.value) });
}

/** `boxesOf(entry)` makes a row's boxes, of which the last takes parameters. */
function rowList({ entries, blank, boxesOf, addLabel, place, inputs, readOnly, changed }) {
  const list = element("div", { oninput: changed });
  const rows = new Set();

  function add(entry) {
    const boxes = boxesOf(entry);
    const remove = iconButton("trash", gettext("Remove"), () => {
      line.remove();
      rows.delete(boxes);
      changed();
    });
    const cells = [...boxes.slice(0, -1), withParameters(boxes.at(-1), inputs)];
    const line = element("div", { class: "script-row" }, cells.map((cell) => element("div", {}, cell)), !readOnly && remove);
    rows.add(boxes);
    list.append(line);
    return boxes[0];
  }

  entries.forEach(add);
  const adder = button(addLabel, { icon: "plus", small: true, onclick: () => add(blank).focus() });
  return { root: element("div", { "data-place": place }, list, !readOnly && adder), rows };
}

export function startParameters({ params, ...form }) {
  const { root, rows } = rowList({
    ...form,
    entries: Object.entries(params),
    blank: ["", ""],
    boxesOf: ([name, value]) => [textBox(gettext("Name"), name, form.readOnly), textBox(gettext("Value"), value, form.readOnly)],
    addLabel: gettext("Add a start parameter"),
    place: "params",
  });

  function read() {
    const filled = [...rows].filter((boxes) => boxes.some((box) => box.value));
    for (const [name, value] of filled) value.dataset.place = `params.${name.value.trim()}`;
    const params = Object.fromEntries(filled.map(([name, value]) => [name.value.trim(), value.read()]));
    repeated.hidden = Object.keys(params).length === filled.length;
    return params;
  }

  const repeated = element("div", { class: "text-danger small mb-2", role: "alert", hidden: true }, gettext("A name is used twice. Only its last value is kept."));
  root.firstChild.after(repeated);
  return { root, read };
}

export function argumentList({ given, label, placeholder, ...form }) {
  const { root, rows } = rowList({
    ...form,
    entries: given,
    blank: "",
    boxesOf: (text) => [textBox(label, text, form.readOnly, placeholder)],
    addLabel: gettext("Add an argument"),
  });

  function read() {
    return [...rows].map(([box], index) => {
      box.dataset.place = `${form.place}.${index}`;
      return box.read();
    });
  }

  return { root, read };
}
