// A row of mapping attributes for each field of an index that has some.

import { button, element } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

const TYPES = ["text", "keyword", "long", "integer", "double", "float", "boolean", "date", "date_nanos", "binary", "ip", "geo_point", "object", "nested"];

/** Undefined unless the text is a JSON object. */
function objectIn(text) {
  try {
    const value = JSON.parse(text.trim() || "{}");
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}

function attributeRow(name, stored, { readOnly, changed, retyped, remove }) {
  const unread = typeof stored === "string" && !objectIn(stored);
  const { type = "", analyzer, ...rest } = typeof stored === "string" ? (objectIn(stored) ?? {}) : stored;
  if (analyzer === null) rest.analyzer = null;
  const types = [{ value: "", label: gettext("As it is") }, ...[...new Set([...TYPES, type])].filter(Boolean).map((one) => ({ value: one, label: one }))];
  const common = { disabled: readOnly, spellcheck: "false", oninput: () => changed(read()) };
  const controls = {
    type: field({ label: gettext("Type"), type: "select", options: types, value: type, onchange: retyped, ...common }),
    analyzer: field({ label: gettext("Analyzer"), value: analyzer, placeholder: gettext("Optional"), ...common }),
    rest: field({
      label: gettext("Other attributes, as JSON"),
      name: `options.attributes.${name}`,
      class: "form-control mono",
      value: unread ? stored : Object.keys(rest).length ? JSON.stringify(rest) : "",
      placeholder: '{"index": false}',
      ...common,
    }),
  };

  function read() {
    const others = objectIn(controls.rest.control.value);
    // Text that is not JSON goes to the server as it is, which says so beside it.
    if (!others) return controls.rest.control.value;
    const chosen = ["type", "analyzer"].map((key) => [key, controls[key].control.value.trim()]).filter(([, value]) => value);
    return { ...others, ...Object.fromEntries(chosen) };
  }

  const removal = !readOnly && button(gettext("Remove"), { icon: "x", iconOnly: true, onclick: remove });
  return element("div", { class: "index-attributes", role: "group", "aria-label": name }, element("strong", { class: "mono" }, name), Object.values(controls), removal);
}

/** `edited(attributes)` gets them all, by field. `offer(options)` lists the fields that are mapped. */
export function attributeList(stored, { readOnly, reload, edited }) {
  const all = new Map(Object.entries(stored));
  const rows = element("div");
  const adder = field({
    label: gettext("Field attributes"),
    name: "options.attributes",
    type: "select",
    disabled: readOnly,
    hint: gettext("A field's type, analyzer or other mapping attributes."),
    onchange({ target }) {
      const name = target.value;
      set(name, {});
      show(name).querySelector("select").focus();
      offer(mapped);
    },
  });
  let mapped = [];

  function set(name, attributes) {
    if (attributes === undefined) all.delete(name);
    else all.set(name, attributes);
    edited(Object.fromEntries(all));
  }

  function show(name) {
    const row = attributeRow(name, all.get(name), {
      readOnly,
      changed: (attributes) => set(name, attributes),
      retyped: () => reload(),
      remove() {
        set(name, undefined);
        row.remove();
        reload();
      },
    });
    return rows.appendChild(row);
  }

  function offer(options) {
    mapped = options;
    const free = mapped.filter(({ value }) => !all.has(value));
    const prompt = element("option", { value: "" }, gettext("Add for a field…"));
    adder.control.replaceChildren(prompt, ...free.map(({ value, detail }) => element("option", { value }, detail ? `${value}  ·  ${detail}` : value)));
  }

  for (const name of all.keys()) show(name);
  offer([]);
  return { root: element("div", {}, element("div", { class: "index-row" }, adder), rows), offer };
}
