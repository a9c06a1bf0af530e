// The dialog that creates or edits a source. Each resolves to the saved source, or null.

import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element, useStylesheet } from "../ui/dom.js";
import { field, showProblems } from "../ui/forms.js";
import { apiSourceDialog } from "./api_dialog.js";
import { connectionForm } from "./connection_form.js";
import { testConnection } from "./connection_test.js";
import { limitFields } from "./limit_fields.js";

/** `kind` is the one that is chosen at first. */
export function createSource({ kind } = {}) {
  return sourceDialog(gettext("New source"), null, (fields) => api.post("sources/", fields), kind);
}

export function editSource(source) {
  if (source.api) return apiSourceDialog(source);
  return sourceDialog(gettext("Edit source"), source, (fields) => api.patch(`sources/${source.id}/`, fields));
}

async function sourceDialog(title, source, save, first) {
  const [kinds] = await Promise.all([api.get("sources/kinds/"), useStylesheet("sources")]);
  const name = field({ label: gettext("Name"), name: "name", value: source?.name, maxlength: 100, hint: gettext("Jobs refer to the source by this name.") });
  const description = field({ label: gettext("Description"), name: "description", type: "textarea", rows: 2, value: source?.description, maxlength: 2000 });
  const limits = limitFields(source);
  const offered = kinds.filter((kind) => !source || kind.holds_files === source.holds_files);
  const connection = connectionForm(offered, source, { first, kindChanged: limits.showFor });
  // The key whose fingerprint was shown is the one to pin, whatever the server presents later.
  let shownKey;
  connection.root.addEventListener("input", () => (shownKey = undefined));
  const readConnection = () => ({ ...connection.read(), ...(shownKey && { host_key: shownKey }) });
  const more = element(
    "details",
    { open: Boolean(source?.description || limits.unusual || Object.keys(source?.options ?? {}).length) },
    element("summary", {}, gettext("More options")),
    connection.extras,
    limits.root,
    description,
  );
  const result = element("div");
  // A verdict is about the values that were tested.
  const body = element("div", { class: "source-form", oninput: () => result.replaceChildren() }, name, connection.root, more, result);

  async function test() {
    showProblems(body.closest("form"), []);
    const { problems, hostKey } = await testConnection(result, source, connection.read());
    shownKey = hostKey;
    if (problems.length && problems.every(({ place }) => place && !["source", "path"].includes(place))) {
      result.replaceChildren();
      showProblems(body, problems);
    }
    more.open ||= Boolean(more.querySelector("[data-problem]"));
    result.scrollIntoView({ block: "nearest" });
  }

  return openDialog({
    title,
    body,
    extras: [button(gettext("Test connection"), { icon: "plug-connected", onclick: test })],
    submit: () => save({ name: name.control.value, description: description.control.value, ...readConnection(), ...limits.read() }),
  });
}
