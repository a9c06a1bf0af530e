// What keeps jobs from flooding a database.

import { element } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";

const USUAL_CAP = 20;

export function limitFields(source) {
  const cap = field({
    label: gettext("Connection cap"),
    name: "max_connections",
    type: "number",
    value: source?.max_connections ?? USUAL_CAP,
    min: 1,
    hint: gettext("For all jobs together. Further nodes wait."),
  });
  const rate = field({
    label: gettext("Rate limit"),
    name: "max_rows_per_second",
    type: "number",
    value: source?.max_rows_per_second,
    min: 1,
    placeholder: gettext("No limit"),
    hint: gettext("Rows a second, for all jobs together."),
  });
  const root = element("div", { class: "pair" }, cap, rate);
  const showFor = (kind) => (rate.hidden = rate.control.disabled = kind.holds_files);
  return { root, showFor, unusual: cap.control.valueAsNumber !== USUAL_CAP || rate.control.value !== "", read: () => readForm(root) };
}
