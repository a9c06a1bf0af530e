// Modal dialogs. The browser's own <dialog> keeps focus inside and closes on Escape.

import { button, element, whileBusy } from "./dom.js";
import { field, showError, showProblems } from "./forms.js";

/**
 * Resolves to what `submit(form)` returned, or null if the user left. The dialog stays open when
 * `submit` returns false, or throws an ApiError, which is shown beside the fields it names.
 */
export function openDialog({ title, body, size = "md", submit, submitLabel = gettext("Save"), leaveLabel, danger, extras, opened, holdsWork = ["lg", "xl"].includes(size) }) {
  const { promise, resolve } = Promise.withResolvers();
  let edited = false;
  const close = (result = null) => {
    dialog.close();
    dialog.remove();
    resolve(result);
  };
  const leave = () => submitButton?.ariaBusy || close();
  const submitButton = submit && button(submitLabel, { type: "submit", kind: danger ? "danger" : "primary" });
  const leaveButton = button(leaveLabel ?? (submit ? gettext("Cancel") : gettext("Close")), { onclick: leave });

  async function send() {
    showProblems(form, []);
    try {
      const result = await submit(form);
      if (result !== false) close(result ?? true);
    } catch (error) {
      showError(form, error);
    }
  }

  const form = element(
    "form",
    {
      class: `dialog-card dialog-${size}`,
      onsubmit(event) {
        event.preventDefault();
        if (submit) whileBusy(submitButton, send);
      },
    },
    element("h2", { class: "dialog-title" }, title),
    element("div", { class: "dialog-body", "data-problems": true }, body),
    element("div", { class: "dialog-footer" }, element("div", { class: "dialog-extras" }, extras), leaveButton, submitButton),
  );
  const dialog = element(
    "dialog",
    {
      class: "dialog",
      "aria-label": title,
      async oncancel(event) {
        if (event.target !== dialog) return; // a dismissed file chooser sends one too
        event.preventDefault();
        // Escape is easily pressed once too often, and a large form holds much work.
        if (!(submit && edited && holdsWork) || (await confirmDiscard())) leave();
      },
      oninput() {
        edited = true;
      },
      onclose: () => close(),
      // The page's shortcuts must not act on what lies behind.
      onkeydown: (event) => event.stopPropagation(),
    },
    form,
  );
  document.body.append(dialog);
  dialog.showModal();
  // Not a picker, which would unfold its list over the rest.
  const inputs = form.querySelectorAll(":is(input, textarea, select):enabled:not(.tomselected, [role=combobox])");
  const firstInput = form.querySelector("[autofocus]") ?? [...inputs].find((input) => input.checkVisibility());
  (firstInput ?? (danger ? null : submitButton) ?? leaveButton).focus();
  opened?.(form, close);
  return promise;
}

export async function confirmDialog({ title, text, submitLabel = gettext("Confirm"), leaveLabel, danger }) {
  const body = text && element("p", {}, text);
  return Boolean(await openDialog({ title, body, size: "sm", submitLabel, leaveLabel, danger, submit: () => true }));
}

export function confirmDiscard() {
  return confirmDialog({
    title: gettext("Discard your changes?"),
    text: gettext("What you changed here has not been saved."),
    submitLabel: gettext("Discard"),
    danger: true,
  });
}

/** Asks for one line of text. Resolves to it, or to what `submit(text)` returned, or to null. */
export function promptDialog({ title, label, name = "name", value, hint, submitLabel, submit = (text) => text }) {
  const input = field({ label, name, value, hint, required: true });
  return openDialog({
    title,
    body: input,
    size: "sm",
    submitLabel,
    submit: () => submit(input.control.value.trim()),
    opened: () => input.control.select(),
  });
}
