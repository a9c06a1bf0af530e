// The designer's partitioning and retention. It refers to its column by id, and so follows a new name.

import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";

/** Gives {node, refresh, read}. */
export function partitionEditor(table, columnEditor) {
  let chosen = columnEditor.columns.find(({ name }) => name === table.partition_by)?.id ?? "";
  const column = field({
    label: gettext("Partition by"),
    name: "partition_by",
    type: "select",
    hint: gettext("A column of type date. An import can then replace one day."),
    onchange({ target }) {
      chosen = target.value;
      refresh();
    },
  });
  const days = field({
    label: gettext("Days to keep"),
    name: "keep_days",
    type: "number",
    min: 0,
    value: table.keep_days || "",
    placeholder: gettext("For ever"),
    hint: gettext("Besides today. Older partitions are dropped."),
    oninput: refresh,
  });
  const monthEnds = field({ label: gettext("Keep each month's last day"), name: "keep_month_ends", type: "checkbox", value: table.keep_month_ends });

  const current = () => columnEditor.columns.find(({ id }) => id === chosen);

  function refresh() {
    // The chosen one stays listed whatever its type becomes, for the server to say what is wrong.
    const offered = columnEditor.columns.filter((one) => one.id === chosen || one.read().type === "date");
    column.control.replaceChildren(
      element("option", { value: "" }, gettext("Not partitioned")),
      ...offered.map(({ id, name }) => element("option", { value: id }, name)),
    );
    column.control.value = current()?.id ?? "";
    days.hidden = days.control.disabled = !current();
    monthEnds.hidden = days.hidden || !(days.control.valueAsNumber > 0);
  }

  refresh();
  return {
    node: element("section", {}, element("h3", {}, gettext("Partitions")), element("div", { class: "designer-partitions" }, column, days, monthEnds)),
    refresh,
    read: () => ({
      partition_by: current()?.name ?? "",
      keep_days: days.hidden ? 0 : days.control.valueAsNumber || 0,
      keep_month_ends: !monthEnds.hidden && monthEnds.control.checked,
    }),
  };
}

/** Whether saving `change` would have partitions dropped that `table` keeps. */
export function shortensRetention(table, change) {
  if (!change.keep_days) return false;
  const sameColumn = change.columns.find(({ name }) => name === change.partition_by).was === table.partition_by;
  return !sameColumn || change.keep_days < (table.keep_days || Infinity) || (table.keep_month_ends && !change.keep_month_ends);
}
