// Short notes that go away by themselves.

import { ApiError } from "./api.js";
import { button, element, notice } from "./dom.js";

const SHOWN_FOR = { success: 3500, info: 5000, warning: 8000, danger: 12000 };
const CARRIED = "headrace.toast";

// A popover lies above open dialogs.
const tray = element("div", { class: "toasts", popover: "manual" });
document.body.append(tray);

export function toast(text, kind = "success") {
  const note = notice(kind, text);
  note.append(button(gettext("Dismiss"), { icon: "x", iconOnly: true, small: true, kind: "ghost", onclick: () => note.remove() }));
  [...tray.children].find((shown) => shown.textContent === note.textContent)?.remove();
  tray.append(note);
  tray.togglePopover(false);
  tray.togglePopover(true);
  setTimeout(() => note.remove(), SHOWN_FOR[kind]);
}

/** Shows a refusal. Any other error is a bug, and is thrown again. */
export function toastError(error) {
  if (!(error instanceof ApiError)) throw error;
  toast(error.problems.map(({ message }) => message).join("\n") || error.detail, "danger");
}

/** For use just before leaving or reloading the page. */
export function toastAfterLoad(text) {
  sessionStorage.setItem(CARRIED, text);
}

const carried = sessionStorage.getItem(CARRIED);
sessionStorage.removeItem(CARRIED);
if (carried) toast(carried);

window.addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof ApiError) {
    event.preventDefault();
    toastError(event.reason);
  }
});
