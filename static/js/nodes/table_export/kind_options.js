// The section that a kind of target adds to the editor. Its module is named by its exporter.

import { element } from "../../ui/dom.js";

export class KindOptions {
  root = element("div");
  #form;
  #reload;
  #kind;
  #section;
  #state;
  // By kind, so that a slip in a picker does not cost what was typed.
  #kept = new Map();

  /** `reload()` reads the target's fields again, for an option that changes them. */
  constructor(form, reload) {
    this.#form = form;
    this.#reload = reload;
  }

  async suit(kind) {
    const { config, edit, readOnly } = this.#form;
    if (kind === this.#kind) return;
    if (this.#kind) {
      this.#kept.set(this.#kind, config.options);
      edit({ options: this.#kept.get(kind) ?? {} });
    }
    this.destroy();
    this.#kind = kind;
    if (!kind.editor) return;
    const { mount } = await import(kind.editor);
    if (kind !== this.#kind) return;
    const container = element("div");
    this.root.replaceChildren(container);
    this.#section = await mount(container, {
      options: { ...kind.options, ...config.options },
      edit: (changes) => edit({ options: { ...config.options, ...changes } }),
      reload: this.#reload,
      readOnly,
    });
    if (this.#state) this.update(this.#state);
  }

  update(state) {
    this.#state = state;
    this.#section?.update?.(state);
  }

  destroy() {
    this.#section?.destroy?.();
    this.#section = this.#kind = undefined;
    this.root.replaceChildren();
  }
}
