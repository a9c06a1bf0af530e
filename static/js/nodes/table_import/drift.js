// What has changed in the source table since imports into this target came to know it.

import { api } from "../../ui/api.js";
import { button, element, notice } from "../../ui/dom.js";
import { toast, toastError } from "../../ui/toasts.js";

function sentence(change) {
  const template = change.now ? gettext("The source has changed the field %(name)s from %(was)s to %(now)s.") : gettext("The source has dropped the field %(name)s.");
  return element("div", {}, interpolate(template, change, true));
}

/** `ends` names the source, table and target. `done(lines)` gets the {column: field} to map, if any. */
export function driftNotices(changes, mapping, { ends, readOnly, done }) {
  const unmapped = new Set(mapping.unmappedFields.map(({ name }) => name));
  // Accepting would not mend a broken line, which has a notice of its own.
  const broken = new Set(mapping.broken.map(([, field]) => field));
  const altered = changes.filter(({ was, name }) => was && !broken.has(name));
  const added = changes.filter(({ was, name }) => !was && unmapped.has(name));

  function action(label, path, those, { said, ...looks }) {
    async function onclick() {
      try {
        const reply = await api.post(`table-import/${path}/`, { ...ends, fields: those.map(({ name }) => name) });
        toast(said);
        done(reply?.mapping ?? {});
      } catch (error) {
        toastError(error);
      }
    }
    return !readOnly && button(label, { small: true, onclick, ...looks });
  }

  const names = added.map(({ name, now }) => `${name} (${now})`).join(", ");
  return [
    altered.length > 0 &&
      notice(
        "warning",
        altered.map(sentence),
        element("div", {}, gettext("Runs that import such a field fail until you accept this.")),
        action(gettext("Accept the changes"), "accept", altered, { icon: "check", said: gettext("The changes are accepted.") }),
      ),
    added.length > 0 &&
      notice(
        "info",
        element("div", {}, interpolate(gettext("New in the source: %(names)s."), { names }, true)),
        action(gettext("Add to the target and map"), "add-columns", added, { icon: "column-insert-right", kind: "primary", said: gettext("The target has the new columns.") }),
        " ",
        action(gettext("Leave out"), "accept", added, { said: gettext("Runs will no longer warn of these fields.") }),
      ),
  ];
}
