// The Develop screen: the trees stay, and the job or flow beside them follows the address.

import { FlowBench } from "../flows/bench.js";
import { FlowTree } from "../flows/tree.js";
import { FLOW_ICON, flowUrl } from "../flows/urls.js";
import { loadNodeTypes } from "../runs/cards.js";
import { splitter } from "../runs/splitter.js";
import { api, pageUrl } from "../ui/api.js";
import { button, element, emptyState, icon } from "../ui/dom.js";
import { openMenu } from "../ui/menus.js";
import { may } from "../ui/page.js";
import { guardUnsaved } from "../ui/unsaved.js";
import { HOME, first, firstRead, isSame, placeInAddress, read } from "./places.js";
import { Tree } from "./tree.js";
import { jobUrl } from "./tree_list.js";
import { Workbench } from "./workbench.js";

const container = document.querySelector(".workbench");
const plainTitle = document.title;
const query = new URLSearchParams(location.search);
const adding = button(pgettext("menu", "New"), { icon: "plus", small: true, "aria-haspopup": "menu", onclick: (event) => openMenu(event.currentTarget, newThings()) });
const tree = new Tree({ open: openJob, rename, deleted: leaveIfGone, chooseFlow: (job) => flows.chooseFlow(job), reload: changed, adding });
const flows = new FlowTree(tree, { openFlow, openJob, reload: loadTrees, changed, deleted: leaveIfGone });
const wayBack = element("span", { class: "flow-way-back" });
let shown = HOME;
let bench = null;
let latestWish = HOME;
let latestLoad = null;

const addressOf = ({ kind, id }) => ({ job: jobUrl, flow: flowUrl })[kind]?.(id) ?? pageUrl("develop/");
const exists = ({ kind, id }) => Boolean(flows.outline.find(kind, id) ?? tree.outline.find(kind, id));

function newThings() {
  return [
    { label: gettext("New job"), icon: "file-plus", action: () => tree.newJob() },
    { label: gettext("New group"), icon: "folder-plus", action: () => tree.newGroup(null) },
    "-",
    { label: gettext("New flow"), icon: FLOW_ICON, action: () => flows.newFlow() },
    { label: gettext("New folder for flows"), icon: "folder-plus", action: () => flows.newFolder() },
  ];
}

function welcome() {
  const hasJobs = tree.outline.ofKind("job").length + flows.outline.ofKind("flow").length > 0;
  const invitation = may("develop") ? gettext("Create your first job") : gettext("This space has no jobs yet");
  const actions = [
    button(gettext("New job"), { icon: "plus", kind: "primary", onclick: () => tree.newJob() }),
    button(gettext("New flow"), { icon: FLOW_ICON, onclick: () => flows.newFlow() }),
  ];
  return emptyState({
    icon: "sitemap",
    title: hasJobs ? gettext("Choose a job on the left") : invitation,
    text: [
      gettext("A job is a graph of nodes: some bring tables into the warehouse, others work on them with SQL."),
      element("br"),
      gettext("A business flow joins jobs that depend on each other, each with its own schedule."),
    ],
    action: may("develop") && element("div", { class: "actions" }, actions),
  });
}

async function loadTrees() {
  const load = Promise.all([api.get("tree/"), api.get("flows/tree/")]);
  latestLoad = load;
  // An answer that was overtaken gives way to the newest.
  let awaited;
  do await (awaited = latestLoad);
  while (awaited !== latestLoad);
  const [{ groups, jobs }, flowTree] = await awaited;
  tree.show({ groups, jobs: flows.show(flowTree, jobs) });
  showWayBack();
}

/** A change made in a tree may concern the open flow. */
async function changed() {
  await loadTrees();
  if (shown.kind === "flow" && exists(shown)) await bench.reload();
}

function showWayBack() {
  const flow = shown.kind === "job" && flows.flowOf(shown.id);
  if (!flow) return wayBack.replaceChildren();
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openFlow(flow.id, shown.id);
  }
  const link = element("a", { href: `${flowUrl(flow.id)}?job=${shown.id}`, title: gettext("Back to the flow"), onclick }, icon("arrow-left"), element("span", { class: "text-truncate" }, flow.name));
  wayBack.replaceChildren(link, "/");
}

function showName(named) {
  document.title = named ? `${named.name} · ${plainTitle}` : plainTitle;
}

/** `content` is what `read(place)` gave. */
function show(place, content) {
  bench?.destroy();
  bench = null;
  shown = place;
  container.replaceChildren(place.kind ? "" : welcome());
  if (place.kind === "job") bench = new Workbench(container, content, types, { onListedChange, onRightsChange, wayBack });
  if (place.kind === "flow") bench = new FlowBench(container, content, types, { onListedChange, openJob: enterJob });
  tree.markOpen(place.id, place.kind);
  flows.markOpen(place.kind, place.id);
  showWayBack();
  showName(place.kind === "flow" ? content.flow : content);
}

function onListedChange(named) {
  showName(named);
  loadTrees();
}

/** An owner who gives the job away may have lost it. The save that said so is let finish first. */
function onRightsChange(job) {
  setTimeout(() => isSame(shown, { kind: "job", id: job.id }) && show(shown, job));
  loadTrees();
}

/** Resolves to whether the screen now shows that place. */
async function switchTo(place) {
  latestWish = place;
  if (isSame(place, shown)) return true;
  if (bench && !(await bench.mayLeave())) return false;
  const content = await read(place);
  if (latestWish !== place) return false;
  show(place, content);
  return true;
}

async function open(place) {
  const arrived = await switchTo(place);
  if (arrived && !isSame(place, placeInAddress())) history.pushState(null, "", addressOf(place));
  return arrived;
}

function openJob(id) {
  return open({ kind: "job", id });
}

/** On a flow's canvas a job of one node stands for that node, so its editor opens at once. */
async function enterJob(id) {
  if (await openJob(id)) await bench.openOnlyNode();
}

async function openFlow(id, jobId) {
  if ((await open({ kind: "flow", id })) && jobId) bench.reveal(jobId);
}

async function rename(id, name) {
  if (isSame(shown, { kind: "job", id })) return bench.rename(name);
  const { version } = await api.get(`jobs/${id}/`);
  return api.patch(`jobs/${id}/`, { version, name });
}

function leaveIfGone() {
  if (exists(shown)) return;
  show(HOME);
  history.replaceState(null, "", addressOf(HOME));
}

tree.root.append(splitter(flows.root, "top", "flow-tree"), flows.root);
container.before(tree.root, splitter(tree.root, "right", "tree"));
const [types, firstContent] = await Promise.all([loadNodeTypes(), firstRead, loadTrees()]);
show(first, firstContent);
history.replaceState(null, "", addressOf(first));
if (first.kind === "job" && query.has("node")) bench.revealNamed(query.get("node"), Number(query.get("line")));
if (first.kind === "flow" && query.has("job")) bench.reveal(Number(query.get("job")));
if (query.has("new") && may("develop")) {
  if (query.get("new") === "flow") flows.newFlow();
  else tree.newJob();
}

guardUnsaved(() => bench?.hasUnsavedWork);
window.addEventListener("popstate", async () => {
  const place = placeInAddress();
  if (!(await switchTo(place)) && latestWish === place) history.pushState(null, "", addressOf(shown));
});
