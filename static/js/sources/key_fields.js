// What only an SFTP source has: a private key in place of a password, and a pinned host key.

import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";

/** `changed()` is called when the way of logging in changes. */
export function keyFields(source, changed) {
  const options = [
    { value: "password", label: gettext("Password") },
    { value: "key", label: gettext("Private key") },
  ];
  const login = field({ label: gettext("Logs in with"), type: "select", options, value: source?.has_private_key ? "key" : "password", onchange: changed });
  const key = field({
    label: gettext("Private key"),
    name: "private_key",
    type: "textarea",
    class: "form-control mono",
    spellcheck: "false",
    placeholder: source?.has_private_key ? gettext("Leave empty to keep the stored one") : null,
    hint: gettext("Paste the whole file, such as id_ed25519."),
  });
  const pinAnew = field({ label: gettext("Pin the key that the server presents now"), type: "checkbox", hint: gettext("For a server that was set up anew. Give the password or private key again.") });
  const pin = element("div", {}, source?.host_key ? pinAnew : element("p", { class: "form-hint" }, gettext("Saving pins the server's host key. Test first to see its fingerprint.")));
  const root = element("div", {}, login, key);
  const usesKey = () => !root.hidden && login.control.value === "key";

  return {
    root,
    pin,
    usesKey,
    /** A passphrase is only taken together with its key. */
    show(wanted, passphraseTyped) {
      root.hidden = pin.hidden = !wanted;
      key.hidden = !usesKey();
      key.control.required = usesKey() && (passphraseTyped || !source?.has_private_key);
    },
    read() {
      if (root.hidden) return {};
      const given = key.control.value ? { private_key: key.control.value } : { password: null };
      return { ...(usesKey() && given), host_key: pinAnew.control.checked ? "" : null };
    },
  };
}
