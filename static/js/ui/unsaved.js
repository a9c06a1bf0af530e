// Warnings before unsaved work is lost.

import { confirmDialog } from "./dialogs.js";

/** Has the browser ask before the page is left while `isDirty()`. Returns a function that ends this. */
export function guardUnsaved(isDirty) {
  const warn = (event) => {
    if (isDirty()) event.preventDefault();
  };
  window.addEventListener("beforeunload", warn);
  return () => window.removeEventListener("beforeunload", warn);
}

export function confirmDiscard() {
  return confirmDialog({
    title: gettext("Discard your changes?"),
    text: gettext("What you changed here has not been saved."),
    submitLabel: gettext("Discard"),
    danger: true,
  });
}
