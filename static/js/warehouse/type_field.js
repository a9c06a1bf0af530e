// Choosing a column's type: one of the server's list, and the numbers that it takes in brackets.

import { element } from "../ui/dom.js";

const ARRAYS = ["text[]", "integer[]", "bigint[]", "numeric[]"];
const SHORT_NAMES = {
  "character varying": "varchar",
  "timestamp without time zone": "timestamp",
  "timestamp with time zone": "timestamptz",
  "time without time zone": "time",
  "time with time zone": "timetz",
};
const COMMON = {
  text: gettext("text of any length"),
  "character varying": gettext("text with a limit"),
  integer: gettext("whole number"),
  bigint: gettext("large whole number"),
  numeric: gettext("exact decimal"),
  "double precision": gettext("approximate"),
  boolean: gettext("true or false"),
  date: gettext("calendar day"),
  "timestamp without time zone": gettext("date and time"),
  "timestamp with time zone": gettext("moment in any zone"),
  jsonb: gettext("JSON document"),
};

function option(name) {
  return element("option", { value: name }, [SHORT_NAMES[name] ?? name, COMMON[name]].filter(Boolean).join(" · "));
}

function sizeHint([first, second]) {
  if (second) return { placeholder: "18,4", title: gettext("Digits in all, and digits after the point. Empty means any.") };
  if (first[0] === 0) return { placeholder: gettext("digits"), title: gettext("Digits after the seconds, from 0 to 6.") };
  return { placeholder: gettext("length"), title: gettext("The greatest length.") };
}

/** A node whose `read()` gives the type, such as "numeric(18,4)". */
export function typeField(types, value) {
  const [, head, numbers = "", tail] = value.match(/^([^(]*)(?:\((.*)\))?(.*)$/);
  const chosen = head + tail;
  const others = types.map(({ name }) => name).filter((name) => !(name in COMMON));
  const arrays = new Set(chosen.endsWith("[]") ? [...ARRAYS, chosen] : ARRAYS);
  const size = element("input", { class: "form-control mono", "aria-label": gettext("Size"), autocomplete: "off", value: numbers });
  const select = element(
    "select",
    {
      class: "form-select",
      "aria-label": gettext("Type"),
      value: chosen,
      onchange() {
        size.value = "";
        offerSize();
      },
    },
    Object.keys(COMMON).map(option),
    element("optgroup", { label: gettext("Other types") }, others.map(option)),
    element("optgroup", { label: gettext("Arrays") }, [...arrays].map(option)),
  );

  function offerSize() {
    const { limits } = types.find(({ name }) => name === select.value.replace("[]", ""));
    size.hidden = !limits.length;
    if (limits.length) Object.assign(size, sizeHint(limits));
  }

  function read() {
    const given = size.value.trim().replace("，", ",");
    return given ? select.value.replace(/(?= with|\[\]|$)/, () => `(${given})`) : select.value;
  }

  offerSize();
  return Object.assign(element("div", { class: "type-field" }, select, size), { read });
}
