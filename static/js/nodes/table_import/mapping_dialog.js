// The mapping as a list of choices, which needs no pointer.

import { openDialog } from "../../ui/dialogs.js";
import { element } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

function option({ name, type }) {
  return element("option", { value: name }, type ? `${name}  ·  ${type}` : name);
}

function group(label, fields) {
  return fields.length > 0 && element("optgroup", { label }, fields.map(option));
}

function fieldChoice(mapping, column, unmapped) {
  const current = mapping.lines.get(column.name);
  const none = element("option", { value: "" }, gettext("Not mapped"));
  const select = element(
    "select",
    { class: "form-select", "aria-label": column.name, value: current ?? "" },
    none,
    current !== undefined && option(mapping.fields.get(current) ?? { name: current }),
  );
  // Filled on first use: 300 columns with 300 fields each would be 90,000 options.
  const fill = () => {
    const fitting = [...mapping.fields.values()].filter(({ name }) => name !== current && mapping.canJoin(name, column.name));
    const groups = [
      group(gettext("Unmapped fields"), fitting.filter((one) => unmapped.has(one))),
      group(gettext("Mapped fields"), fitting.filter((one) => !unmapped.has(one))),
    ];
    select.append(...groups.filter(Boolean));
  };
  select.addEventListener("focus", fill, { once: true });
  return select;
}

/** Changes `mapping` and resolves to true, or to null if the user left. */
export function editMapping(mapping) {
  const unmapped = new Set(mapping.unmappedFields);
  const choices = [...mapping.columns.values()].map((column) => {
    const select = fieldChoice(mapping, column, unmapped);
    const heading = element("th", { scope: "row", title: column.comment }, column.name, element("small", {}, column.type));
    const sound = mapping.canJoin(mapping.lines.get(column.name), column.name);
    return { column, select, sound, row: element("tr", {}, heading, element("td", {}, select)) };
  });
  const narrow = (wanted) => choices.forEach(({ row, sound }) => (row.hidden = wanted && sound));
  const someUnmapped = choices.some(({ sound }) => !sound);
  narrow(someUnmapped);

  const onlyUnmapped = field({
    label: gettext("Show only unmapped columns"),
    type: "checkbox",
    value: someUnmapped,
    disabled: !someUnmapped,
    onchange: ({ target }) => narrow(target.checked),
  });
  const titles = [gettext("Target column"), gettext("Source field")].map((title) => element("th", { scope: "col" }, title));
  const table = element(
    "table",
    { class: "table mapping-choices" },
    element("thead", {}, element("tr", {}, titles)),
    element("tbody", {}, choices.map(({ row }) => row)),
  );
  return openDialog({
    title: gettext("Map fields"),
    body: [element("p", { class: "text-secondary" }, gettext("Each column offers the fields whose type it can hold.")), onlyUnmapped, table],
    size: "lg",
    submitLabel: gettext("Apply"),
    submit: () => choices.forEach(({ column, select }) => mapping.set(column.name, select.value || null)),
    opened: () => choices.find(({ row }) => !row.hidden)?.select.focus(),
  });
}
