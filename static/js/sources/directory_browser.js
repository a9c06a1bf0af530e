// A file server's directories, one at a time.

import { button, debounce, element, emptyState, icon, notice } from "../ui/dom.js";
import { formatBytes, formatNumber, formatTime } from "../ui/format.js";
import { Loader } from "./loading.js";

/**
 * `path` is where to begin. With `chosen(path)` files can be chosen too, and it is told of each
 * directory that is entered and each file that is clicked. `confirmed()` is a second click.
 */
export function directoryBrowser(source, { path = "", chosen, confirmed } = {}) {
  const crumbs = element("nav", { class: "remote-crumbs", "aria-label": gettext("Path") });
  const contents = element("div", { class: "table-contents remote-entries", onkeydown: moveFocus });
  const loader = new Loader(contents);
  const search = element("input", {
    type: "search",
    class: "form-control form-control-sm",
    placeholder: gettext("Search this directory"),
    "aria-label": gettext("Search this directory"),
    oninput: debounce(() => load(), 300),
    onkeydown(event) {
      if (event.key === "Enter") event.preventDefault();
      if (event.key === "ArrowDown") contents.querySelector("button")?.focus();
    },
  });
  const refresh = button(gettext("Refresh"), { icon: "refresh", iconOnly: true, small: true, onclick: () => load() });
  let current = path;
  let selected = path;

  async function enter(directory) {
    current = selected = directory;
    search.value = "";
    await load();
    // The button that had the focus is gone.
    (contents.querySelector("tbody button") ?? search).focus({ preventScroll: true });
  }

  function load() {
    const failed = () => current && button(gettext("Go to the start directory"), { class: "ms-3", onclick: () => enter("") });
    return loader.load(`sources/${source.id}/directory/`, { path: current, q: search.value }, { show, failed });
  }

  function show(directory) {
    current = directory.path;
    if (!directory.entries.some((entry) => entry.path === selected)) selected = current;
    chosen?.(selected);
    const names = current.split("/").filter(Boolean);
    const crumb = (label, depth) =>
      element("button", { type: "button", "aria-current": depth === names.length, onclick: () => enter(`/${names.slice(0, depth).join("/")}`) }, label);
    crumbs.replaceChildren(crumb([icon("server"), source.name], 0), ...names.flatMap((name, index) => ["/", crumb(name, index + 1)]));
    if (!directory.entries.length) {
      return emptyState({ icon: "folder-open", title: search.value ? gettext("No name here has these words") : gettext("This directory is empty") });
    }
    const heads = [gettext("Name"), pgettext("on disk", "Size"), gettext("Changed")].map((label) => element("th", {}, label));
    const count = formatNumber(directory.entries.length);
    return element(
      "div",
      {},
      directory.truncated && notice("info", interpolate(gettext("Only the first %(count)s entries are shown. Search to find the others."), { count }, true)),
      element("table", { class: "table card-table table-hover" }, element("thead", {}, element("tr", {}, heads)), element("tbody", {}, directory.entries.map(rowOf))),
    );
  }

  function rowOf(entry) {
    const label = [icon(entry.problem ? "alert-triangle" : entry.is_directory ? "folder" : "file"), entry.name];
    const onclick = entry.is_directory ? () => enter(entry.path) : chosen && (({ currentTarget }) => select(entry, currentTarget));
    const name = onclick && !entry.problem ? element("button", { type: "button", "aria-current": entry.path === selected, onclick }, label) : element("span", {}, label);
    return element(
      "tr",
      {},
      element("td", {}, name, entry.problem && element("small", {}, entry.problem)),
      element("td", {}, entry.size !== null && formatBytes(entry.size)),
      element("td", {}, formatTime(entry.modified)),
    );
  }

  function select(entry, control) {
    if (selected === entry.path) return confirmed?.();
    selected = entry.path;
    for (const other of contents.querySelectorAll("tbody button")) other.ariaCurrent = String(other === control);
    return chosen(selected);
  }

  function moveFocus(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Backspace") enter(current.slice(0, current.lastIndexOf("/")) || "/");
    if (!step) return;
    event.preventDefault();
    const controls = [search, ...contents.querySelectorAll("button")];
    controls[controls.indexOf(event.target) + step]?.focus();
  }

  load();
  return { element: element("div", { class: "remote-browser" }, element("header", {}, crumbs, search, refresh), contents), stop: () => loader.cancel() };
}
