// The fields of a channel's form, made from what the server says about its kind.

import { field } from "../ui/forms.js";
import { pageData } from "../ui/page.js";

const WIDE = ["url", "addresses", "api_url", "room_id"];

function entriesOf(text) {
  return text.split(/[\s,;，；]+/).filter(Boolean);
}

/** A stored secret is never shown. It is kept unless another is typed, or it is removed. */
function secretField(setting, shared, stored) {
  // An address is easier to check when it can be read while it is pasted.
  const type = setting.name === "url" ? "text" : "password";
  const placeholder = stored ? gettext("Stored. Leave empty to keep it.") : undefined;
  const made = field({ ...shared, type, placeholder, required: setting.required && !stored, autocomplete: type === "text" ? "off" : "new-password" });
  const remove = stored && !setting.required && field({ label: gettext("Remove the stored value"), type: "checkbox" });
  if (remove) {
    remove.control.addEventListener("change", () => (made.control.disabled = remove.control.checked));
    made.append(remove.firstChild);
  }
  return [made, () => (made.control.disabled ? null : made.control.value || undefined)];
}

function settingField(setting, channel) {
  const { name, label, hint, required } = setting;
  const shared = { label, hint, name: `settings.${name}` };
  if (setting.type === "secret") return secretField(setting, shared, channel?.secrets.includes(name));
  const value = channel?.settings[name] ?? setting.default ?? undefined;
  if (setting.type === "list") {
    const made = field({ ...shared, required, type: "textarea", value: value?.join("\n") });
    return [made, () => entriesOf(made.control.value)];
  }
  const made = field({ ...shared, required, value, type: setting.type === "choice" ? "select" : setting.type, options: setting.choices });
  return [made, () => made.control.value];
}

/** `channel` is null for a new one. */
export function settingFields(kind, channel) {
  const parts = kind.settings.map((setting) => [setting.name, ...settingField(setting, channel)]);
  for (const [name, made] of parts) made.classList.toggle("whole-row", WIDE.includes(name));
  return { fields: parts.map(([, made]) => made), read: () => Object.fromEntries(parts.map(([name, , read]) => [name, read()])) };
}

/** Whom a test goes to. Null for a channel that takes no recipients. */
export function testRecipientsField({ need, by_email: byEmail, hint }) {
  if (need === "none") return null;
  const label = byEmail ? gettext("Send the test to") : gettext("Mention in the test");
  const made = field({ label, hint, name: "recipients", value: need === "required" ? pageData("own-email") : "" });
  return Object.assign(made, { read: () => entriesOf(made.control.value) });
}
