// The part of a rule's form that holds its template, with a preview that follows each change.

import { api, ApiError } from "../ui/api.js";
import { button, debounce, element, notice } from "../ui/dom.js";
import { field } from "../ui/forms.js";

const PAUSE_MILLISECONDS = 250;

/** `context()` gives the rest of the rule, as far as the text depends on it. */
export function messageFields(previewPath, rule, context) {
  const subject = field({ label: gettext("Subject"), name: "subject", value: rule.subject, class: "form-control mono" });
  const body = field({ label: gettext("Text"), name: "body", type: "textarea", rows: 6, value: rule.body, class: "form-control mono" });
  const controls = { subject: subject.control, body: body.control };
  const variables = element("div", { class: "rule-variables", role: "group", "aria-label": gettext("Insert a variable") });
  const preview = element("output", { class: "rule-preview", "aria-label": pgettext("alert", "Preview") });
  let defaults = { subject: "", body: "" };
  let focused = body.control;
  let latest;

  // A text that equals the default is stored as empty, and so follows the channel's language.
  const own = (key) => (controls[key].value === defaults[key] ? "" : controls[key].value);
  const read = () => ({ subject: own("subject"), body: own("body") });

  function insert(name) {
    focused.setRangeText(`{{ ${name} }}`, focused.selectionStart, focused.selectionEnd, "end");
    focused.focus();
    focused.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function show(shown) {
    for (const [key, control] of Object.entries(controls)) {
      const untouched = control.value === defaults[key] && control.value !== shown.default_template[key];
      if (untouched) control.value = shown.default_template[key];
    }
    defaults = shown.default_template;
    preview.replaceChildren(element("strong", {}, shown.subject), element("div", {}, shown.body));
    if (variables.firstChild) return;
    const chips = Object.entries(shown.variables).map(([name, title]) => button(name, { small: true, title, class: "mono", onclick: () => insert(name) }));
    variables.append(...chips);
  }

  async function update() {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    try {
      show(await api.post(previewPath, { ...context(), ...read() }, { signal }));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      preview.replaceChildren(notice("warning", error.problems[0]?.message ?? error.detail));
    }
  }

  function restore() {
    for (const [key, control] of Object.entries(controls)) control.value = defaults[key];
    body.control.dispatchEvent(new Event("input", { bubbles: true }));
  }

  const refresh = debounce(update, PAUSE_MILLISECONDS);
  for (const control of Object.values(controls)) {
    control.addEventListener("input", refresh);
    control.addEventListener("focus", () => (focused = control));
  }
  const heading = element(
    "div",
    { class: "rule-heading" },
    element("span", { class: "form-label" }, pgettext("alert", "Preview")),
    button(gettext("Restore the default text"), { small: true, kind: "ghost", icon: "restore", onclick: restore }),
  );
  update();
  return { root: element("div", {}, subject, body, variables, heading, preview), read, refresh };
}
