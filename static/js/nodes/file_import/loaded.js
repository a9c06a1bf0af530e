// The files that a node has loaded, and changing that record.

import { Loader } from "../../sources/loading.js";
import { api } from "../../ui/api.js";
import { openDialog } from "../../ui/dialogs.js";
import { button, debounce, element } from "../../ui/dom.js";
import { formatNumber, formatTime } from "../../ui/format.js";
import { renderTable } from "../../ui/grid.js";
import { mayOn } from "../../ui/page.js";

const pathOf = (job) => `jobs/${job.id}/loaded-files/`;

/** `matching` is the query by which the files were listed. */
export function markLoaded({ job }, { node, target, folder, pattern, params }) {
  return openDialog({
    title: gettext("Mark all as loaded"),
    body: element("p", {}, gettext("Runs will pass over the files that match now, without loading their rows. Files that arrive later are loaded.")),
    size: "sm",
    submitLabel: gettext("Mark as loaded"),
    submit: () => api.post(`${pathOf(job)}mark/`, { node, target, folder, pattern, params: JSON.parse(params) }),
  });
}

function loadAgain({ config, job, nodeKey }, entry) {
  const effect = config.mode === "append" ? gettext("The target keeps its rows, so those that are loaded again are added twice or rejected as duplicates.") : gettext("The target keeps its rows, and those that are loaded again replace them.");
  return openDialog({
    title: entry ? interpolate(gettext("Load %(path)s again at the next run?"), entry, true) : gettext("Load all files again at the next run?"),
    body: element("p", {}, effect),
    size: "sm",
    submitLabel: gettext("Load again"),
    danger: true,
    submit: () => api.post(`${pathOf(job)}forget/`, { node: nodeKey, target: config.target, files: entry ? [entry.file] : null }),
  });
}

export function loadedFilesDialog(form) {
  const { config, job, nodeKey } = form;
  const list = element("div", { class: "loaded-files" });
  const loader = new Loader(list);
  const load = () => loader.load(pathOf(job), { node: nodeKey, target: config.target, search: search.value }, { show });
  const again = (label, entry) => mayOn(job, "operate") && button(label, { icon: "restore", small: Boolean(entry), onclick: async () => (await loadAgain(form, entry)) && load() });

  function show({ count, results }) {
    if (!count) return element("p", { class: "mapping-waiting" }, search.value ? gettext("No loaded file has this in its name.") : gettext("This node has not loaded a file into this target yet."));
    const rows = results.map((entry) => [entry.path, entry.rows === null ? gettext("Passed over") : formatNumber(entry.rows), formatTime(entry.loaded_at), again(gettext("Load again"), entry)]);
    const more = count > results.length && interpolate(gettext("These are the latest %(shown)s of %(count)s. Search to find others."), { shown: results.length, count: formatNumber(count) }, true);
    return element("div", {}, renderTable([gettext("File"), gettext("Rows read"), gettext("Loaded at"), ""], rows), more && element("p", { class: "form-hint" }, more));
  }

  const label = gettext("Find a file");
  const search = element("input", { type: "search", class: "form-control", placeholder: label, "aria-label": label, oninput: debounce(load, 200) });
  load();
  return openDialog({ title: gettext("Loaded files"), size: "lg", body: [search, list], extras: again(gettext("Load all again"), null) });
}
