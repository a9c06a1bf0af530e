// The tables that an import may write. There may be thousands, so only those met so far are known.

import { api } from "../../ui/api.js";

export class Targets {
  #known = new Map();
  #offered;
  /** Those offered before anything is typed. */
  first = [];

  /** `chosen` is loaded even if the user may not write it. With `layer`, only its tables are offered; `narrowing` overrides that query. */
  static async load(chosen, layer, narrowing) {
    const targets = new Targets();
    targets.#offered = { writable: true, layer, ...narrowing };
    const [first, saved] = await Promise.all([targets.search(""), chosen ? targets.#fetch({ name: chosen }) : []]);
    targets.first = [...first, ...saved.filter(({ name }) => !first.some((one) => one.name === name))];
    return targets;
  }

  search(words) {
    return this.#fetch({ ...this.#offered, search: words });
  }

  add(table) {
    this.#known.set(table.name, table);
  }

  named(name) {
    return this.#known.get(name);
  }

  async #fetch(query) {
    const { results } = await api.get("tables/", query);
    for (const table of results) this.add(table);
    return results;
  }
}
