// A queue of uploads into one folder.

import { api, ApiError } from "../ui/api.js";
import { guardUnsaved } from "../ui/unsaved.js";
import { reasonOf } from "../sources/loading.js";
import { askAboutClash } from "./dialogs.js";
import { lineage } from "./paths.js";
import { UploadPanel } from "./upload_panel.js";

// Each holds a thread of the web server for as long as it lasts.
const AT_ONCE = 2;

const isClash = (error) => error.status === 409 && error.problems.some(({ place }) => place === "name");

/** An upload is {file, below, path, batch, stop}. A batch is what was chosen or dropped together. */
export class Uploads {
  #waiting = [];
  #active = new Set();
  #panel = new UploadPanel({ cancelAll: () => this.#cancelAll(), retry: (upload) => this.add([upload]) });
  #question = Promise.resolve();
  #folder;
  #on;

  /** `on` is {stored(), madeFolder(folder)}. */
  constructor(folder, on) {
    this.#folder = folder;
    this.#on = on;
    this.element = this.#panel.element;
    guardUnsaved(() => this.#active.size > 0);
  }

  add(files) {
    if (!files.length) return;
    const batch = { several: files.length > 1, choice: null, folders: new Map([["", this.#folder]]) };
    this.#panel.expect(files.map(({ file }) => file));
    for (const { file, below } of files) {
      this.#waiting.push({ file, below, batch, path: below ? `${below}/${file.name}` : file.name, stop: new AbortController() });
    }
    this.#startNext();
  }

  #cancelAll() {
    this.#panel.drop(this.#waiting.splice(0).map(({ file }) => file));
    for (const { stop } of this.#active) stop.abort();
  }

  #startNext() {
    while (this.#active.size < AT_ONCE && this.#waiting.length) {
      const upload = this.#waiting.shift();
      this.#active.add(upload);
      this.#carryOut(upload).finally(() => {
        this.#active.delete(upload);
        this.#startNext();
      });
    }
  }

  async #carryOut(upload) {
    const line = this.#panel.begin(upload);
    try {
      const stored = await this.#send(upload, line.progress);
      if (!stored) return line.end("skipped", gettext("Skipped"));
      const notes = { kept: interpolate(gettext("Kept as %(name)s"), stored, true), overwritten: pgettext("file", "Overwritten") };
      line.end("stored", notes[stored.outcome] ?? gettext("Uploaded"));
    } catch (error) {
      if (upload.stop.signal.aborted) line.end("skipped", gettext("Cancelled"));
      else if (error instanceof ApiError) line.end("failed", reasonOf(error));
      else throw error;
    }
    // Also after a failure, which may have come once the file was stored.
    return this.#on.stored();
  }

  /** Resolves to the stored file, or to null if the user skipped it. */
  async #send(upload, onProgress) {
    const { file, stop: { signal } } = upload;
    const route = `folders/${(await this.#folderOf(upload)).id}/upload/`;
    async function send(clash) {
      // A refusal that comes while the bytes are being sent looks like a broken connection.
      await api.get(route, { name: file.name, clash, size: file.size }, { signal });
      return api.upload(route, { name: file.name, clash }, file, { signal, onProgress });
    }
    try {
      return await send("refuse");
    } catch (error) {
      if (!isClash(error)) throw error;
    }
    const choice = await this.#choice(upload);
    return choice === "skip" ? null : send(choice);
  }

  /** Finds or makes each subfolder once for a batch, the outermost first. */
  async #folderOf({ below, batch: { folders } }) {
    for (const step of below ? lineage(below) : []) {
      if (!folders.has(step)) folders.set(step, this.#findOrMake(`${this.#folder.path}/${step}`));
      await folders.get(step);
    }
    return folders.get(below);
  }

  async #findOrMake(path) {
    const found = (await api.get("folders/", { path })).results.find((one) => one.path === path);
    if (found) return found;
    const made = await api.post("folders/", { path });
    this.#on.madeFolder(made);
    return made;
  }

  /** One question at a time. Leaving it skips every file of the batch whose name is taken. */
  #choice({ path, batch }) {
    this.#question = this.#question.then(async () => {
      if (batch.choice) return batch.choice;
      const { choice, always } = (await askAboutClash(path, batch.several)) ?? { choice: "skip", always: true };
      if (always) batch.choice = choice;
      return choice;
    });
    return this.#question;
  }
}
