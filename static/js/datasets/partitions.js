// A dataset's partitions, as its store has them now.

import { Loader } from "../sources/loading.js";
import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element, emptyState } from "../ui/dom.js";
import { formatBytes, formatNumber, formatTime } from "../ui/format.js";
import { renderTable } from "../ui/grid.js";
import { pageTurners } from "../ui/paging.js";
import { toast } from "../ui/toasts.js";

const PAGE_SIZE = 31;

export const orDash = (value, format) => (value == null ? "—" : format(value));

export function noRowsYet(dataset, iconName, title) {
  const text = dataset.real_time ? gettext("Give a job a Kafka stream that names this dataset, and put it online.") : gettext("Run a job whose output node names this dataset.");
  return emptyState({ icon: iconName, title, text });
}

/** `preview(day)` shows a day's rows, and `dropped()` hears of a dropped one. */
export function partitionsPanel(panel, dataset, { mayWrite, preview, dropped }) {
  const loader = new Loader(panel);
  const [, ...levels] = dataset.partition_by;
  const load = (page = 1) => loader.load(`datasets/${dataset.id}/partitions/`, { page, page_size: PAGE_SIZE }, { show: (reply) => show(reply, page) });

  async function drop({ day, rows }) {
    // The store drops a day as a whole, so one line's count would understate it.
    const counted = rows == null ? gettext("All of its rows are deleted for good.") : gettext("Rows that are deleted for good: %(rows)s.");
    const text = levels.length ? gettext("All rows of that day are deleted for good, whatever their %(levels)s.") : counted;
    const loss = interpolate(text, { rows: formatNumber(rows), levels: levels.join(", ") }, true);
    const confirmed = await openDialog({
      title: day ? interpolate(gettext("Drop partition %(day)s?"), { day }, true) : gettext("Empty the dataset?"),
      size: "sm",
      body: element("p", {}, loss),
      submitLabel: gettext("Drop"),
      danger: true,
      submit: () => api.post(`datasets/${dataset.id}/drop-partitions/`, { days: [day] }),
    });
    if (!confirmed) return;
    toast(gettext("The partition is dropped."));
    dropped();
  }

  function actions(partition) {
    const { day } = partition;
    const tool = (label, icon, onclick) => button(interpolate(label, { day }, true), { icon, iconOnly: true, small: true, kind: "ghost", onclick });
    return [
      day && tool(gettext("Preview partition %(day)s"), "eye", () => preview(day)),
      mayWrite && tool(day ? gettext("Drop partition %(day)s") : gettext("Empty the dataset"), "trash", () => drop(partition)),
    ];
  }

  function cells(partition, position, all) {
    const { day, values, rows, size, updated_at: updatedAt } = partition;
    const opensDay = position === 0 || all[position - 1].day !== day;
    const level = (_, depth) => (depth in values ? (values[depth] ?? element("span", { class: "text-secondary" }, "NULL")) : "");
    const date = day ? element("span", { class: opensDay ? "mono" : "visually-hidden" }, day) : gettext("All rows");
    const tools = opensDay && actions(partition);
    // At the end of a line, they would seem to act on that line's further levels alone.
    return [
      levels.length ? element("span", { class: "dataset-day" }, date, tools) : date,
      ...levels.map(level),
      orDash(rows, formatNumber),
      orDash(size, formatBytes),
      orDash(updatedAt, formatTime),
      !levels.length && tools,
    ];
  }

  function show(reply, page) {
    if (!reply.count) return noRowsYet(dataset, "calendar", gettext("No partitions yet"));
    const heads = [dataset.partition_by[0] ?? gettext("Partition"), ...levels, gettext("Rows"), pgettext("on disk", "Size"), gettext("Written at"), ""];
    const table = renderTable(heads, reply.results.map(cells), "table card-table dataset-partitions");
    return element("div", {}, table, pageTurners(reply, (step) => load(page + step)));
  }

  load();
}
