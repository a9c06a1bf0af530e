// The list of file-sync jobs, narrowed by the tree of groups beside it.

import { Tree } from "../develop/tree.js";
import { chooseGroup } from "../develop/tree_dialogs.js";
import { api, pageUrl } from "../ui/api.js";
import { element, icon } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { jobUrl, watchJobActions } from "./actions.js";

const UNGROUPED = "none";
const chosen = () => new URLSearchParams(location.search).get("group") ?? "";
const formUrl = (group) => pageUrl(`file-sync/new/${Number(group) ? `?group=${group}` : ""}`);

const shortcuts = [
  ["", "list", gettext("All jobs")],
  [UNGROUPED, "folder-off", gettext("No group")],
].map(([value, symbol, label]) => element("button", { type: "button", class: "tree-item", value, onclick: () => choose(value) }, icon(symbol), label));

let loads = 0;
const tree = new Tree(null, {
  path: "file-sync-jobs/tree/",
  choose,
  newJob: (group) => location.assign(formUrl(group)),
  loaded() {
    loads += 1;
    if (Number(chosen()) && !tree.outline.find("group", Number(chosen()))) choose("");
    else if (loads > 1) refreshList();
  },
});

function markChosen() {
  tree.markOpen(Number(chosen()), "group");
  for (const shortcut of shortcuts) shortcut.ariaPressed = shortcut.value === chosen();
  document.getElementById("new-job")?.setAttribute("href", formUrl(chosen()));
}

function choose(group) {
  const url = new URL(location.href);
  url.searchParams.delete("page");
  if (group) url.searchParams.set("group", group);
  else url.searchParams.delete("group");
  history.replaceState(null, "", url);
  markChosen();
  refreshList();
}

async function move({ id }) {
  await tree.load();
  await chooseGroup(tree.outline, tree.outline.find("job", id), (group) => api.post(`jobs/${id}/move/`, { group }));
}

tree.list.before(element("div", { class: "sync-shortcuts" }, shortcuts));
document.querySelector(".sync-groups").append(tree.root);
watchJobActions({ ran: (run) => location.assign(jobUrl(run.job_id, run)), changed: () => tree.load(), deleted: () => tree.load(), move });
await tree.load();
markChosen();
