// Warnings before unsaved work is lost.

import { confirmDiscard } from "./dialogs.js";

export { confirmDiscard };

/** A dialog's `opened`, for work that its own controls' input does not tell of. */
export function askOnEscape(isDirty) {
  return (card, close) => {
    const ask = async (event) => {
      if (!isDirty()) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      if (await confirmDiscard()) close();
    };
    card.closest("dialog").addEventListener("cancel", ask, { capture: true });
  };
}

/** Has the browser ask before the page is left while `isDirty()`. Returns a function that ends this. */
export function guardUnsaved(isDirty) {
  const warn = (event) => {
    if (isDirty()) event.preventDefault();
  };
  window.addEventListener("beforeunload", warn);
  return () => window.removeEventListener("beforeunload", warn);
}
