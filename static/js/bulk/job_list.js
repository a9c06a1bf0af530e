// The list of all jobs, with the changes that can be made to those that are ticked.

import { button, element } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { openMenu } from "../ui/menus.js";
import { may } from "../ui/page.js";
import { picker } from "../ui/pickers.js";
import { watchSelection } from "../ui/selection.js";
import { CHANGES, STATUS_CHANGES } from "./actions.js";
import { counted, report } from "./report.js";

function offerChanges(bar) {
  let jobs = [];
  // Those of every page. The server leaves them out when they are too many for one change.
  const matching = () => document.querySelector("#list").dataset.matching?.split(",").map(Number) ?? [];

  function takeAllPages() {
    jobs = matching();
    allPages.hidden = true;
    bar.querySelector("[data-count]").textContent = counted(gettext("%(count)s selected"), jobs.length);
  }

  async function take({ title, ask }) {
    const scope = counted(ngettext("This applies to %(count)s job.", "This applies to %(count)s jobs.", jobs.length), jobs.length);
    const reply = await ask({ jobs }, element("p", { class: "fw-medium" }, scope));
    if (!reply) return;
    selection.clear();
    report(title, reply);
    await refreshList();
  }

  const allPages = button("", { kind: "link", small: true, onclick: takeAllPages });
  const selection = watchSelection((rows) => {
    jobs = rows.map(({ dataset }) => Number(dataset.job));
    allPages.hidden = !document.querySelector("#select-all")?.checked || matching().length <= jobs.length;
    allPages.textContent = counted(gettext("Select all %(count)s"), matching().length);
  });
  const buttonFor = (action) => button(action.label, { icon: action.icon, small: true, onclick: () => take(action) });
  const switches = Object.values(STATUS_CHANGES);
  const menu = () => openMenu(status, switches.map((action) => ({ ...action, action: () => take(action) })));
  const status = button(gettext("Job status"), { icon: "toggle-right", small: true, "aria-haspopup": "menu", onclick: menu });
  const clear = button(gettext("Clear the selection"), { icon: "x", iconOnly: true, small: true, kind: "ghost", onclick: selection.clear });
  bar.append(allPages, ...(may("develop") ? [...CHANGES.map(buttonFor), status] : switches.map(buttonFor)), clear);
}

for (const select of document.querySelectorAll(".list-filters [data-clearable]")) picker(select);
if (may("operate")) offerChanges(document.querySelector(".selection-bar"));
