// The options of an export to MongoDB.

import { element, notice } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";
import { section } from "../table_import/editor.js";

export function mount(container, { options, edit, readOnly }) {
  const keyless = element("div", { hidden: true }, notice("warning", gettext("Map a column to _id. Without it, an overwrite adds every row again.")));
  const cut = field({
    label: [gettext("Cut times to milliseconds"), " ", element("code", { class: "option-key" }, "cut_to_milliseconds")],
    name: "options.cut_to_milliseconds",
    type: "checkbox",
    value: options.cut_to_milliseconds,
    disabled: readOnly,
    hint: gettext("MongoDB keeps no more. Otherwise a finer time makes a bad row."),
    onchange: ({ target }) => edit({ cut_to_milliseconds: target.checked }),
  });
  container.append(keyless, section("settings", gettext("Documents"), cut));
  return {
    update({ mapping, mode }) {
      keyless.hidden = mode !== "overwrite" || "_id" in mapping;
    },
  };
}
