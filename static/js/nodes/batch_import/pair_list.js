// The tables of a batch, and what is done to several of them at once.

import { button, element, emptyState } from "../../ui/dom.js";
import { createTables } from "../../warehouse/tables_dialog.js";
import { Pair } from "./pair.js";
import { Questions } from "./questions.js";
import { MOST_TABLES, chooseTables, tally } from "./table_choice.js";

export class PairList {
  pairs = [];
  source;
  #params;
  #targets;
  #changed;
  #questions = new Questions();
  #rows = element("div");
  #count = element("span", { class: "text-secondary me-auto", role: "status" });
  #filterHeading = element("span", {}, gettext("Filter"));
  #tickAll = element("input", { type: "checkbox", class: "form-check-input", "aria-label": gettext("Select all"), onchange: ({ target }) => this.#tickEach(target.checked) });
  #addButton = button(gettext("Add tables"), { icon: "plus", onclick: () => this.add() });
  #createButton = button("", { onclick: () => this.#create(this.#ticked.length ? this.#ticked : this.#targetless) });
  #removeButton = button(gettext("Remove selected"), { onclick: () => this.#remove(this.#ticked) });
  #empty = emptyState({
    icon: "stack-2",
    title: gettext("No tables yet"),
    text: gettext("Choose a source and add its tables. Each becomes a table import on the canvas."),
  });
  #grid;

  /** `changed()` is called when a pair comes, goes or gets another target. */
  constructor({ params, targets, changed }) {
    [this.#params, this.#targets, this.#changed] = [params, targets, changed];
    const heading = (text, wide) => element("span", { class: wide && "batch-wide" }, text);
    const headings = [heading(gettext("Source table"), true), heading(gettext("Concurrency")), this.#filterHeading, heading(gettext("Target"), true), heading(gettext("Field mapping"), true)];
    this.#grid = element("div", { class: "batch-grid" }, element("div", { class: "batch-row batch-headings" }, this.#tickAll, headings), this.#rows);
    const tools = element("div", { class: "batch-tools" }, this.#addButton, this.#count, this.#createButton, this.#removeButton);
    this.root = element("div", { class: "batch-list" }, tools, this.#grid, this.#empty);
  }

  /** Empties the list. `source` may be undefined. */
  begin(source) {
    this.source = source;
    this.#remove(this.pairs);
  }

  async add() {
    const tables = await chooseTables(this.source, this.pairs.map(({ config }) => config.table));
    const batch = {
      source: this.source,
      params: this.#params,
      filters: this.#filters,
      targets: this.#targets,
      questions: this.#questions,
      takenTargets: (pair) => new Set(this.pairs.filter((other) => other !== pair).map(({ config }) => config.target)),
      changed: () => this.#refresh(),
      create: (pairs) => this.#create(pairs),
      remove: (pairs) => this.#remove(pairs),
    };
    const added = (tables ?? []).map((table) => new Pair(table, batch));
    this.pairs = [...this.pairs, ...added];
    this.#rows.append(...added.map(({ root }) => root));
    this.#refresh();
  }

  /** Whether each pair has a target of its own. Those without are told so. */
  checkTargets() {
    const wrong = this.pairs.filter((pair) => {
      const { target } = pair.config;
      const first = this.pairs.find(({ config }) => config.target === target);
      if (target && first === pair) return false;
      const taken = interpolate(gettext("%(target)s is already the target of %(table)s."), first.config, true);
      pair.showProblems([{ place: "target", message: target ? taken : gettext("Choose a target, or create one.") }]);
      return true;
    });
    wrong[0]?.root.scrollIntoView({ block: "center" });
    return !wrong.length;
  }

  destroy() {
    for (const pair of this.pairs) pair.destroy();
    this.pairs = [];
  }

  get #filters() {
    return this.source?.kind !== "mongodb";
  }

  get #ticked() {
    return this.pairs.filter(({ tick }) => tick.checked);
  }

  get #targetless() {
    return this.pairs.filter(({ config }) => !config.target);
  }

  #tickEach(checked) {
    for (const { tick } of this.pairs) tick.checked = checked;
    this.#refresh();
  }

  #remove(gone) {
    for (const pair of gone) pair.destroy();
    this.pairs = this.pairs.filter((pair) => !gone.includes(pair));
    this.#refresh();
  }

  async #propose(pairs) {
    const definitions = [];
    for (const pair of pairs) {
      const progress = { number: definitions.length + 1, total: pairs.length };
      this.#count.textContent = interpolate(gettext("Reading table %(number)s of %(total)s…"), progress, true);
      definitions.push(await pair.propose());
    }
    this.#refresh();
    return definitions;
  }

  async #create(wanted) {
    const definitions = await this.#propose(wanted);
    // A table that could not be read says so in its row, and one may have been removed meanwhile.
    const proposals = wanted
      .map((pair, index) => ({ pair, label: pair.config.table, definition: definitions[index] }))
      .filter(({ pair, definition }) => definition && this.pairs.includes(pair));
    const tables = proposals.length > 0 && (await createTables(proposals));
    if (!tables) return;
    for (const [index, { pair }] of proposals.entries()) {
      this.#targets.add(tables[index]);
      pair.tick.checked = false;
      pair.setTarget(tables[index]);
    }
  }

  #refresh() {
    const [total, ticked] = [this.pairs.length, this.#ticked.length];
    this.#count.textContent = total ? tally(total) : "";
    this.#tickAll.checked = total > 0 && ticked === total;
    this.#tickAll.indeterminate = ticked > 0 && ticked < total;
    this.#addButton.disabled = !this.source || total >= MOST_TABLES;
    this.#addButton.classList.toggle("btn-primary", !total);
    this.#createButton.textContent = ticked ? gettext("Create targets for selected") : gettext("Create missing targets");
    this.#createButton.disabled = !ticked && !this.#targetless.length;
    this.#removeButton.disabled = !ticked;
    this.#filterHeading.hidden = !this.#filters;
    this.#grid.classList.toggle("batch-unfiltered", !this.#filters);
    this.#grid.hidden = !total;
    this.#empty.hidden = total > 0;
    this.#changed();
  }
}
