// The files that the pattern matches now, and which of them were loaded.

import { Loader } from "../../sources/loading.js";
import { button, element, icon } from "../../ui/dom.js";
import { formatBytes, formatNumber } from "../../ui/format.js";
import { mayOn } from "../../ui/page.js";
import { loadedFilesDialog, markLoaded } from "./loaded.js";

function stateLabel(state) {
  return { new: pgettext("file", "New"), changed: pgettext("file", "Changed"), loaded: pgettext("file", "Loaded") }[state];
}

function summary({ count, pending, pattern, examples }, onlyNew) {
  const values = { count: formatNumber(count), pending: formatNumber(pending), pattern };
  if (!count && examples) return interpolate(gettext("No file matches %(pattern)s today. These would, with other parameter values:"), values, true);
  if (!count) return interpolate(gettext("No file matches %(pattern)s."), values, true);
  return interpolate(onlyNew ? gettext("Matching files: %(count)s, to load: %(pending)s") : gettext("Matching files: %(count)s"), values, true);
}

/** `picked(file)` is called with the file to preview, or with null. */
export function matchList(form, picked) {
  const { config, params, job, nodeKey } = form;
  const root = element("div", { class: "file-matches" });
  const loader = new Loader(root);
  let shown = null;

  function pick(file) {
    const same = file?.id === shown?.id && file?.version === shown?.version;
    shown = file;
    if (!same) picked(file);
  }

  function query() {
    const used = Object.entries(params).filter(([name]) => config.pattern.includes(`#{${name}}`));
    const ledger = config.target && { job: job.id, node: nodeKey, target: config.target, on_change: config.on_change };
    return { folder: config.folder, pattern: config.pattern, params: JSON.stringify(Object.fromEntries(used)), ...ledger };
  }

  function row(file) {
    const radio = element("input", { type: "radio", class: "visually-hidden", name: "previewed", checked: file.id === shown.id, onchange: () => pick(file) });
    const state = config.files === "new" && element("span", { class: `file-state file-state-${file.state}` }, stateLabel(file.state));
    return element("label", { title: file.path }, radio, icon("eye"), element("span", { class: "name" }, file.path), state, element("small", {}, formatBytes(file.size)));
  }

  function ledgerActions({ pending, ledger }) {
    if (!ledger || config.files !== "new") return null;
    const action = (label, run) => button(label, { kind: "ghost", small: true, onclick: () => run().then(load) });
    return element(
      "div",
      { class: "file-actions" },
      action(gettext("Loaded files…"), () => loadedFilesDialog(form)),
      pending > 0 && mayOn(job, "operate") && action(gettext("Mark all as loaded…"), () => markLoaded(form, query())),
    );
  }

  function show(found) {
    const { files } = found;
    pick(files.find(({ id }) => id === shown?.id) ?? files.find(({ size }) => size) ?? files[0] ?? null);
    const list = files.length > 0 && element("div", { class: "file-list", role: "radiogroup", "aria-label": gettext("File to preview") }, files.map(row));
    return element("div", {}, element("p", { role: "status" }, summary(found, config.files === "new")), list, ledgerActions(found));
  }

  function load() {
    if (config.folder && config.pattern.trim()) return loader.load("file-import/files/", query(), { show, waiting: root.firstChild ?? undefined, failed: () => pick(null) });
    loader.cancel();
    root.replaceChildren();
    return pick(null);
  }

  return { root, load, destroy: () => loader.cancel() };
}
