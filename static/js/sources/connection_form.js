// Where a source is and how to log in: as separate fields, or as one URL.

import { element, icon } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";

const OPTION_LABELS = { sslmode: gettext("TLS mode"), sslrootcert: gettext("CA certificate file") };

function kindChoice(kind, checked, onchange) {
  const radio = element("input", { type: "radio", class: "form-check-input", name: "kind", value: kind.kind, checked, onchange });
  return element("label", {}, icon(kind.icon), kind.name, radio);
}

function optionField(name, choices, value = "") {
  const label = OPTION_LABELS[name] ?? name;
  if (!choices.length) return field({ label, value, dataset: { option: name } });
  const options = [{ value: "", label: gettext("Default") }, ...choices.map((one) => ({ value: one, label: one }))];
  return field({ label, type: "select", options, value: choices.includes(value) ? value : "", dataset: { option: name } });
}

function separateFields(kinds, source, onpaste) {
  const port = field({ label: gettext("Port"), name: "port", type: "number", value: source?.port, min: 1, max: 65535 });
  const options = element("div", { class: "pair", "data-place": "options" });
  const login = {
    database: field({ label: gettext("Database"), name: "database", value: source?.database, spellcheck: "false" }),
    user: field({ label: gettext("User"), name: "user", value: source?.user, spellcheck: "false" }),
  };
  let kind;

  function readOptions() {
    const filled = [...options.querySelectorAll("[data-option]")].filter(({ value }) => value);
    return Object.fromEntries(filled.map(({ dataset, value }) => [dataset.option, value]));
  }

  function chooseKind(chosen, values) {
    if (["", String(kind?.default_port)].includes(port.control.value)) port.control.value = chosen.default_port;
    kind = chosen;
    for (const [name, { control }] of Object.entries(login)) control.placeholder = kind.needs.includes(name) ? "" : gettext("Optional");
    login.database.hidden = login.database.control.disabled = !kind.has_database;
    options.replaceChildren(...Object.entries(kind.options).map(([name, choices]) => optionField(name, choices, values[name])));
  }

  chooseKind(kinds.find((one) => one.kind === source?.kind) ?? kinds[0], source?.options ?? {});
  const choices = kinds.map((one) => kindChoice(one, one === kind, () => chooseKind(one, readOptions())));
  const host = field({ label: gettext("Host"), name: "host", value: source?.host, placeholder: "db.example.com", spellcheck: "false", onpaste });
  const root = element(
    "fieldset",
    {},
    element("div", { class: "source-kinds", role: "radiogroup", "aria-label": gettext("Kind") }, choices),
    element("div", { class: "pair server" }, host, port),
    element("div", { class: "pair" }, login.database, login.user),
  );
  return { root, options, read: () => ({ database: "", ...readForm(root), options: readOptions() }) };
}

function passwordFields(source) {
  const stored = source?.has_password;
  const password = field({
    label: gettext("Password"),
    name: "password",
    type: "password",
    // Keeps the browser from filling in the password of Headrace itself.
    autocomplete: "new-password",
    placeholder: stored ? gettext("Leave empty to keep the stored one") : null,
  });
  const forget = field({
    label: gettext("Log in without a password"),
    type: "checkbox",
    onchange: ({ target }) => (password.control.disabled = target.checked),
  });
  return {
    root: element("div", {}, password, stored && forget),
    read: () => (forget.control.checked ? "" : password.control.value || null),
  };
}

/** `extras` belong among the form's rarely needed fields. */
export function connectionForm(kinds, source) {
  const url = field({
    label: gettext("URL"),
    name: "url",
    placeholder: "mysql://reader@db.example.com:3306/shop",
    hint: gettext("JDBC URLs work too. A password in the URL is taken out and stored encrypted."),
    spellcheck: "false",
  });
  const fields = separateFields(kinds, source, (event) => {
    const pasted = event.clipboardData.getData("text").trim();
    if (!pasted.includes("://")) return;
    event.preventDefault();
    useUrl(true);
    url.control.value = pasted;
    url.control.focus();
  });
  const password = passwordFields(source);
  const tabs = [gettext("Separate fields"), gettext("One URL")].map((label, index) =>
    element("button", { type: "button", role: "tab", onclick: () => useUrl(index === 1) }, label),
  );

  function useUrl(wanted) {
    url.hidden = !wanted;
    fields.root.hidden = fields.options.hidden = wanted;
    tabs[0].ariaSelected = String(!wanted);
    tabs[1].ariaSelected = String(wanted);
  }

  useUrl(false);
  return {
    root: element("div", {}, element("div", { class: "tabs", role: "tablist" }, tabs), fields.root, url, password.root),
    extras: fields.options,
    read: () => ({ ...(url.hidden ? fields.read() : { url: url.control.value }), password: password.read() }),
  };
}
