// The schedule form's own controls. Each is an element with a `read()`.

import { button, element } from "../ui/dom.js";

const MAX_TIMES = 10;

export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** Problems at the place `name` are shown under `content`. */
function group(label, name, content, hint) {
  content.dataset.place = name;
  const help = hint && element("div", { class: "form-hint" }, hint);
  return element("fieldset", { class: "field" }, element("legend", { class: "form-label" }, label), content, help);
}

/** Buttons that stay pressed: any number of them, or one if `type` is "radio". */
export function chips({ label, name, options, chosen, type = "checkbox", hint }) {
  const inputs = options.map(({ value }) => element("input", { type, name: type === "radio" && name, checked: chosen.includes(value) }));
  const labels = options.map((option, index) => element("label", { class: "chip" }, inputs[index], element("span", {}, option.label)));
  const read = () => options.filter((_, index) => inputs[index].checked).map(({ value }) => value);
  return Object.assign(group(label, name, element("div", { class: "chips" }, labels), hint), { read });
}

/** Times of day, which can be added and removed. */
export function timeList(times) {
  const add = button(gettext("Add a time"), { icon: "plus", kind: "ghost", onclick: () => append(anHourLater()).focus() });
  const list = element("div", { class: "time-list" }, add);
  const read = () => [...list.querySelectorAll("input")].map(({ value }) => value);

  function anHourLater() {
    const [hour, minute] = (read().at(-1) || "00:00").split(":");
    return `${String((Number(hour) + 1) % 24).padStart(2, "0")}:${minute}`;
  }

  function changed() {
    add.hidden = read().length >= MAX_TIMES;
    list.classList.toggle("is-single", read().length === 1);
    list.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function append(value) {
    const input = element("input", { type: "time", class: "form-control", value, "aria-label": gettext("Time of day") });
    const onclick = () => {
      entry.remove();
      changed();
      add.focus();
    };
    const entry = element("span", {}, input, button(gettext("Remove this time"), { icon: "x", iconOnly: true, small: true, kind: "ghost", onclick }));
    add.before(entry);
    changed();
    return input;
  }

  for (const time of times) append(time);
  return Object.assign(group(gettext("At these times"), "at", list), { read });
}
