// A batch asks its source about each of its tables. One question at a time spares the source.

import { api } from "../../ui/api.js";

export class Questions {
  #last = Promise.resolve();

  /** As `api.get`. One whose `signal` is aborted before its turn is never sent. */
  ask(path, query, signal) {
    const answer = this.#last.then(() => api.get(path, query, { signal }));
    this.#last = answer.catch(() => {});
    return answer;
  }
}
