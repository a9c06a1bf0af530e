// The Develop screen: the tree stays, and the job beside it follows the address.

import { loadNodeTypes } from "../runs/cards.js";
import { splitter } from "../runs/splitter.js";
import { api, pageUrl } from "../ui/api.js";
import { button, emptyState } from "../ui/dom.js";
import { may } from "../ui/page.js";
import { guardUnsaved } from "../ui/unsaved.js";
import { Tree, jobUrl } from "./tree.js";
import { Workbench } from "./workbench.js";

const container = document.querySelector(".workbench");
const plainTitle = document.title;
const query = new URLSearchParams(location.search);
const tree = new Tree({ open, rename, deleted });
let workbench = null;
let latestWish = null;

const addressOf = (id) => (id ? jobUrl(id) : pageUrl("develop/"));
const idInAddress = () => Number(location.pathname.match(/\/develop\/(\d+)\/$/)?.[1]) || null;

function welcome() {
  const hasJobs = tree.outline.ofKind("job").length > 0;
  const invitation = may("develop") ? gettext("Create your first job") : gettext("This space has no jobs yet");
  return emptyState({
    icon: "sitemap",
    title: hasJobs ? gettext("Choose a job on the left") : invitation,
    text: gettext("A job is a graph of nodes: some bring tables into the warehouse, others work on them with SQL."),
    action: may("develop") && button(gettext("New job"), { icon: "plus", kind: "primary", onclick: () => tree.newJob() }),
  });
}

function showName(job) {
  document.title = job ? `${job.name} · ${plainTitle}` : plainTitle;
}

function show(job) {
  workbench?.destroy();
  container.replaceChildren(job ? "" : welcome());
  workbench = job && new Workbench(container, job, types, { onListedChange, onRightsChange });
  tree.markOpen(job?.id ?? null);
  showName(job);
}

function onListedChange(job) {
  showName(job);
  tree.load();
}

/** An owner who gives the job away may have lost it. The save that said so is let finish first. */
function onRightsChange(job) {
  setTimeout(() => job.id === workbench?.jobId && show(job));
  tree.load();
}

/** Resolves to whether the screen now shows that job. */
async function switchTo(id) {
  latestWish = id;
  if (id === (workbench?.jobId ?? null)) return true;
  if (workbench && !(await workbench.mayLeave())) return false;
  const job = id && (await api.get(`jobs/${id}/`));
  if (latestWish !== id) return false;
  show(job);
  return true;
}

async function open(id) {
  if ((await switchTo(id)) && id !== idInAddress()) history.pushState(null, "", addressOf(id));
}

async function rename(id, name) {
  if (id === workbench?.jobId) return workbench.rename(name);
  const { version } = await api.get(`jobs/${id}/`);
  return api.patch(`jobs/${id}/`, { version, name });
}

function deleted(id) {
  if (workbench && id !== workbench.jobId) return;
  show(null);
  history.replaceState(null, "", addressOf(null));
}

container.before(tree.root, splitter(tree.root, "right", "tree"));
const firstId = idInAddress();
const [types, firstJob] = await Promise.all([loadNodeTypes(), firstId && api.get(`jobs/${firstId}/`), tree.load()]);
show(firstJob);
history.replaceState(null, "", addressOf(firstId));
if (query.has("node")) workbench?.revealNamed(query.get("node"));
if (query.has("new") && may("develop")) tree.newJob();

guardUnsaved(() => workbench?.hasUnsavedWork);
window.addEventListener("popstate", async () => {
  const id = idInAddress();
  if (!(await switchTo(id)) && latestWish === id) history.pushState(null, "", addressOf(workbench?.jobId));
});
