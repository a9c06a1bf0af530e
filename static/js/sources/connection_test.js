import { api, ApiError } from "../ui/api.js";
import { element, notice } from "../ui/dom.js";
import { reasonOf } from "./loading.js";

/** Says in `outlet` whether `source` (or null, if unsaved) logs in with `fields`. Resolves to the problems, and an SFTP server's key. */
export async function testConnection(outlet, source, fields = {}) {
  outlet.replaceChildren(notice("info", gettext("Connecting…")));
  try {
    const { version, fingerprint, host_key: hostKey } = await api.post(source ? `sources/${source.id}/test/` : "sources/test/", fields);
    const key = fingerprint && element("div", { class: "text-break" }, gettext("Host key"), " ", element("code", {}, fingerprint));
    outlet.replaceChildren(notice("success", interpolate(gettext("Connected to %(version)s."), { version }, true), key));
    return { problems: [], hostKey };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    outlet.replaceChildren(notice("danger", reasonOf(error)));
    return { problems: error.problems };
  }
}
