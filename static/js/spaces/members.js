// Adding members, changing their roles and removing them.

import { api, ApiError } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";
import { refreshList } from "../ui/lists.js";
import { may, pageData, username } from "../ui/page.js";
import { picker } from "../ui/pickers.js";
import { toast } from "../ui/toasts.js";

const ROLES = pageData("roles");
const DEVELOPING = ["owner", "administrator", "developer"];

function roleChoice(current) {
  const choices = ROLES.filter(({ value }) => value !== "owner" || may("own")).map(({ value, label, rights }) =>
    element(
      "label",
      {},
      element("input", { type: "radio", class: "form-check-input", name: "role", value, checked: value === current, "aria-label": label }),
      label,
      element("small", {}, rights),
    ),
  );
  return element("fieldset", { class: "roles" }, element("legend", { class: "form-label" }, gettext("Role")), choices);
}

/** A field that stays hidden until the server says that the member has jobs or alerts to hand over. */
async function handOver(member) {
  const candidates = (await api.all("members/")).filter((one) => one.username !== member.username && DEVELOPING.includes(one.role));
  const successor = field({
    label: gettext("Successor"),
    name: "successor",
    type: "select",
    hint: gettext("Becomes the owner of their jobs and the user that those jobs run as, and is granted those of their permissions that the jobs need. If they leave, gets their alerts too."),
  });
  const chosen = picker(successor.control, { options: candidates.map((one) => ({ value: one.username, label: one.username })) });
  successor.hidden = true;
  return {
    field: successor,
    async attempt(send) {
      try {
        return await send(chosen.value || null);
      } catch (error) {
        if (error instanceof ApiError && error.problems.some(({ place }) => place === "successor")) successor.hidden = false;
        throw error;
      }
    },
  };
}

async function addMember() {
  const added = await openDialog({
    title: gettext("Add member"),
    body: [
      field({ label: gettext("User name"), name: "username", required: true }),
      field({
        label: gettext("First password"),
        name: "password",
        type: "password",
        autocomplete: "new-password",
        hint: gettext("Only for someone who has no account yet. Without one they cannot sign in."),
      }),
      roleChoice("developer"),
    ],
    submitLabel: gettext("Add"),
    submit: (form) => api.post("members/", readForm(form)),
  });
  if (!added) return;
  toast(interpolate(gettext("%(username)s is now a member."), added, true));
  await refreshList();
}

async function change(member) {
  const duties = await handOver(member);
  const changed = await openDialog({
    title: interpolate(gettext("Change the role of %(username)s"), member, true),
    body: [roleChoice(member.role), duties.field],
    submit: (form) => duties.attempt((successor) => api.patch(`members/${member.id}/`, { role: readForm(form).role, successor })),
    opened: (form) => form.querySelector(":checked").focus(),
  });
  if (!changed) return;
  if (member.username === username) location.reload();
  else await refreshList();
}

async function remove(member) {
  const duties = await handOver(member);
  const removed = await openDialog({
    title: interpolate(gettext("Remove %(username)s?"), member, true),
    size: "sm",
    body: [element("p", {}, gettext("They lose access to this space at once. Their account stays.")), duties.field],
    submitLabel: gettext("Remove"),
    danger: true,
    submit: () => duties.attempt((successor) => api.delete(`members/${member.id}/`, { successor })),
  });
  if (!removed) return;
  if (member.username === username) location.assign("/");
  else await refreshList();
}

document.getElementById("add-member")?.addEventListener("click", addMember);
document.addEventListener("click", (event) => {
  const control = event.target.closest("#list [data-action]");
  if (control) ({ change, remove })[control.dataset.action]({ ...control.closest("tr").dataset });
});
