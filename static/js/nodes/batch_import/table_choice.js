// Ticking the source tables to add to a batch.

import { Loader } from "../../sources/loading.js";
import { openDialog } from "../../ui/dialogs.js";
import { button, element, icon, spinner } from "../../ui/dom.js";
import { showProblems } from "../../ui/forms.js";

export const MOST_TABLES = 30;
const MOST_SHOWN = 500;

export function tally(count) {
  return interpolate(gettext("%(count)s of at most %(limit)s tables"), { count, limit: MOST_TABLES }, true);
}

/** `present` are the names in the batch so far. Resolves to the further tables, or to null. */
export async function chooseTables(source, present) {
  const ticked = new Set();
  let tables = [];
  const outlet = element("div", { class: "batch-choices" });
  const status = element("span", { role: "status" });
  const label = gettext("Find a table");
  const search = element("input", {
    type: "search",
    class: "form-control",
    placeholder: label,
    "aria-label": label,
    oninput: redraw,
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  const total = () => present.length + ticked.size;

  function matches() {
    const words = search.value.trim().toLowerCase();
    return tables.filter(({ name, comment }) => `${name} ${comment ?? ""}`.toLowerCase().includes(words));
  }

  function count() {
    status.textContent = tally(total());
    status.className = total() > MOST_TABLES ? "text-danger" : "text-secondary";
  }

  function choice(table) {
    const added = present.includes(table.name);
    function onchange({ target }) {
      if (target.checked) ticked.add(table);
      else ticked.delete(table);
      count();
    }
    const box = element("input", { type: "checkbox", class: "form-check-input", "aria-label": table.name, checked: added || ticked.has(table), disabled: added, onchange });
    return element("label", {}, box, element("span", {}, table.name), element("small", {}, added ? gettext("Already added") : table.comment));
  }

  function list() {
    const found = matches();
    let note = found.length > MOST_SHOWN && gettext("There are more. Type to narrow the list.");
    if (!found.length) note = tables.length ? gettext("Nothing matches.") : gettext("The database is empty, or its user may not read any table.");
    return element("div", {}, found.slice(0, MOST_SHOWN).map(choice), note && element("p", {}, note));
  }

  function redraw() {
    // Until the tables have come, the outlet holds the spinner or the failure.
    if (tables.length) outlet.replaceChildren(list());
    count();
  }

  function tickMatches() {
    for (const table of matches()) if (!present.includes(table.name)) ticked.add(table);
    redraw();
  }

  function tickNone() {
    ticked.clear();
    redraw();
  }

  function submit(form) {
    const excess = total() - MOST_TABLES;
    if (excess <= 0) return tables.filter((table) => ticked.has(table));
    const text = gettext("A batch has at most %(limit)s tables. Untick %(excess)s, and import them in another batch.");
    showProblems(form, [{ message: interpolate(text, { limit: MOST_TABLES, excess }, true) }]);
    return false;
  }

  const loader = new Loader(outlet);
  loader.load(`sources/${source.id}/tables/`, {}, {
    waiting: spinner(gettext("Reading the list of tables…")),
    show(listed) {
      tables = listed;
      return list();
    },
  });
  count();
  const tools = [button(gettext("Tick all matches"), { onclick: tickMatches }), button(gettext("Untick all"), { onclick: tickNone })];
  const chosen = await openDialog({
    title: interpolate(gettext("Tables of %(name)s"), source, true),
    body: [element("div", { class: "batch-tools" }, element("div", { class: "list-search" }, icon("search"), search), tools), outlet],
    extras: status,
    submitLabel: gettext("Add"),
    submit,
  });
  loader.cancel();
  return chosen;
}
