// How the files are read, with the first rows of one as these settings give them.

import { Loader } from "../../sources/loading.js";
import { debounce, element, notice } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";
import { renderGrid } from "../../ui/grid.js";

const FORMATS = { csv: "CSV", excel: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };
const ENCODINGS = { "utf-8": "UTF-8", gb18030: "GB18030 (GBK)", "utf-16": "UTF-16", big5: "Big5", cp932: "Shift JIS", cp1252: "Windows-1252" };
const TEXT = ["csv", "jsonl"];
const SHEETLIKE = ["csv", "excel"];

const visible = (separator) => (separator === "\t" ? "tab" : separator);

/** `usual` is the server's default, and `of` lists the formats that have the setting. */
function settings() {
  const auto = gettext("Automatic");
  const yesNo = { "": auto, true: gettext("Yes"), false: gettext("No") };
  return [
    { name: "format", label: gettext("Format"), usual: "", choices: { "": auto, ...FORMATS } },
    { name: "encoding", label: gettext("Encoding"), usual: "utf-8", choices: ENCODINGS, of: TEXT },
    { name: "separator", label: gettext("Separator"), usual: "", of: ["csv"], placeholder: auto, list: [",", ";", "tab", "|"] },
    { name: "sheet", label: gettext("Sheet"), usual: "", of: ["excel"], placeholder: auto, list: [] },
    { name: "header_row", label: gettext("Header row"), usual: null, type: "number", min: 0, of: SHEETLIKE, placeholder: auto, title: gettext("0 if the file has no header.") },
    { more: true, name: "footer_rows", label: gettext("Footer rows to leave out"), usual: 0, type: "number", min: 0, of: SHEETLIKE },
    { more: true, name: "quote", label: gettext("Quote character"), usual: '"', choices: { '"': '"', "'": "'", "": gettext("None") }, of: ["csv"] },
    { more: true, name: "null_text", label: gettext("Text that means NULL"), usual: "" },
    { more: true, name: "trim", label: gettext("Trim spaces"), usual: null, choices: yesNo, parse: (text) => (text ? text === "true" : null) },
    { more: true, name: "decimal_mark", label: gettext("Decimal mark"), usual: "", choices: { "": auto, ".": "1,234.5", ",": "1.234,5" } },
    { more: true, name: "date_order", label: gettext("Date order"), usual: "", choices: { "": gettext("Year first"), dmy: gettext("Day first"), mdy: gettext("Month first") } },
    { more: true, name: "date_format", label: gettext("Date format"), usual: "", placeholder: "%d/%m/%y" },
    { more: true, name: "excel_dates", label: gettext("Numbers such as 46082 are Excel dates"), usual: false, type: "checkbox" },
    { more: true, name: "fill_short_rows", label: gettext("Fill short rows with NULL"), usual: false, type: "checkbox", of: ["csv"] },
  ];
}

function suggest(list, values) {
  list.replaceChildren(...values.map((value) => element("option", { value })));
}

function control({ config, edit, readOnly }, { name, label, usual, choices, parse, list, type, min, placeholder, title }, edited) {
  function read(input) {
    if (type === "checkbox") return input.checked;
    if (type === "number") return input.value === "" ? usual : input.valueAsNumber;
    return parse ? parse(input.value) : input.value;
  }
  function oninput({ target }) {
    edit({ [name]: read(target) });
    edited();
  }
  const value = visible(config[name] ?? usual);
  const options = Object.entries(choices ?? {}).map(([key, text]) => ({ value: key, label: text }));
  // Messages name a setting by its key.
  const keyed = [label, " ", element("code", { class: "option-key", "aria-hidden": true }, name)];
  const root = field({ name, label: keyed, type: choices ? "select" : type, options, value: choices ? String(value ?? "") : value, min, placeholder, title, disabled: readOnly, oninput });
  if (list) {
    root.append(element("datalist", { id: `${root.control.id}-list` }));
    root.control.setAttribute("list", root.lastChild.id);
    suggest(root.lastChild, list);
  }
  return root;
}

/** `sampled()` is called when a file has been read, or can no longer be. */
export function formatArea(form, { pause, sampled }) {
  const { config } = form;
  const all = settings();
  const loadSoon = debounce(load, pause);
  const controls = Object.fromEntries(all.map((setting) => [setting.name, control(form, setting, loadSoon)]));
  const isSet = ({ name, usual }) => (config[name] ?? usual) !== usual;
  const row = (more) => element("div", { class: "file-options" }, all.filter((one) => Boolean(one.more) === more).map(({ name }) => controls[name]));
  const details = element("details", { open: all.some((one) => one.more && isSet(one)) }, element("summary", {}, gettext("Dates, numbers and more")), row(true));
  const preview = element("div");
  const loader = new Loader(preview);
  let file = null;
  let sample = null;

  /** `found` is what the server made of the file, if it could read it. */
  function follow(found) {
    const format = config.format || found?.format;
    // A setting that is made stays in sight, because it may apply to other files of the pattern.
    for (const one of all) controls[one.name].hidden = Boolean(format && one.of && !one.of.includes(format) && !isSet(one));
    const automatic = (value) => (value ? interpolate(gettext("Automatic: %(value)s"), { value }, true) : gettext("Automatic"));
    for (const name of ["separator", "sheet", "header_row"]) controls[name].control.placeholder = automatic(visible(found?.[name]));
    controls.format.control.options[0].textContent = automatic(!config.format && FORMATS[found?.format]);
    if (found) suggest(controls.sheet.control.list, found.sheets);
  }

  function settle(query, found) {
    sample = query;
    follow(found);
    sampled();
  }

  function load() {
    if (!file) {
      loader.cancel();
      preview.replaceChildren(element("p", { class: "mapping-waiting" }, gettext("Choose a folder and a pattern, and the first rows of a matching file appear here.")));
      settle(null);
      return;
    }
    const query = { file: file.id, ...Object.fromEntries(all.filter(isSet).map(({ name }) => [name, config[name]])) };
    function show(found) {
      settle(query, found);
      const notes = found.notes.length > 0 && notice("warning", found.notes.map((note) => element("div", {}, note)));
      return element("div", {}, notes, renderGrid(found));
    }
    loader.load("file-import/preview/", query, { show, waiting: sample ? preview.firstChild : undefined, failed: () => settle(null) });
  }

  return {
    root: element("div", { class: "file-format" }, row(false), details, preview),
    /** The query that names the previewed file and the settings, if it could be read. */
    sample: () => sample,
    show(chosen) {
      file = chosen;
      load();
    },
    destroy() {
      file = null;
      loader.cancel();
    },
  };
}
