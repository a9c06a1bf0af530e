import { api, ApiError } from "../ui/api.js";
import { notice } from "../ui/dom.js";
import { reasonOf } from "./loading.js";

/** Says in `outlet` whether `source` (or null, if unsaved) logs in with `fields`. Resolves to the problems. */
export async function testConnection(outlet, source, fields = {}) {
  outlet.replaceChildren(notice("info", gettext("Connecting…")));
  try {
    const { version } = await api.post(source ? `sources/${source.id}/test/` : "sources/test/", fields);
    outlet.replaceChildren(notice("success", interpolate(gettext("Connected to %(version)s."), { version }, true)));
    return [];
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    outlet.replaceChildren(notice("danger", reasonOf(error)));
    return error.problems;
  }
}
