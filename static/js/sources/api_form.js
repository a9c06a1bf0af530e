// The parts of an API source's form. Each reads as its share of the source's `api`.

import { ApiError } from "../ui/api.js";
import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { plainOptions, rowList } from "./rows.js";

const TYPES = ["text", "bigint", "integer", "numeric", "double precision", "boolean", "date", "timestamp", "timestamptz", "jsonb"];
const NAME = { key: "name", label: gettext("Name") };
const VALUE = { key: "value", label: gettext("Value") };

const line = (...fields) => element("div", { class: "api-line" }, fields);
const choices = (labels) => Object.entries(labels).map(([value, label]) => ({ value, label }));
const numberIn = ({ control }) => (control.value === "" ? null : control.valueAsNumber);
const titled = (title, ...children) => element("div", { class: "field", role: "group", "aria-label": title }, element("div", { class: "form-label" }, title), children);

function refuse(place, message) {
  throw new ApiError(400, message, [{ place, message }]);
}

/** Rows that are kept as an object, by their names. */
function namedRows(key, entries, { columns, addLabel, toRow, fromRow }) {
  const place = `api.${key}`;
  const rows = Object.entries(entries ?? {}).map(([name, value]) => ({ name, ...toRow(value) }));
  const placeOf = ({ name }, _, column) => (column === "name" ? name : `${name}.${column}`);
  const list = rowList({ columns: [NAME, ...columns], rows, addLabel, place, placeOf });
  function read() {
    const named = new Map();
    for (const row of list.read()) {
      if (named.has(row.name)) refuse(`${place}.${row.name}`, gettext("This name is used twice."));
      named.set(row.name, fromRow(row));
    }
    return Object.fromEntries(named);
  }
  return { ...list, read, rows: list.read };
}

function textRows(key, entries, addLabel) {
  return namedRows(key, entries, { columns: [VALUE], addLabel, toRow: (value) => ({ value }), fromRow: ({ value }) => value });
}

function bodyRows(entries) {
  const kinds = choices({ text: gettext("String"), json: gettext("Number, boolean or JSON") });
  return namedRows("body", entries, {
    columns: [VALUE, { key: "kind", label: gettext("Type"), options: kinds }],
    addLabel: gettext("Add a body value"),
    toRow: (value) => (typeof value === "string" ? { value, kind: "text" } : { value: JSON.stringify(value), kind: "json" }),
    fromRow({ name, value, kind }) {
      try {
        return kind === "text" ? value : JSON.parse(value);
      } catch {
        return refuse(`api.body.${name}.value`, gettext("This is not a number, a boolean or JSON."));
      }
    },
  });
}

export function requestPart(api, hasSecret) {
  const method = field({ label: gettext("Method"), name: "api.method", type: "select", options: plainOptions(["GET", "POST", "PUT", "PATCH", "DELETE"]), value: api.method ?? "GET" });
  const url = field({ label: gettext("URL"), name: "api.url", value: api.url, placeholder: "https://api.example.com/orders", spellcheck: "false" });
  const auths = choices({ none: gettext("No authentication"), basic: gettext("Basic: user and password"), bearer: gettext("Bearer token") });
  const auth = field({ label: gettext("Authentication"), name: "api.auth", type: "select", options: auths, value: api.auth ?? "none" });
  const user = field({ label: gettext("User"), name: "api.user", value: api.user });
  const secret = field({
    label: gettext("Password, token or key"),
    name: "password",
    type: "password",
    autocomplete: "new-password",
    placeholder: hasSecret ? gettext("Leave empty to keep the stored one") : null,
    hint: gettext("Stored encrypted. Write #{secret} to send it in the query, a header or the body."),
  });
  const query = textRows("query", api.query, gettext("Add a query value"));
  const headers = textRows("headers", api.headers, gettext("Add a header"));
  const body = bodyRows(api.body);
  const format = field({ label: gettext("Body format"), name: "api.body_format", type: "select", options: choices({ json: "JSON", form: gettext("Form data") }), value: api.body_format ?? "json" });
  const timeout = field({ label: gettext("Timeout in seconds"), name: "api.timeout", type: "number", value: api.timeout ?? 30 });
  const retries = field({ label: gettext("Retries after 429 or 5xx"), name: "api.retries", type: "number", value: api.retries ?? 3 });
  const bodyGroup = titled(gettext("Request body"), body.root);

  function suit() {
    user.hidden = auth.control.value !== "basic";
    bodyGroup.hidden = format.hidden = method.control.value === "GET";
  }

  suit();
  method.classList.add("narrow");
  const lists = [titled(gettext("Query string"), query.root), titled(gettext("Headers"), headers.root), bodyGroup];
  return {
    root: element("div", { onchange: suit }, line(method, url), line(auth, user, secret), lists, line(format, timeout, retries)),
    secret: () => secret.control.value || null,
    read: () => ({
      method: method.control.value,
      url: url.control.value,
      auth: auth.control.value,
      user: user.hidden ? "" : user.control.value,
      query: query.read(),
      headers: headers.read(),
      body: bodyGroup.hidden ? {} : body.read(),
      body_format: format.control.value,
      timeout: numberIn(timeout),
      retries: numberIn(retries),
    }),
  };
}

export function responsePart(api, sampling) {
  const records = field({ label: gettext("Path to the records"), name: "api.records", value: api.records === "$" ? "" : api.records, placeholder: "$.data[*]", spellcheck: "false" });
  const fields = namedRows("fields", api.fields, {
    columns: [{ key: "path", label: gettext("Path in a record"), placeholder: "$.customer.name" }, { key: "type", label: gettext("Type"), options: plainOptions(TYPES) }],
    addLabel: gettext("Add a field"),
    toRow: (value) => value,
    fromRow: ({ path, type }) => ({ path, type }),
  });
  return {
    root: element("div", {}, sampling, records, titled(gettext("Response fields"), fields.root)),
    read: () => ({ records: records.control.value.trim() || "$", fields: fields.read() }),
    /** Adds what is new, and leaves the fields that are there. */
    take(sample) {
      records.control.value = sample.records;
      const known = fields.rows();
      const fresh = sample.proposals.filter(({ name, path }) => !known.some((one) => one.name === name || one.path === path));
      fresh.forEach(fields.add);
      return fresh.length;
    },
  };
}

export function pagingPart(paging) {
  const kinds = choices({ "": gettext("No paging"), page: gettext("By page number"), offset: gettext("By offset"), cursor: gettext("By cursor"), link: gettext("By Link header") });
  const type = field({ label: gettext("Paging"), name: "api.paging", type: "select", options: kinds, value: paging?.type ?? "", hint: gettext("Set the size of a page in the query or the body.") });
  const setting = (key, label, attributes) => field({ label, name: `api.paging.${key}`, value: paging?.[key], spellcheck: "false", ...attributes });
  const settings = {
    param: setting("param", gettext("Paging parameter")),
    place: setting("place", gettext("Sent in"), { type: "select", options: choices({ url: gettext("URL"), body: gettext("Request body") }), value: paging?.place ?? "url" }),
    start: setting("start", gettext("First value"), { type: "number" }),
    cursor: setting("cursor", gettext("Path to the next cursor"), { placeholder: "$.next_cursor" }),
    more: setting("more", gettext("Path to the “more” flag"), { placeholder: "$.has_more", hint: gettext("Optional. Paging ends when it is false.") }),
    total: setting("total", gettext("Path to the total"), { placeholder: "$.total", hint: gettext("Optional. Fewer records fail the import.") }),
    max_pages: setting("max_pages", gettext("Page limit"), { type: "number", placeholder: 10000, hint: gettext("More pages fail the import.") }),
  };
  const { param, place, start, cursor, more, total } = settings;
  const rest = element("div", {}, line(param, place, start, cursor), line(more, total, settings.max_pages));

  function suit() {
    const kind = type.control.value;
    rest.hidden = !kind;
    param.hidden = place.hidden = kind === "link";
    start.hidden = !["page", "offset"].includes(kind);
    cursor.hidden = kind !== "cursor";
    param.control.placeholder = kind;
    start.control.placeholder = kind === "page" ? 1 : 0;
  }

  function read() {
    const given = Object.entries(settings).filter(([, one]) => !one.hidden && one.control.value.trim());
    const values = given.map(([key, one]) => [key, one.control.type === "number" ? numberIn(one) : one.control.value]);
    return { paging: rest.hidden ? null : { type: type.control.value, ...Object.fromEntries(values) } };
  }

  suit();
  return { root: element("div", { onchange: suit }, type, rest), read };
}
