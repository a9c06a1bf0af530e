// The editor that the script nodes share: the code beside its settings.

import { scriptEditor } from "../../code/scripts.js";
import { filePicker } from "../../files/picker.js";
import { element, useStylesheet } from "../../ui/dom.js";
import { field, showProblems } from "../../ui/forms.js";
import { space } from "../../ui/page.js";
import { outputList } from "../parameter_widgets.js";
import { startParameters } from "./lists.js";

const DEFAULTS = { script: "", params: {}, resource: null, outputs: [], warehouse: false, timeout_seconds: 3600, memory_mb: 1024 };

export const trial = {
  label: gettext("Run now"),
  cancelLabel: gettext("Stop"),
  icon: "player-play",
  note: gettext("This is a real run, as you. What the script changes stays changed."),
  offersFull: false,
};

/** The part of a `kind` for a language whose source takes placeholders. */
export const SOURCE_PARAMETERS = {
  reference: (name) => `"\${${name}}"`,
  paramsHint: gettext("The job's and upstream parameters, and those added here, replace their placeholders in the source and are environment variables."),
};

export function section(title, hint, ...parts) {
  return element("section", {}, element("h3", { class: "form-label" }, title), hint && element("p", { class: "form-hint" }, hint), parts);
}

function nameChips(inputs, reference, insert) {
  const chip = (input) => element("button", { type: "button", class: "script-name mono", title: input.detail, disabled: !insert, onclick: () => insert(reference(input.name)) }, reference(input.name));
  return inputs.length > 0 && element("div", { class: "script-names" }, inputs.map(chip));
}

function numberField(name, label, { config, readOnly, changed }, min) {
  const root = field({ label, name, type: "number", value: config[name], min, required: true, disabled: readOnly, oninput: changed });
  return Object.assign(root, { read: () => (root.control.value === "" ? null : root.control.valueAsNumber) });
}

/**
 * `kind` is {language, label, example, reference(name), paramsHint, fileHint, outputExample, extras}. Each of
 * `extras` is {root, read()}: a language's own settings, which come first and add their keys.
 */
export async function mountScript(container, options, kind) {
  const { inputs = [], readOnly, changed } = options;
  const config = { ...DEFAULTS, ...options.config };
  const form = { config, readOnly, changed };
  await useStylesheet("script_nodes");
  const code = element("div", { class: "script-code" });
  const settings = element("div", { class: "script-settings" });
  const root = element("div", { class: "script-node" }, code, settings);
  container.append(root);

  const editor = await scriptEditor(code, { language: kind.language, text: config.script, label: kind.label, placeholder: kind.example, readOnly, changed });
  const hint = kind.fileHint ?? gettext("It is put in the script's folder.");
  const resource = await filePicker({ value: config.resource, hint, readOnly, changed });
  const params = startParameters({ params: config.params, inputs, readOnly, changed });
  const outputs = outputList({ outputs: config.outputs, readOnly, changed });
  const warehouse = field({
    label: gettext("Log in to the warehouse"),
    name: "warehouse",
    type: "checkbox",
    value: config.warehouse,
    disabled: readOnly,
    hint: interpolate(gettext("Sets PGHOST, PGUSER, PGPASSWORD and the like, with the rights of the user it runs as. Name tables like %(name)s."), { name: `${space.key}_stg.orders` }, true),
    onchange: changed,
  });
  const seconds = numberField("timeout_seconds", gettext("Time limit (s)"), form, 1);
  const memory = numberField("memory_mb", gettext("Memory limit (MB)"), form, 64);
  const extras = kind.extras ?? [];
  settings.append(
    ...extras.map((extra) => extra.root),
    section(gettext("Start parameters"), kind.paramsHint, nameChips(inputs, kind.reference, readOnly ? null : editor.insert), params.root),
    section(gettext("Output parameters"), [gettext("The script gives each its value:"), " ", element("code", {}, kind.outputExample)], outputs.root),
    resource.element,
    warehouse,
    element("div", { class: "script-limits" }, seconds, memory),
  );

  return {
    code,
    read: () => ({
      script: editor.text,
      params: params.read(),
      resource: resource.read(),
      outputs: outputs.read(),
      warehouse: warehouse.control.checked,
      timeout_seconds: seconds.read(),
      memory_mb: memory.read(),
      ...Object.assign({}, ...extras.map((extra) => extra.read())),
    }),
    showProblems(problems) {
      const inCode = ({ place, line }) => !code.hidden && (place === "script" || (!place && line));
      editor.showProblems(problems.filter(inCode));
      showProblems(settings, problems.filter((problem) => !inCode(problem)));
    },
    destroy() {
      editor.destroy();
      root.remove();
    },
  };
}
