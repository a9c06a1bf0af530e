// Warnings before unsaved work is lost.

export { confirmDiscard } from "./dialogs.js";

/** Has the browser ask before the page is left while `isDirty()`. Returns a function that ends this. */
export function guardUnsaved(isDirty) {
  const warn = (event) => {
    if (isDirty()) event.preventDefault();
  };
  window.addEventListener("beforeunload", warn);
  return () => window.removeEventListener("beforeunload", warn);
}
