// The account page: password and API tokens.

import { api } from "../ui/api.js";
import { openDialog, promptDialog } from "../ui/dialogs.js";
import { copyButton, element, notice, whileBusy } from "../ui/dom.js";
import { readForm, showError, showProblems } from "../ui/forms.js";
import { refreshList } from "../ui/lists.js";
import { toast } from "../ui/toasts.js";

async function changePassword(form) {
  const { repeated, ...change } = readForm(form);
  if (repeated !== change.new) {
    showProblems(form, [{ place: "repeated", message: gettext("This differs from the new password.") }]);
    return;
  }
  showProblems(form, []);
  await api.post("/api/v1/me/password/", change);
  form.reset();
  toast(gettext("Your password has been changed."));
}

function showSecret(secret) {
  const box = element("input", { class: "form-control mono", readonly: true, value: secret, "aria-label": gettext("API token") });
  return openDialog({
    title: gettext("Your new token"),
    body: [
      notice("warning", gettext("Copy it now. It will not be shown again.")),
      element("div", { class: "secret" }, box, copyButton(secret)),
      element(
        "p",
        { class: "form-hint" },
        gettext("The headrace command reads it from HEADRACE_TOKEN. Scripts send it in the header “Authorization: Bearer …”."),
      ),
    ],
    opened: () => box.select(),
  });
}

async function createToken() {
  const token = await promptDialog({
    title: gettext("New token"),
    label: gettext("Name"),
    hint: gettext("Say where it will be used, so that you know which one to revoke."),
    submitLabel: gettext("Create"),
    submit: (name) => api.post("/api/v1/tokens/", { name }),
  });
  if (token) await Promise.all([refreshList(), showSecret(token.secret)]);
}

const form = document.getElementById("password");
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(event.submitter, () => changePassword(form).catch((error) => showError(form, error)));
});
document.getElementById("new-token").addEventListener("click", createToken);
