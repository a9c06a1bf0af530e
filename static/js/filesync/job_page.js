// A file-sync job's own page: its settings and recent runs, and under them one run.

import { runLink } from "../develop/job_dialogs.js";
import { runActions } from "../runs/actions.js";
import { RunPanel, liveBadge } from "../runs/panel.js";
import { RunWatch } from "../runs/watch.js";
import { refreshList } from "../ui/lists.js";
import { pageData } from "../ui/page.js";
import { toastAfterLoad } from "../ui/toasts.js";
import { jobUrl, listUrl, watchJobActions } from "./actions.js";

const { id, run: firstRun, may_operate: allowed } = pageData("sync-page");
let shown = null;

function markShown() {
  for (const row of document.querySelectorAll("[data-run]")) row.ariaCurrent = Number(row.dataset.run) === shown?.id;
}

function show(run) {
  shown?.panel.destroy();
  const watch = new RunWatch(run.id);
  const { stop, resume, rerun } = runActions(watch, { allowed, small: true, onRerun: choose });
  const panel = new RunPanel(watch, { name: "file-sync", tabs: ["log"], prefersResults: true, extras: [runLink(run), liveBadge(watch), stop, resume, rerun] });
  let listedState;
  watch.onRun(({ state }) => {
    if (state !== listedState) refreshList();
    listedState = state;
  });
  document.querySelector(".sync-stage").append(...panel.parts);
  shown = { id: run.id, panel };
  markShown();
}

function choose(run) {
  history.replaceState(null, "", jobUrl(id, run));
  show(run);
}

function deleted() {
  toastAfterLoad(gettext("The job is deleted. Its files are kept."));
  location.assign(listUrl());
}

document.addEventListener("click", (event) => {
  const row = event.target.closest("[data-run]");
  if (!row || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  choose({ id: Number(row.dataset.run) });
});
document.body.addEventListener("htmx:afterSwap", () => {
  const latest = document.querySelector("[data-run]");
  if (!shown && latest) show({ id: Number(latest.dataset.run) });
  markShown();
});
watchJobActions({ ran: choose, changed: refreshList, deleted });
if (firstRun) show({ id: firstRun });
