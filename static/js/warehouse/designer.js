// The form that defines a table.

import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { ColumnEditor } from "./column_editor.js";
import { IndexEditor } from "./index_editor.js";
import { partitionEditor } from "./partition_editor.js";

const MASTER_DATA = "mdm";

export function layerOption({ name, title }) {
  return { value: name, label: `${name} · ${title}` };
}

/** `table` is a stored table, which has an id, or the start of a new one. Gives {node, read, dropped, setLayer}. */
export function designer(table, { layers, types }) {
  const [layerName, tableName] = table.name.split(".");
  const layer = field({
    label: gettext("Layer"),
    type: "select",
    value: layerName,
    options: layers.map(layerOption),
    onchange: offerVersion,
  });
  const name = field({ label: gettext("Table name"), name: "name", value: tableName, class: "form-control mono", required: true, autofocus: true });
  const displayName = field({ label: gettext("Display name"), name: "display_name", value: table.display_name });
  const version = field({ label: gettext("Model version"), name: "model_version", value: table.model_version || "1" });
  const comment = field({ label: gettext("Comment"), name: "comment", type: "textarea", rows: 1, value: table.comment });
  const columns = new ColumnEditor(table, { types, stored: "id" in table, changed: followColumns });
  const indexes = new IndexEditor(table.indexes ?? [], columns);
  const partitions = partitionEditor(table, columns);

  function followColumns() {
    indexes.refresh();
    partitions.refresh();
  }

  function offerVersion() {
    version.hidden = layer.control.value !== MASTER_DATA;
  }

  offerVersion();
  return {
    node: element("div", { class: "designer" }, element("div", { class: "designer-head" }, layer, name, displayName, version), comment, columns.node, indexes.node, partitions.node),
    dropped: () => columns.dropped,
    setLayer(chosen) {
      layer.control.value = chosen;
      offerVersion();
    },
    read: () => ({
      name: `${layer.control.value}.${name.control.value.trim()}`,
      display_name: displayName.control.value,
      comment: comment.control.value,
      model_version: version.hidden ? "" : version.control.value,
      ...columns.read(),
      indexes: indexes.read(),
      ...partitions.read(),
    }),
  };
}
