// The mapping from the table's columns to the target's fields, and fields to add to the target.

import { Loader } from "../../sources/loading.js";
import { openDialog } from "../../ui/dialogs.js";
import { button, element } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";
import { may } from "../../ui/page.js";
import { Mapping } from "../table_import/mapping.js";
import { mappingPanel, storedMapping } from "../table_import/mapping_panel.js";

/** Resolves to [new field, column], or to null. */
function askForField(mapping) {
  const name = field({ label: gettext("Name of the new field"), name: "name", required: true, maxlength: 300, pattern: ".*\\S.*", spellcheck: "false" });
  const options = [...mapping.fields.values()].map((one) => ({ value: one.name, label: `${one.name}  ·  ${one.type}` }));
  const column = field({ label: gettext("Filled from"), type: "select", options, value: mapping.unmappedFields[0]?.name ?? options[0].value });
  return openDialog({
    title: gettext("Add a custom field"),
    body: [name, column],
    submitLabel: gettext("Add"),
    submit: () => [name.control.value.trim(), column.control.value],
  });
}

/** A document's fields have no order of their own. In that of their columns, no lines cross. */
function untangle({ fields, columns, by_name: byName }, stored) {
  const places = new Map(fields.map(({ name }, index) => [name, index]));
  const place = ({ name, key }) => places.get((stored ?? byName)[name]) ?? (key ? -1 : fields.length);
  columns.sort((one, other) => place(one) - place(other));
}

function asJson(entries) {
  return entries.length ? JSON.stringify(Object.fromEntries(entries)) : undefined;
}

/** `paired(pairing)` is told what is known of the target: nothing while it is being read. */
export function mappingArea({ config, edit, readOnly }, { kind, paired }) {
  const root = element("div");
  const loader = new Loader(root);
  // Mappings by table and target, so that a slip in a picker does not cost the lines drawn by hand.
  const drawn = new Map();
  let pair = JSON.stringify([config.table, config.target]);
  let mapping, panel;

  async function addField() {
    const added = await askForField(mapping);
    if (!added) return;
    mapping.set(...added);
    edit({ mapping: mapping.stored });
    load();
  }

  function show(pairing) {
    const { table, target } = config;
    for (const column of pairing.columns) column.comment ||= column.custom ? gettext("new field") : "";
    if (kind().custom_fields) untangle(pairing, config.mapping);
    mapping = new Mapping(pairing, config.mapping);
    if (pair !== JSON.stringify([table, target])) {
      drawn.set(pair, config.mapping);
      pair = JSON.stringify([table, target]);
      edit({ mapping: drawn.get(pair) ?? (mapping.broken.length ? null : config.mapping) });
      mapping = new Mapping(pairing, config.mapping);
    }
    const actions = kind().custom_fields && !readOnly && button(gettext("Add a custom field"), { icon: "plus", small: true, onclick: addField });
    panel = mappingPanel(mapping, { table, target, readOnly, actions, edited: () => edit({ mapping: mapping.stored }) });
    paired(pairing);
    return panel.root;
  }

  function clear() {
    loader.cancel();
    panel?.destroy();
    mapping = panel = null;
  }

  function load() {
    const { table, source, target } = config;
    clear();
    paired(undefined);
    if (!(table && source && target)) {
      root.replaceChildren(element("p", { class: "mapping-waiting" }, gettext("Choose a source table and a target, and their fields appear here.")));
    } else if (may("operate")) {
      // A field of its column's name is offered anyway.
      const lines = drawn.get(JSON.stringify([table, target])) ?? {};
      const renamed = Object.entries({ ...lines, ...config.mapping }).filter(([name, column]) => kind().custom_fields && name !== column);
      const query = { table, source, target, custom: asJson(renamed), options: asJson(Object.entries(config.options)) };
      loader.load("table-export/pairing/", query, { show, failed: () => storedMapping(config.mapping) });
    } else {
      root.replaceChildren(storedMapping(config.mapping));
    }
  }

  function state() {
    if (!mapping) return { fields: [], columns: [], mapping: config.mapping ?? {} };
    return { fields: [...mapping.fields.values()], columns: [...mapping.columns.values()], mapping: Object.fromEntries(mapping.lines) };
  }

  return { root, load, state, destroy: clear };
}
