// The output parameters of a node that calls an API: each is a response field or a path.

import { button } from "../../ui/dom.js";
import { openMenu } from "../../ui/menus.js";
import { outputList } from "../parameter_widgets.js";

/** `fields()` gives the chosen source's response fields, by name. */
export function replyOutputs({ outputs, fields, readOnly, changed }) {
  const source = {
    key: "origin",
    keyFor: (text) => (Object.hasOwn(fields(), text) || !/^(\$|$)/.test(text) ? "field" : "path"),
    label: gettext("Response field, or path in the reply"),
    placeholder: gettext("A response field, or a path such as $.token"),
  };
  const list = outputList({ outputs: outputs.map((one) => ({ ...one, origin: one.field ?? one.path })), source, readOnly, changed });

  function add(field) {
    list.add({ name: field.replace(/[^\p{L}\p{N}_]+/gu, "_"), origin: field }).focus();
    changed();
  }

  function offer({ currentTarget }) {
    const items = Object.entries(fields()).map(([name, { type }]) => ({ label: name, shortcut: type, action: () => add(name) }));
    openMenu(currentTarget, items.length ? items : [{ label: gettext("Choose a source that has response fields."), disabled: true }]);
  }

  const title = gettext("A response field gives its value in the first record.");
  if (!readOnly) list.root.append(button(gettext("Pick a response field"), { icon: "list-search", small: true, class: "ms-2", title, onclick: offer }));
  return list;
}
