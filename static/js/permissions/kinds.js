// What permissions are given on, and the words for it.

import { api } from "../ui/api.js";

export const RIGHTS = {
  read: pgettext("right", "Read"),
  write: pgettext("right", "Read and write"),
  use: pgettext("right", "Use"),
  operate: pgettext("right", "Operate"),
};

let loading;

/** Resolves to a Map from each kind's key to its {key, title, switch, rights}. */
export function loadKinds() {
  loading ??= api.get("grants/kinds/").then(
    (kinds) => new Map(kinds.map((kind) => [kind.key, kind])),
    (error) => {
      loading = null;
      throw error;
    },
  );
  return loading;
}
