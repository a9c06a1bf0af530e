// Granting several members a right on several objects, and revoking.

import { api, ApiError, pageUrl } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element, notice } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { picker } from "../ui/pickers.js";
import { toast } from "../ui/toasts.js";
import { tableOption } from "../warehouse/table_options.js";
import { RIGHTS, loadKinds } from "./kinds.js";

// Administrators need no grant, so they are not offered.
const ROLES = { developer: gettext("Developer"), operator: gettext("Operator"), viewer: gettext("Viewer") };
const MEANINGS = {
  read: gettext("See, preview and query it."),
  write: gettext("Also write, change and drop it. Only developers can use this."),
  use: gettext("Choose it in jobs, and run jobs that need it."),
  operate: gettext("Run, stop and put it online. Developers may also edit and delete it."),
};

function rightChoices({ rights }) {
  return rights.map((value, index) =>
    element(
      "label",
      { class: "form-check mb-2" },
      element("input", { type: "radio", class: "form-check-input", name: "right", value, checked: index === 0, "aria-label": RIGHTS[value] }),
      element("span", { class: "form-check-label" }, RIGHTS[value]),
      element("span", { class: "form-check-description" }, MEANINGS[value]),
    ),
  );
}

function nameOption(name) {
  return { value: name, label: name, detail: name.endsWith(".*") ? gettext("The whole layer, with tables made later") : undefined };
}

async function findObjects(kind, search) {
  const [{ names }, masterData] = await Promise.all([
    api.get("grants/names/", { kind, search }),
    kind === "table" ? api.all("tables/", { layer: "mdm", search }) : [],
  ]);
  const versioned = new Map(masterData.map((table) => [table.name, tableOption(table)]));
  return names.map((name) => versioned.get(name) ?? nameOption(name));
}

/** The kind and the names. `read()` gives both, and `onKind(key)` is told of another kind. */
function objectFields(kinds, onKind) {
  // Tables come first, being what is granted most.
  const options = [...new Set([kinds.get("table"), ...kinds.values()])].map(({ key, title }) => ({ value: key, label: title }));
  const kind = field({ label: gettext("Kind"), name: "kind", type: "select", options });
  const names = field({ label: gettext("Objects"), name: "names", type: "select", multiple: true });
  const search = (words) => findObjects(kind.control.value, words);
  const chosen = picker(names.control, { search, placeholder: gettext("Type to search") });
  kind.control.addEventListener("change", () => {
    chosen.value = [];
    chosen.setOptions([]);
    onKind(kind.control.value);
  });
  return { fields: [kind, names], read: () => ({ kind: kind.control.value, names: chosen.value }) };
}

function requireChosen(grant) {
  const messages = { users: gettext("Choose at least one member."), names: gettext("Choose at least one object.") };
  const problems = Object.entries(messages).filter(([place]) => !grant[place].length).map(([place, message]) => ({ place, message }));
  if (problems.length) throw new ApiError(400, problems[0].message, problems);
}

/** `fixed` is the {kind, name} of the one object, if there is no choice. Resolves to whether it was granted. */
export async function grantDialog(fixed) {
  const [kinds, everyone] = await Promise.all([loadKinds(), api.all("members/")]);
  const title = fixed ? interpolate(gettext("Grant access to %(name)s"), fixed, true) : gettext("Grant permissions");
  const members = everyone.filter(({ role }) => role in ROLES);
  if (!members.length) {
    const link = element("a", { href: pageUrl("settings/members/") }, gettext("Add member"));
    await openDialog({ title, body: notice("info", gettext("Every member is an owner or administrator, and needs no grant."), " ", link) });
    return false;
  }
  const users = field({ label: gettext("Members"), name: "users", type: "select", multiple: true, hint: gettext("Owners and administrators need no grant.") });
  const chosen = picker(users.control, { placeholder: gettext("Type to search"), options: members.map(({ username, role }) => ({ value: username, label: username, detail: ROLES[role] })) });
  const rights = element("div");
  const showRights = (key) => rights.replaceChildren(...rightChoices(kinds.get(key)));
  const objects = fixed ? { fields: [], read: () => ({ kind: fixed.kind, names: [fixed.name] }) } : objectFields(kinds, showRights);
  showRights(objects.read().kind);
  const granted = await openDialog({
    title,
    body: [
      users,
      objects.fields,
      element("fieldset", {}, element("legend", { class: "form-label" }, gettext("Permission")), rights),
      element("div", { class: "form-hint" }, gettext("It replaces the permission that a member already has on the same object.")),
    ],
    submitLabel: gettext("Grant"),
    submit() {
      const grant = { users: chosen.value, ...objects.read(), right: rights.querySelector(":checked").value };
      requireChosen(grant);
      return api.post("grants/", grant);
    },
  });
  if (granted) toast(gettext("Granted."));
  return Boolean(granted);
}

/** `grants` are {id, user, name}. Resolves to whether they were revoked. */
export async function revokeDialog(grants) {
  const count = grants.length;
  const question = count === 1
    ? interpolate(gettext("Revoke the permission of %(user)s on %(name)s?"), grants[0], true)
    : interpolate(gettext("Revoke %(count)s permissions?"), { count }, true);
  const revoked = await openDialog({
    title: question,
    size: "sm",
    body: element("p", {}, gettext("This takes effect at once. Jobs that run as the member and need the permission will fail.")),
    submitLabel: gettext("Revoke"),
    danger: true,
    submit: () => api.post("grants/revoke/", { ids: grants.map(({ id }) => Number(id)) }),
  });
  if (revoked) toast(gettext("Revoked."));
  return Boolean(revoked);
}
