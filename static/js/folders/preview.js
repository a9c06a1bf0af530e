// What is in a file: its first rows, its first lines, or the picture.

import { Loader } from "../sources/loading.js";
import { apiUrl } from "../ui/api.js";
import { debounce, element, emptyState, notice } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";
import { renderGrid } from "../ui/grid.js";

const ENCODINGS = ["utf-8", "gb18030", "big5", "utf-16", "windows-1252"];
const TABLE = { view: "rows", label: pgettext("preview", "Table") };
const TEXT = { view: "text", label: pgettext("preview", "Text") };
const DELIMITED = ["encoding", "separator", "header_row"];

/** The first that fits the name says how a file can be shown, and which settings its table has. */
const KINDS = [
  { ending: /\.(csv|tsv)$/i, views: [TABLE, TEXT], settings: DELIMITED },
  { ending: /\.(csv|tsv)\.gz$/i, views: [TABLE], settings: DELIMITED },
  { ending: /\.(txt|dat)$/i, views: [TEXT, TABLE], settings: DELIMITED },
  { ending: /\.(jsonl|ndjson)$/i, views: [TABLE, TEXT], settings: ["encoding"] },
  { ending: /\.(xlsx|xlsm|xls)$/i, views: [TABLE], settings: ["sheet", "header_row"] },
  { ending: /\.parquet$/i, views: [TABLE], settings: [] },
  { ending: /\.(zip|gz|tgz|bz2|xz|zst|7z|rar|tar|jar|pdf|docx?|pptx?|mp[34])$/i, views: [] },
  { ending: /$/, views: [TEXT], settings: [] },
];

function noPreview() {
  return emptyState({ icon: "file", title: gettext("No preview"), text: gettext("This file cannot be shown here. Download it to open it.") });
}

function picture(file) {
  const onerror = ({ target }) => target.replaceWith(noPreview());
  return element("img", { class: "preview-picture", alt: file.name, onerror, src: apiUrl(`files/${file.id}/image/`) });
}

function settingFields() {
  const select = (name, label, options) => field({ name, label, type: "select", options, class: "form-select form-select-sm" });
  const automatic = gettext("Automatic");
  const separators = { "": automatic, ",": gettext("Comma"), ";": gettext("Semicolon"), "\t": pgettext("separator", "Tab"), "|": "|" };
  return {
    sheet: select("sheet", gettext("Sheet"), []),
    separator: select("separator", gettext("Separator"), Object.entries(separators).map(([value, label]) => ({ value, label }))),
    header_row: field({
      name: "header_row",
      label: gettext("Header row"),
      type: "number",
      min: 0,
      placeholder: automatic,
      title: gettext("The number of the row that names the columns, or 0 if there is none."),
      class: "form-control form-control-sm",
    }),
    encoding: select("encoding", gettext("Encoding"), ENCODINGS.map((value) => ({ value, label: value === "gb18030" ? "GB18030 (GBK)" : value.toUpperCase() }))),
  };
}

function renderText({ text, truncated }) {
  return [element("pre", { class: "file-text", tabindex: 0 }, text), truncated && element("p", {}, gettext("Only the beginning is shown. Download the file for the rest."))];
}

function viewer(file, { views, settings }) {
  const fields = settingFields();
  const body = element("div", { role: "tabpanel" });
  const loader = new Loader(body);
  const tabs = views.map(({ view, label }) => element("button", { type: "button", role: "tab", dataset: { view }, onclick: () => show(view) }, label));
  const tabList = element("div", { class: "tabs", role: "tablist" }, tabs);
  const bar = element("div", { class: "preview-bar", oninput: debounce(() => show(shown), 150) }, tabList, Object.values(fields));
  let shown;

  function offerSheets({ sheets, sheet }) {
    const select = fields.sheet.control;
    if (select.options.length) return;
    select.append(...sheets.map((name) => element("option", { value: name }, name)));
    select.value = sheet;
  }

  function renderRows(reply) {
    offerSheets(reply);
    // They may name settings that only the import node has.
    const notes = reply.notes.map((note) => element("div", {}, note));
    return [notes.length > 0 && notice("info", element("strong", {}, gettext("When you import this file")), notes), renderGrid(reply)];
  }

  function show(view) {
    shown = view;
    const used = view === "text" ? ["encoding"] : settings;
    for (const tab of tabs) tab.ariaSelected = String(tab.dataset.view === view);
    for (const [name, one] of Object.entries(fields)) one.hidden = !used.includes(name);
    const query = Object.fromEntries(Object.entries(readForm(bar)).filter(([name, value]) => used.includes(name) && value !== ""));
    const render = view === "text" ? renderText : renderRows;
    loader.load(`files/${file.id}/${view}/`, query, { show: (reply) => element("div", { class: "preview-body" }, render(reply)) });
  }

  show(views[0].view);
  return [bar, body];
}

export function showPreview(root, file) {
  const kind = KINDS.find(({ ending }) => ending.test(file.name));
  if (!file.size) root.append(emptyState({ icon: "file", title: gettext("This file is empty.") }));
  else if (file.is_image) root.append(picture(file));
  else root.append(...(kind.views.length ? viewer(file, kind) : [noPreview()]));
}
