// Asking a source takes time and may fail. Both are shown where the answer would go.

import { api, ApiError } from "../ui/api.js";
import { button, element, notice, spinner } from "../ui/dom.js";

/** A refusal's words, without the keys that it blames. */
export function reasonOf(error) {
  return error.problems.map(({ message }) => message).join(" ") || error.detail;
}

export function failureNotice(error, retry) {
  const again = button(gettext("Try again"), { icon: "refresh", small: true, onclick: retry });
  return notice("danger", element("div", { class: "d-flex align-items-start justify-content-between gap-3" }, reasonOf(error), again));
}

/** Shows one answer at a time in `outlet`: a newer request drops the one still under way. */
export class Loader {
  #outlet;
  #pending;

  constructor(outlet) {
    this.#outlet = outlet;
  }

  /** `show(reply)` gives the outlet's contents; `waiting` and `failed(error)` add to the defaults. */
  async load(path, query, { show, waiting = spinner(), failed }) {
    this.cancel();
    const { signal } = (this.#pending = new AbortController());
    this.#fill(waiting);
    try {
      const reply = await api.get(path, query, { signal });
      if (!signal.aborted) this.#fill(show(reply));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      this.#fill(failureNotice(error, () => this.load(path, query, { show, waiting, failed })), failed?.(error));
    }
  }

  cancel() {
    this.#pending?.abort();
  }

  #fill(...contents) {
    this.#outlet.replaceChildren(...contents.filter(Boolean));
  }
}
