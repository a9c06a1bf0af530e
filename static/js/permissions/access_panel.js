// Who was granted one table, source or job. Only administrators are told of other members.

import { api, pageUrl } from "../ui/api.js";
import { element } from "../ui/dom.js";
import { may } from "../ui/page.js";
import { grantDialog, revokeDialog } from "./grant_dialog.js";
import { RIGHTS, loadKinds } from "./kinds.js";
import { holdersPanel } from "./panel.js";

function rowOf(grant, name) {
  const right = RIGHTS[grant.right];
  return {
    name: grant.user,
    detail: grant.name === name ? right : interpolate(gettext("%(right)s, through %(layer)s"), { right, layer: grant.name }, true),
    remove: may("administer") && {
      label: interpolate(gettext("Revoke the permission of %(user)s on %(name)s"), grant, true),
      action: () => revokeDialog([grant]),
    },
  };
}

function noteOf(inForce, exempt) {
  if (inForce) return may("administer") ? exempt : gettext("Only your own grants are shown. An administrator of this space can grant more.");
  const link = element("a", { href: pageUrl("settings/permissions/") }, gettext("Permissions"));
  return [gettext("Grants of this kind are switched off, so each member's role alone decides."), " ", may("administer") && link];
}

/** `exempt` says who needs no grant. */
export function accessPanel(kind, name, exempt = gettext("Owners and administrators need no grant.")) {
  return holdersPanel({
    title: gettext("Access"),
    add: may("administer") && { label: gettext("Grant"), action: () => grantDialog({ kind, name }) },
    async load() {
      const [kinds, space, grants] = await Promise.all([loadKinds(), api.get(""), api.all("grants/", { kind, covers: name })]);
      return { note: noteOf(space[kinds.get(kind).switch], exempt), rows: grants.map((grant) => rowOf(grant, name)) };
    },
  });
}
