// How far the uploads are, and what became of each.

import { iconButton } from "../graph/controls.js";
import { button, element, icon } from "../ui/dom.js";
import { formatBytes, formatNumber } from "../ui/format.js";

const MOST_LINES = 200;
const ICONS = { stored: "circle-check", skipped: "circle-minus", failed: "alert-circle" };

const bytesOf = (files) => files.reduce((sum, { size }) => sum + size, 0);

export class UploadPanel {
  #summary = element("span", { role: "status" });
  #bar = element("progress", { "aria-label": gettext("Uploads") });
  #lines = element("ul");
  #close = iconButton("x", gettext("Close"), () => this.#reset());
  #cancel;
  #retry;
  #counts;

  constructor({ cancelAll, retry }) {
    this.#retry = retry;
    this.#cancel = button(gettext("Cancel all"), { small: true, kind: "ghost", onclick: cancelAll });
    const head = element("header", {}, this.#summary, this.#bar, this.#cancel, this.#close);
    this.element = element("section", { class: "card uploads", "aria-label": gettext("Uploads") }, head, this.#lines);
    this.#reset();
  }

  expect(files) {
    this.#count({ open: files.length, bytes: bytesOf(files) });
    this.element.hidden = false;
  }

  /** For files that were expected, and will not begin. */
  drop(files) {
    this.#count({ open: -files.length, skipped: files.length, bytes: -bytesOf(files) });
  }

  /** Gives `progress(bytes)` and `end(state, note)` for the upload's line. */
  begin(upload) {
    const { file, path, stop } = upload;
    const name = element("span", { class: "text-truncate", title: path }, path);
    const bar = element("progress", { max: file.size || 1, value: 0, "aria-label": path });
    const cancel = iconButton("x", gettext("Cancel"), () => stop.abort());
    const line = element("li", {}, icon("loader-2", "spin"), name, element("small", {}, formatBytes(file.size)), bar, cancel);
    this.#lines.prepend(line);
    let counted = 0;

    const progress = (bytes) => {
      this.#count({ sent: bytes - counted });
      bar.value = counted = bytes;
    };
    const again = () => {
      line.remove();
      this.#count({ failed: -1 });
      this.#retry(upload);
    };
    const end = (state, note) => {
      progress(file.size);
      line.dataset.state = state;
      line.replaceChildren(icon(ICONS[state]), name, element("small", {}, note));
      if (state === "failed") line.append(button(gettext("Try again"), { small: true, onclick: again }));
      // Failures stay, however many files follow.
      [...this.#lines.querySelectorAll("[data-state=stored], [data-state=skipped]")].slice(MOST_LINES).forEach((old) => old.remove());
      this.#count({ open: -1, [state]: 1 });
      if (!this.#counts.open) this.#lines.prepend(...this.#lines.querySelectorAll("[data-state=failed]"));
    };
    return { progress, end };
  }

  #reset() {
    this.#counts = { open: 0, stored: 0, skipped: 0, failed: 0, bytes: 0, sent: 0 };
    this.#lines.replaceChildren();
    this.element.hidden = true;
  }

  #count(changes) {
    for (const [name, change] of Object.entries(changes)) this.#counts[name] += change;
    const { open, stored, skipped, failed, bytes, sent } = this.#counts;
    const say = (text, count) => count > 0 && interpolate(text, { count: formatNumber(count) }, true);
    const summary = [
      say(gettext("%(count)s uploaded"), stored),
      say(gettext("%(count)s skipped"), skipped),
      say(gettext("%(count)s failed"), failed),
      say(gettext("%(count)s to go"), open),
    ].filter(Boolean).join(" · ");
    if (summary !== this.#summary.textContent) this.#summary.textContent = summary; // a screen reader would repeat it
    Object.assign(this.#bar, { max: bytes || 1, value: sent, hidden: !open });
    this.#cancel.hidden = !open;
    this.#close.hidden = open > 0;
  }
}
