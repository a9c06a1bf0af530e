// Running a finished run again. Each resolves to the run, or to null if the user left the dialog.

import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";

function repeat(id, action, { title, text, submitLabel }) {
  const asItWas = field({
    type: "checkbox",
    name: "as_it_was",
    label: gettext("Use the job as it was in that run"),
    hint: gettext("Otherwise the job runs as it is now, with whatever has been mended since."),
  });
  return openDialog({
    title: interpolate(title, { id }, true),
    size: "sm",
    body: [element("p", {}, text), asItWas],
    submitLabel,
    submit: (form) => api.post(`runs/${id}/${action}/`, readForm(form)),
  });
}

export function rerun(id) {
  return repeat(id, "rerun", {
    title: gettext("Rerun #%(id)s"),
    text: gettext("Every node runs again for the same business date. A node that appends adds its rows again."),
    submitLabel: gettext("Rerun"),
  });
}

export function resume(id) {
  return repeat(id, "resume", {
    title: gettext("Resume #%(id)s"),
    text: gettext("Nodes that succeeded keep their results. The others run again."),
    submitLabel: gettext("Resume"),
  });
}
