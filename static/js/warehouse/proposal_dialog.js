// Picking the source table that a new table is to be like.

import { api, pageUrl } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element, emptyState } from "../ui/dom.js";
import { field, showError, showProblems } from "../ui/forms.js";
import { picker } from "../ui/pickers.js";

function pickerField(label, name, options) {
  const node = field({ label, control: element("select", { class: "form-select", name }) });
  return { node, handle: picker(node.control, options) };
}

/** Resolves to the definition that the server proposes, or to null. */
export async function askForProposal() {
  const title = gettext("Like a source table");
  const sources = (await api.all("sources/")).filter((one) => !one.holds_files);
  if (!sources.length) {
    const action = element("a", { class: "btn btn-primary", href: pageUrl("sources/?new=1") }, gettext("Add the first source"));
    return openDialog({ title, body: emptyState({ icon: "database", title: gettext("No sources yet"), action }) });
  }
  const options = sources.map(({ name, database }) => ({ value: name, label: name, detail: database }));
  const source = pickerField(gettext("Source"), "source", { options, onChange: offerTables });
  const table = pickerField(gettext("Table"), "table", { placeholder: gettext("Choose a table") });
  const body = element("div", {}, source.node, table.node);

  async function offerTables(name) {
    showProblems(body, []);
    table.handle.value = "";
    table.handle.setOptions([]);
    const chosen = sources.find((one) => one.name === name);
    try {
      const tables = chosen ? await api.get(`sources/${chosen.id}/tables/`) : [];
      if (source.handle.value !== name) return;
      table.handle.setOptions(tables.map((one) => ({ value: one.name, label: one.name, detail: one.comment })));
    } catch (error) {
      if (source.handle.value === name) showError(body, error);
    }
  }

  if (sources.length === 1) {
    source.handle.value = sources[0].name;
    offerTables(sources[0].name);
  }
  return openDialog({
    title,
    body,
    submitLabel: gettext("Continue"),
    submit: () => api.get("tables/like/", { source: source.handle.value, table: table.handle.value }),
  });
}
