// The controls that say which files a run loads.

import { element } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";
import { offerParameters } from "../table_import/settings.js";

/** `typed()` follows an edit of the pattern, and `chosen()` one of the other choices. */
export function choiceFields(form, { typed, chosen }) {
  const { config, edit, readOnly } = form;
  const pattern = field({
    label: gettext("File pattern"),
    name: "pattern",
    class: "form-control mono",
    value: config.pattern,
    readonly: readOnly,
    spellcheck: "false",
    hint: gettext("Such as orders_*.csv, *.{csv,xlsx}, or **/*.csv to include subfolders."),
    oninput({ target }) {
      edit({ pattern: target.value });
      typed();
    },
  });
  const missingOk = field({
    label: gettext("Succeed if no file matches"),
    name: "missing_ok",
    type: "checkbox",
    value: config.missing_ok,
    disabled: readOnly,
    onchange: ({ target }) => edit({ missing_ok: target.checked }),
  });
  const onChange = field({
    label: gettext("When a loaded file is overwritten"),
    name: "on_change",
    type: "select",
    value: config.on_change ?? "load",
    disabled: readOnly,
    options: [
      { value: "load", label: gettext("Load it as a new file") },
      { value: "skip", label: gettext("Do not load it again") },
      { value: "fail", label: gettext("Fail the run") },
    ],
    onchange: ({ target }) => choose({ on_change: target.value }),
  });

  function follow() {
    onChange.hidden = config.files !== "new";
    missingOk.hidden = !onChange.hidden;
  }

  function choose(changes) {
    edit(changes);
    follow();
    chosen();
  }

  const radios = [
    ["all", gettext("All matches"), gettext("Every run loads them all.")],
    ["new", gettext("Only new files"), gettext("Each file is loaded once.")],
  ].map(([value, label, note]) => {
    const radio = element("input", { type: "radio", class: "form-check-input", name: "files", value, checked: config.files === value, disabled: readOnly, onchange: () => choose({ files: value }) });
    return element("label", {}, radio, element("strong", {}, label), element("span", {}, note));
  });
  const label = gettext("Files to load");
  const group = element("div", { class: "import-modes", role: "radiogroup", "aria-label": label }, radios);
  follow();
  return {
    pattern: offerParameters(pattern, form, { quote: false }),
    files: element("div", {}, field({ label, name: "files", control: group }), missingOk, onChange),
  };
}
