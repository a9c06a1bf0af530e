// Over the graph: where the user is, a search of the whole space, and which version is drawn.

import { api } from "../ui/api.js";
import { element, icon } from "../ui/dom.js";
import { picker } from "../ui/pickers.js";
import { tableOption } from "../warehouse/table_options.js";
import { addressOf, focusedOn, hasSubject, wholeSpace } from "./address.js";
import { segments } from "./drawing.js";
import { partsOf, spotOf } from "./model.js";
import { nameOfCard } from "./replies.js";

async function search(typed, { drafts }) {
  const found = typed.trim() ? await api.get("lineage/search/", { q: typed.trim(), drafts }) : [];
  return found.map(({ card, column, detail, model_version }) => ({
    ...tableOption({ name: column === null ? card.name : `${card.name}.${column}`, display_name: detail, model_version }),
    value: spotOf(card.id, column),
  }));
}

function subjectName(place, { cards = [], focus = [], jobs = {} }) {
  const first = cards.find(({ id }) => id === focus[0]);
  if (place.job) return jobs[place.job]?.name ?? gettext("Job");
  if (place.source) return first?.detail || first?.name || gettext("Source");
  return first ? nameOfCard(first) : (place.table ?? place.card);
}

export class Bar {
  #place;
  #go;
  #way = element("h1", { class: "lineage-way" });
  #directions = segments(
    gettext("Direction"),
    new Map([["up", gettext("Upstream")], ["both", gettext("Both ways")], ["down", gettext("Downstream")]]),
    (direction) => this.#go({ ...this.#place, direction: direction === "both" ? null : direction }),
  );
  #versions = segments(gettext("Version of the jobs"), new Map([[false, gettext("Submitted")], [true, gettext("Drafts")]]), (drafts) =>
    this.#go({ ...this.#place, drafts: drafts ? "1" : null }),
  );

  constructor(container, go) {
    this.#go = go;
    const label = gettext("Go to a table or column");
    const select = element("select", { id: "lineage-search", class: "form-select" });
    const finder = element("div", { class: "lineage-search" }, element("label", { class: "visually-hidden", for: select.id }, label), select);
    container.append(element("header", { class: "lineage-bar" }, this.#way, finder, this.#directions.root, this.#versions.root));
    const found = picker(select, {
      placeholder: label,
      search: (typed) => search(typed, this.#place),
      onChange: (spot) => {
        if (!spot) return;
        const { table, column } = partsOf(spot);
        found.value = "";
        go(focusedOn(this.#place, table, column));
      },
    });
  }

  /** `reply` is empty until the server has answered. */
  show(place, reply = {}) {
    this.#place = place;
    this.#versions.show(Boolean(place.drafts));
    this.#directions.show(place.direction ?? "both");
    this.#directions.root.hidden = !hasSubject(place);
    const steps = [
      [gettext("Whole space"), wholeSpace(place)],
      hasSubject(place) && [subjectName(place, reply), { ...place, column: null }],
      hasSubject(place) && place.column && [place.column, place],
    ].filter(Boolean);
    const [last] = steps.pop();
    this.#way.replaceChildren(...steps.flatMap(([name, target]) => [this.#link(name, target), icon("chevron-right")]), element("span", {}, last));
  }

  #link(name, target) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.#go(target);
    };
    return element("a", { href: addressOf(target), onclick }, name);
  }
}
