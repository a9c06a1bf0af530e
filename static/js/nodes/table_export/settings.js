// The controls that only an export has. Each edits its key of the config.

import { element } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";
import { offerParameters } from "../table_import/settings.js";

const WHOLE_NUMBERS = ["smallint", "integer", "bigint"];
const EXAMPLES = {
  mongodb: "db.sales.deleteMany({day: ISODate('#{bizdate}')})",
  clickhouse: "ALTER TABLE sales DELETE WHERE day = '#{bizdate}'",
};

export function modeField({ config, edit, readOnly }) {
  const notes = { insert: element("span"), overwrite: element("span") };
  const choices = Object.entries({ insert: gettext("Insert"), overwrite: gettext("Overwrite") }).map(([value, label]) => {
    const checked = config.mode === value;
    const radio = element("input", { type: "radio", class: "form-check-input", name: "mode", value, checked, disabled: readOnly, onchange: () => edit({ mode: value }) });
    return element("label", {}, radio, element("strong", {}, label), notes[value]);
  });
  const group = element("div", { class: "import-modes", role: "radiogroup", "aria-label": gettext("Mode") }, choices);
  return Object.assign(field({ label: gettext("Mode"), name: "mode", control: group }), {
    suit(kind, pairing) {
      const keyless = pairing?.target_key.length === 0 && !kind.creates_targets;
      notes.insert.textContent = kind.modes.insert;
      notes.overwrite.textContent = keyless ? gettext("The target has no primary key, so this inserts too.") : kind.modes.overwrite;
    },
  });
}

export function splitField({ config, edit, readOnly }) {
  const root = field({
    label: gettext("Split column"),
    name: "split_column",
    type: "select",
    disabled: readOnly,
    hint: gettext("Of any type. Streams share the rows by its values."),
    onchange: ({ target }) => edit({ split_column: target.value }),
  });
  let table;

  function wholeKey() {
    const [key, ...more] = table.primary_key;
    const type = table.columns.find(({ name }) => name === key)?.type;
    return !more.length && WHOLE_NUMBERS.includes(type) ? key : null;
  }

  return Object.assign(root, {
    /** `chosen` is the table as the REST API gives it, if there is one. */
    suit(chosen) {
      table = chosen;
      const labels = new Map([["", table && wholeKey() ? gettext("The primary key") : gettext("None")]]);
      for (const { name, type } of table?.columns ?? []) labels.set(name, `${name}  ·  ${type}`);
      if (!labels.has(config.split_column)) labels.set(config.split_column, config.split_column);
      root.control.replaceChildren(...[...labels].map(([value, label]) => element("option", { value }, label)));
      root.control.value = config.split_column;
    },
    /** What the rows are split by: null if nothing, undefined if not known. */
    key: () => config.split_column || (table && wholeKey()),
  });
}

export function statementFields({ config, edit, readOnly, params }) {
  const statements = (name, label, hint) =>
    field({ label, name, hint, type: "textarea", class: "form-control mono", value: config[name], readonly: readOnly, spellcheck: "false", oninput: ({ target }) => edit({ [name]: target.value }) });
  const before = statements("pre_sql", gettext("Pre-SQL"), gettext("Optional. Runs before the rows. Separate statements with semicolons."));
  const after = statements("post_sql", gettext("Post-SQL"), gettext("Optional. Runs once all rows are written."));
  for (const one of [before, after]) offerParameters(one, { params, readOnly });
  const shell = element("p", { class: "text-secondary" }, gettext("For MongoDB, write deleteMany, updateMany or insertOne as in its shell."));
  return Object.assign(element("div", {}, shell, element("div", { class: "import-numbers" }, before, after)), {
    suit({ kind }) {
      shell.hidden = kind !== "mongodb";
      before.control.placeholder = EXAMPLES[kind] ?? "DELETE FROM sales WHERE day = '#{bizdate}'";
    },
  });
}
