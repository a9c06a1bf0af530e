// Selects that can be searched.

import TomSelect from "../../vendor/tom-select/tom-select.js";
import { element } from "./dom.js";

const render = {
  option: ({ label, detail }) =>
    element("div", {}, element("span", {}, label), detail ? element("small", {}, detail) : null),
  item: ({ label }) => element("div", {}, label),
  no_results: () => element("div", { class: "no-results" }, gettext("Nothing matches.")),
  option_create: ({ input }) =>
    element("div", { class: "create" }, interpolate(gettext("Add “%(text)s”"), { text: input }, true)),
};

/** Tom Select moves the label to its own input only when the select is already in the document. */
function handOverName(select, input) {
  const label = select.getRootNode().querySelector(`label[for="${CSS.escape(select.id)}"]`);
  if (label) label.htmlFor = input.id;
  select.ariaHidden = "true";
}

/** Takes over a select that has a parent. Options are {value, label, detail}. */
export function picker(select, { options, value, placeholder, create = false, onChange } = {}) {
  const control = new TomSelect(select, {
    labelField: "label",
    searchField: ["label", "detail"],
    maxOptions: 500,
    refreshThrottle: 0,
    create,
    createOnBlur: create,
    plugins: select.multiple || "clearable" in select.dataset ? { remove_button: { title: gettext("Remove") } } : {},
    render,
    ...(placeholder && { placeholder }),
    onChange,
    onItemAdd() {
      this.setTextboxValue();
      if (select.multiple) this.refreshOptions(false);
    },
  });
  handOverName(select, control.control_input);
  const showTyping = () => control.wrapper.classList.toggle("typing", control.inputValue() !== "");
  for (const event of ["type", "item_add", "dropdown_close", "blur"]) control.on(event, showTyping);

  const handle = {
    get value() {
      return control.getValue();
    },
    set value(chosen) {
      // A saved choice stays visible even when the list no longer offers it.
      const values = [chosen ?? []].flat().filter((one) => one !== "");
      const unlisted = values.filter((one) => !(one in control.options));
      control.addOptions(unlisted.map((one) => ({ value: one, label: one })));
      control.setValue(values, true);
    },
    setOptions(offered) {
      control.clearOptions();
      for (const option of offered) {
        if (option.value in control.options) control.updateOption(String(option.value), { ...option });
        else control.addOption({ ...option });
      }
      control.refreshOptions(control.isOpen);
    },
    setDisabled: (disabled) => (disabled ? control.disable() : control.enable()),
    focus: () => control.focus(),
    destroy: () => control.destroy(),
  };
  if (options) handle.setOptions(options);
  if (value !== undefined) handle.value = value;
  return handle;
}
