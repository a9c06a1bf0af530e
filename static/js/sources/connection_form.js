// Where a source is and how to log in: as separate fields, or as one URL.

import { element, icon } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";
import { keyFields } from "./key_fields.js";

export const OPTION_LABELS = {
  sslmode: gettext("TLS mode"),
  sslrootcert: gettext("CA certificate file"),
  sasl_mechanism: gettext("SASL mechanism"),
  nodes: gettext("Servers of the cluster (host:port, …)"),
  encoding: gettext("Encoding of names"),
  pipelining: gettext("Pipelining of commands"),
  tls: gettext("Start of TLS"),
  auth: gettext("Sign-in method"),
  staging: gettext("Staging folder (WebHDFS)"),
  staging_location: gettext("Staging folder as Hive reads it"),
  fingerprint: gettext("Certificate fingerprint (SHA-256)"),
  schema: gettext("Schema"),
};
const OPTION_EXAMPLES = { staging: "webhdfs://namenode:9870/tmp/headrace", staging_location: "hdfs://cluster/tmp/headrace" };
const OPTION_HINTS = {
  staging: gettext("For large or confidential data. Without it, rows travel inside statements, which the server logs."),
  staging_location: gettext("Only if Hive reaches that folder by another address."),
};
const USUAL_WORDS = { database: gettext("Database"), user: gettext("User"), password: gettext("Password"), host: "db.example.com", url: "mysql://reader@db.example.com:3306/shop" };
const OWN_WORDS = {
  hive: { host: "hive.example.com", url: "hive://etl@hive.example.com:10000/reports" },
  kafka: { host: "kafka1.example.com", url: "kafka://kafka1.example.com:9092" },
  maxcompute: {
    database: gettext("Project"),
    user: "AccessKey ID",
    password: "AccessKey Secret",
    host: "service.cn-hangzhou.maxcompute.aliyun.com",
    url: "maxcompute://ACCESS_KEY_ID@service.cn-hangzhou.maxcompute.aliyun.com/my_project",
  },
};
const FTPS_PORTS = { explicit: 21, implicit: 990 };

/** A kind's labels, and its examples of a host and a URL. */
function wordsOf({ kind, holds_files: holdsFiles }) {
  const ofFiles = { database: gettext("Start directory"), host: "files.example.com", url: `${kind}://feed@files.example.com/outgoing` };
  return { ...USUAL_WORDS, ...(holdsFiles ? ofFiles : OWN_WORDS[kind]) };
}

function kindChoice(kind, checked, onchange) {
  const radio = element("input", { type: "radio", class: "form-check-input", name: "kind", value: kind.kind, checked, onchange });
  return element("label", {}, icon(kind.icon), kind.name, radio);
}

function optionField(name, choices, value = "") {
  const label = OPTION_LABELS[name] ?? name;
  if (!choices.length) return field({ label, value, placeholder: OPTION_EXAMPLES[name], hint: OPTION_HINTS[name], dataset: { option: name } });
  const options = [{ value: "", label: gettext("Default") }, ...choices.map((one) => ({ value: one, label: one }))];
  return field({ label, type: "select", options, value: choices.includes(value) ? value : "", dataset: { option: name } });
}

function separateFields(kinds, source, { first, onpaste, kindChanged }) {
  const port = field({ label: gettext("Port"), name: "port", type: "number", value: source?.port, min: 1, max: 65535 });
  const options = element("div", { class: "pair", "data-place": "options", onchange: followTls });
  const host = field({ label: gettext("Host"), name: "host", value: source?.host, spellcheck: "false", onpaste });
  const login = {
    database: field({ label: gettext("Database"), name: "database", value: source?.database, spellcheck: "false" }),
    user: field({ label: gettext("User"), name: "user", value: source?.user, spellcheck: "false" }),
  };
  let kind;

  function readOptions() {
    const filled = [...options.querySelectorAll("[data-option]")].filter(({ value }) => value);
    return Object.fromEntries(filled.map(({ dataset, value }) => [dataset.option, value]));
  }

  function followTls({ target }) {
    if (target.dataset.option !== "tls" || !Object.values(FTPS_PORTS).includes(port.control.valueAsNumber)) return;
    port.control.value = FTPS_PORTS[target.value || "explicit"];
  }

  function chooseKind(chosen, values) {
    if (["", String(kind?.default_port)].includes(port.control.value)) port.control.value = chosen.default_port;
    kind = chosen;
    const words = wordsOf(kind);
    for (const [name, one] of Object.entries(login)) {
      one.querySelector("label").textContent = words[name];
      one.control.placeholder = kind.needs.includes(name) ? "" : gettext("Optional");
    }
    if (kind.holds_files && !kind.needs.includes("user")) login.user.control.placeholder = "anonymous";
    host.control.placeholder = words.host;
    login.database.hidden = login.database.control.disabled = !kind.has_database;
    options.replaceChildren(...Object.entries(kind.options).map(([name, choices]) => optionField(name, choices, values[name])));
  }

  chooseKind(kinds.find((one) => one.kind === (source?.kind ?? first)) ?? kinds[0], source?.options ?? {});
  const choices = kinds.map((one) =>
    kindChoice(one, one === kind, () => {
      chooseKind(one, readOptions());
      kindChanged();
    }),
  );
  const root = element(
    "fieldset",
    {},
    element("div", { class: "source-kinds", role: "radiogroup", "aria-label": gettext("Kind") }, choices),
    element("div", { class: "pair server" }, host, port),
    element("div", { class: "pair" }, login.database, login.user),
  );
  return { root, options, kind: () => kind, read: () => ({ database: "", ...readForm(root), options: readOptions() }) };
}

function passwordFields(source) {
  const stored = source?.has_password;
  const password = field({
    label: gettext("Password"),
    name: "password",
    type: "password",
    // Keeps the browser from filling in the password of Headrace itself.
    autocomplete: "new-password",
  });
  const forget = field({
    label: gettext("Log in without a password"),
    type: "checkbox",
    onchange: ({ target }) => (password.control.disabled = target.checked),
  });
  return {
    root: element("div", {}, password, stored && forget),
    read: () => (forget.control.checked ? "" : password.control.value || null),
    show({ sftp, passphrase, label }) {
      password.querySelector("label").textContent = passphrase ? gettext("Passphrase") : label;
      const kept = stored && passphrase === source.has_private_key;
      const otherwise = passphrase ? gettext("Only if the key is encrypted.") : "";
      password.control.placeholder = kept ? gettext("Leave empty to keep the stored one") : otherwise;
      forget.hidden = sftp;
      if (sftp) forget.control.checked = password.control.disabled = false;
    },
  };
}

/** `extras` belong among the form's rarely needed fields. `kindChanged(kind)` is called at once too. */
export function connectionForm(kinds, source, { first, kindChanged }) {
  const url = field({
    label: gettext("URL"),
    name: "url",
    oninput: showKind,
    hint: gettext("JDBC URLs work too. A password in the URL is taken out and stored encrypted."),
    spellcheck: "false",
  });
  const fields = separateFields(kinds, source, { first, onpaste, kindChanged: showKind });
  const keys = keyFields(source, showKind);

  function onpaste(event) {
    const pasted = event.clipboardData.getData("text").trim();
    if (!pasted.includes("://")) return;
    event.preventDefault();
    url.control.value = pasted;
    useUrl(true);
    url.control.focus();
  }

  function showKind() {
    const scheme = url.control.value.trim().toLowerCase().split("://")[0];
    const kind = (!url.hidden && kinds.find((one) => one.kind === scheme)) || fields.kind();
    const words = wordsOf(kind);
    url.control.placeholder = words.url;
    keys.show(kind.kind === "sftp", Boolean(password.read()));
    password.show({ sftp: kind.kind === "sftp", passphrase: keys.usesKey(), label: words.password });
    kindChanged(kind);
  }

  const password = passwordFields(source);
  password.root.addEventListener("input", showKind);
  const tabs = [gettext("Separate fields"), gettext("One URL")].map((label, index) =>
    element("button", { type: "button", role: "tab", onclick: () => useUrl(index === 1) }, label),
  );

  function useUrl(wanted) {
    url.hidden = !wanted;
    fields.root.hidden = fields.options.hidden = wanted;
    tabs[0].ariaSelected = String(!wanted);
    tabs[1].ariaSelected = String(wanted);
    showKind();
  }

  useUrl(false);
  return {
    root: element("div", {}, element("div", { class: "tabs", role: "tablist" }, tabs), fields.root, url, keys.root, password.root, keys.pin),
    extras: fields.options,
    read: () => ({ ...(url.hidden ? fields.read() : { url: url.control.value }), password: password.read(), ...keys.read() }),
  };
}
