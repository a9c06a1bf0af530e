// Selects that can be searched.

import TomSelect from "../../vendor/tom-select/tom-select.js";
import { debounce, element } from "./dom.js";

const SEARCH_AFTER_MILLISECONDS = 150;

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

function searchOnServer(control, handle, search) {
  let latest = 0;
  async function find() {
    const turn = ++latest;
    const found = await search(control.inputValue());
    if (turn !== latest || !control.wrapper.isConnected) return;
    handle.setOptions(found);
    // A list that had nothing to show did not open by itself.
    if (control.isFocused && !control.items.length) control.refreshOptions(true);
  }
  control.on("focus", find);
  control.on("type", debounce(find, SEARCH_AFTER_MILLISECONDS));
  control.on("item_add", () => control.input.multiple && find());
}

/**
 * Takes over a select that has a parent. Options are {value, label, detail}. Where there may be
 * thousands, `search(typed)` resolves to those that match. `sortBy` names a key of the options.
 * With `ranked`, all that `search` finds is shown, in the order of the options' `rank`.
 * With `reveals`, a pane that would cut the list off scrolls to show it.
 * With `closes`, the list of a multiple select closes after each choice, and so uncovers what lies below.
 */
export function picker(select, { options, search, value, placeholder, create = false, renderOption = render.option, sortBy, ranked, reveals, closes, onChange } = {}) {
  const control = new TomSelect(select, {
    labelField: "label",
    searchField: ["label", "detail"],
    maxOptions: 500,
    refreshThrottle: 0,
    create,
    createOnBlur: create,
    plugins: select.multiple || "clearable" in select.dataset ? { remove_button: { title: gettext("Remove") } } : {},
    render: { ...render, option: renderOption },
    ...(sortBy && { sortField: sortBy }),
    ...(ranked && { searchField: [], sortField: "rank" }),
    ...(closes && { closeAfterSelect: true }),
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
  if (reveals) {
    // The list grows when a search has answered, which is after it has opened.
    const sizes = new ResizeObserver(() => control.isOpen && control.dropdown.scrollIntoView({ block: "nearest" }));
    sizes.observe(control.dropdown);
    control.on("destroy", () => sizes.disconnect());
  }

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
      // Drawing an option anew would lose a click that has begun on it.
      const kept = new Set(offered.map((option) => String(option.value)));
      control.clearOptions((option, value) => control.items.includes(value) || (Boolean(search) && kept.has(value)));
      for (const option of offered) {
        const known = control.options[option.value];
        if (!known) control.addOption({ ...option });
        else if (known.label !== option.label || known.detail !== option.detail) control.updateOption(String(option.value), { ...option });
        else if (ranked) known.rank = option.rank;
      }
      control.refreshOptions(control.isOpen);
    },
    setDisabled: (disabled) => (disabled ? control.disable() : control.enable()),
    focus: () => control.focus(),
    destroy: () => control.destroy(),
  };
  if (search) searchOnServer(control, handle, search);
  if (options) handle.setOptions(options);
  if (value !== undefined) handle.value = value;
  return handle;
}
