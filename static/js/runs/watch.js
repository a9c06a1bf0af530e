import { ApiError, api } from "../ui/api.js";

export const LOG_LIMIT = 2000;
const POLL_MS = { first: 150, longest: 800, afterError: 3000 };

export async function stopRun(id) {
  try {
    await api.post(`runs/${id}/stop/`);
  } catch (error) {
    // It has just finished by itself, which is as good.
    if (error.status !== 409) throw error;
  }
}

/**
 * Follows one run until it has finished, and tells of each reply by a "change" event.
 * `run` is null until the first; `logs` keeps the latest lines only; `trouble` is the error that
 * the last request met, if it did.
 */
export class RunWatch extends EventTarget {
  run = null;
  nodes = [];
  logs = [];
  logsCut = false;
  trouble = null;
  #pause = POLL_MS.first;
  #timer;
  #round = 0;

  constructor(id) {
    super();
    this.id = id;
    this.refresh();
  }

  get active() {
    return !this.run?.finished;
  }

  /** Call `listener(run)` after each reply. */
  onRun(listener) {
    this.addEventListener("change", () => this.run && listener(this.run));
  }

  async stop() {
    await stopRun(this.id);
    await this.refresh();
  }

  /** Ask at once, and go on asking if the run is unfinished: as after a resume. */
  refresh() {
    this.close();
    this.#pause = POLL_MS.first;
    return this.#poll(this.#round);
  }

  close() {
    clearTimeout(this.#timer);
    this.#round += 1;
  }

  async #poll(round) {
    const after = this.logs.at(-1)?.id ?? 0;
    const reply = await api.get(`runs/${this.id}/watch/`, { after }).catch((error) => ({ error }));
    if (round !== this.#round) return;
    const pause = reply.error ? this.#noteError(reply.error) : this.#note(reply);
    if (pause !== null) this.#timer = setTimeout(() => this.#poll(round), pause);
    this.dispatchEvent(new Event("change"));
  }

  #note({ run, nodes, logs, more }) {
    const lines = [...this.logs, ...logs];
    Object.assign(this, { run, nodes, logs: lines.slice(-LOG_LIMIT), trouble: null });
    this.logsCut ||= lines.length > LOG_LIMIT;
    if (more) return 0;
    this.#pause = Math.min(this.#pause * 1.3, POLL_MS.longest);
    return run.finished ? null : this.#pause;
  }

  #noteError(error) {
    this.trouble = error;
    const isFinal = error instanceof ApiError && error.status >= 400 && error.status < 500;
    return isFinal ? null : POLL_MS.afterError;
  }
}
