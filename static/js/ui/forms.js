// Labelled controls, their values, and the server's objections beside them.

import { ApiError } from "./api.js";
import { element, notice } from "./dom.js";

let fieldCount = 0;

function controlOf(type, value, options, attributes) {
  if (type === "checkbox") {
    return element("input", { type, class: "form-check-input", checked: Boolean(value), ...attributes });
  }
  if (type === "textarea") return element("textarea", { class: "form-control", rows: 3, value, ...attributes });
  if (type === "select") {
    const choices = options.map((option) => element("option", { value: option.value }, option.label));
    return element("select", { class: "form-select", value, ...attributes }, choices);
  }
  return element("input", { type, class: "form-control", autocomplete: "off", value, ...attributes });
}

/** A label, a control and a hint. The control is the result's `control`. */
export function field({ label, name, type = "text", value, hint, options = [], control, ...attributes }) {
  fieldCount += 1;
  const input = control ?? controlOf(type, value, options, { name, ...attributes });
  input.id ||= `field-${fieldCount}`;
  if (control && name && !control.name) control.dataset.place = name;
  const help = hint ? element("div", { class: "form-hint", id: `${input.id}-hint` }, hint) : null;
  if (help) input.setAttribute("aria-describedby", help.id);
  const parts =
    type === "checkbox"
      ? element("label", { class: "form-check" }, input, element("span", { class: "form-check-label" }, label))
      : [element("label", { class: "form-label", for: input.id }, label), input];
  return Object.assign(element("div", { class: "field" }, parts, help), { control: input });
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "number") return control.value === "" ? null : control.valueAsNumber;
  if (control.type === "select-multiple") return [...control.selectedOptions].map(({ value }) => value);
  return control.value;
}

/** The values of the enabled, named controls under `root`. */
export function readForm(root) {
  const controls = [...root.querySelectorAll(":is(input, select, textarea)[name]:enabled")];
  const chosen = controls.filter((control) => control.type !== "radio" || control.checked);
  return Object.fromEntries(chosen.map((control) => [control.name, valueOf(control)]));
}

/** The shown control for a place such as "columns.2.type", else the one for the nearest place around it. */
function controlAt(root, place) {
  for (const steps = place ? place.split(".") : []; steps.length; steps.pop()) {
    const key = CSS.escape(steps.join("."));
    const control = root.querySelector(`[name="${key}"]:not([type=hidden]), [data-place="${key}"]`);
    if (control && !control.closest("[hidden]")) return control;
  }
  return null;
}

function sentence({ line, message }) {
  return line ? interpolate(gettext("Line %(line)s: %(message)s"), { line, message }, true) : message;
}

function markInvalid(control, problem) {
  const note = element("div", { class: "field-problem", role: "alert", "data-problem": true }, sentence(problem));
  // A picker draws itself after the select that it hides.
  (control.tomselect?.wrapper ?? control.closest(".form-check, .input-group") ?? control).after(note);
  control.ariaInvalid = "true";
  control.closest("details")?.setAttribute("open", "");
  const clear = () => {
    note.remove();
    control.ariaInvalid = null;
  };
  control.addEventListener("input", clear, { once: true });
}

/** Puts each problem beside its control and the rest at the top. An empty list clears them. */
export function showProblems(root, problems) {
  for (const shown of root.querySelectorAll("[data-problem]")) shown.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
  const unplaced = [];
  for (const problem of problems) {
    const control = controlAt(root, problem.place);
    if (control) markInvalid(control, problem);
    else unplaced.push(element("div", {}, problem.place && [element("code", {}, problem.place), " "], sentence(problem)));
  }
  if (unplaced.length) {
    const summary = notice("danger", unplaced);
    summary.dataset.problem = "";
    (root.querySelector("[data-problems]") ?? root).prepend(summary);
  }
  root.querySelector("[data-problem]")?.scrollIntoView({ block: "nearest" });
}

/** Sorts problems at places such as "tables.2.name" into a Map of 2 to those at "name", and the rest. */
export function problemsByPosition(problems, list) {
  const placed = new Map();
  const rest = [];
  for (const problem of problems) {
    const [head, position, ...steps] = problem.place?.split(".") ?? [];
    if (head !== list || position === undefined) rest.push(problem);
    else placed.set(Number(position), [...(placed.get(Number(position)) ?? []), { ...problem, place: steps.join(".") }]);
  }
  return { placed, rest };
}

/** Shows a refusal in a form. Any other error is a bug, and is thrown again. */
export function showError(root, error) {
  if (!(error instanceof ApiError)) throw error;
  showProblems(root, error.problems.length ? error.problems : [{ message: error.detail }]);
  root.querySelector("input[aria-invalid], textarea[aria-invalid]")?.focus();
}
