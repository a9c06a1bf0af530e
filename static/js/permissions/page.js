// Settings › Permissions, for an administrator.

import { api } from "../ui/api.js";
import { button, whileBusy } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { watchSelection } from "../ui/selection.js";
import { toast } from "../ui/toasts.js";
import { grantDialog, revokeDialog } from "./grant_dialog.js";
import { warnOfMissing, watchSwitch } from "./switches.js";

const switches = [...document.querySelectorAll(".permission-switches [role=switch]")];
const warn = () => Promise.all(switches.map((input) => warnOfMissing(input, refresh)));
const refresh = () => Promise.all([refreshList(), warn()]);

async function revoke(rows) {
  if (await revokeDialog(rows.map(({ dataset }) => dataset))) await refresh();
}

async function changeRight(select) {
  const { user, kind, name } = select.closest("tr").dataset;
  try {
    await api.post("grants/", { users: [user], kind, names: [name], right: select.value });
    toast(gettext("Saved."));
  } finally {
    await refresh();
  }
}

let ticked = [];
const selection = watchSelection((rows) => (ticked = rows));
document.querySelector(".selection-bar").append(
  button(gettext("Revoke"), { icon: "shield-off", small: true, onclick: () => revoke(ticked) }),
  button(gettext("Clear the selection"), { icon: "x", iconOnly: true, small: true, kind: "ghost", onclick: selection.clear }),
);

document.addEventListener("click", ({ target }) => {
  const granting = target.closest("#grant, #first-grant");
  if (granting) whileBusy(granting, async () => (await grantDialog()) && refresh());
  else if (target.closest("#list [data-revoke]")) revoke([target.closest("tr")]);
});
document.addEventListener("change", ({ target }) => target.matches("#list [data-right]") && changeRight(target));
switches.forEach(watchSwitch);
warn();
