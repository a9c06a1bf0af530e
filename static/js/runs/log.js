import { element } from "../ui/dom.js";
import { formatClock, formatNumber, formatTime } from "../ui/format.js";
import { LOG_LIMIT } from "./watch.js";

// How near to the end the reader must be for new lines to pull the view along.
const TAIL_PIXELS = 30;

function lineOf({ id, at, node, level, text }) {
  return element(
    "div",
    { class: "run-log-line", dataset: { id, level } },
    element("time", { title: formatTime(at) }, formatClock(at)),
    node && element("span", { class: "run-log-node" }, node),
    element("span", { class: "run-log-text" }, text),
  );
}

function noteOn({ run, logsCut }, lines) {
  if (run?.log_dropped) return gettext("This log was older than the space keeps logs, and has been deleted.");
  if (logsCut) {
    return interpolate(gettext("Only the last %(lines)s lines are shown. Download the log to see them all."), { lines: formatNumber(LOG_LIMIT) }, true);
  }
  return lines.length ? "" : gettext("Nothing has been logged yet.");
}

/** The latest lines of a run's log. It follows the tail until the reader scrolls up. */
export class LogPane {
  label = gettext("Log");
  #note = element("p", { class: "run-note" });
  #lines = element("div", { class: "run-log", role: "log" });
  root = element("div", { class: "run-pane", tabindex: 0, onscroll: () => this.#noteScroll() }, this.#note, this.#lines);
  #following = true;
  #only;

  show(watch, only) {
    if (only?.name !== this.#only) {
      this.#lines.replaceChildren();
      this.#following = true;
    }
    this.#only = only?.name;
    const lines = watch.logs.filter((line) => !only || line.node === only.name);
    const lastShown = Number(this.#lines.lastChild?.dataset.id ?? 0);
    this.#lines.append(...lines.filter(({ id }) => id > lastShown).map(lineOf));
    while (this.#lines.childElementCount > lines.length) this.#lines.firstChild.remove();
    this.#note.textContent = noteOn(watch, lines);
    this.#note.hidden = !this.#note.textContent;
    if (this.#following) this.root.scrollTop = this.root.scrollHeight;
  }

  #noteScroll() {
    const { scrollHeight, scrollTop, clientHeight } = this.root;
    this.#following = scrollHeight - scrollTop - clientHeight < TAIL_PIXELS;
  }
}
