import { api } from "../ui/api.js";
import { element, notice } from "../ui/dom.js";

/** Shows in `outlet` that `host` (or null, if unsaved) logs in with `fields`. Resolves to what the server said. */
export async function testLogin(outlet, host, fields = {}) {
  outlet.replaceChildren(notice("info", gettext("Connecting…")));
  try {
    const server = await api.post(host ? `hosts/${host.id}/test/` : "hosts/test/", fields);
    const key = element("div", {}, gettext("Host key"), " ", element("span", { class: "mono" }, server.fingerprint));
    outlet.replaceChildren(notice("success", interpolate(gettext("Connected to %(version)s."), server, true), key));
    outlet.scrollIntoView({ block: "nearest" });
    return server;
  } catch (error) {
    outlet.replaceChildren();
    throw error;
  }
}
