import { iconButton } from "../graph/controls.js";
import { runActions } from "../runs/actions.js";
import { OutputsPane } from "../runs/outputs.js";
import { RunPanel, redraw } from "../runs/panel.js";
import { splitter } from "../runs/splitter.js";
import { RunWatch } from "../runs/watch.js";
import { pageUrl } from "../ui/api.js";
import { button, element, icon, notice } from "../ui/dom.js";
import { may } from "../ui/page.js";
import { stateBadge } from "../ui/states.js";
import { findingText, shownState, warningsText } from "./debug_looks.js";

const needsAttention = (step) => step.blocked || ["failed", "timed_out"].includes(step.state);

class CountsPane extends OutputsPane {
  note = gettext("A run of the whole flow keeps only row counts. To see a query's rows, choose “Run this job” in the job's menu.");
}

/** In the order they started, then the rest in the order of their dependencies. */
function inOrder(steps) {
  const start = ({ started_at: at }) => (at ? Date.parse(at) : Number.MAX_SAFE_INTEGER);
  return steps.toSorted((one, other) => start(one) - start(other));
}

/**
 * Under the canvas: the debugged jobs, beside the log and results of one of them.
 * `commands` is {runAnyway(steps), reveal(jobId), mayOperate(jobId), close()}.
 */
export class DebugPanel {
  #debug;
  #commands;
  #rows = new Map();
  /** The jobs to follow by itself, until the user chooses one. */
  #followed = null;
  #job = null;
  #shown = null;
  #listening = new AbortController();
  #summary = element("span", { class: "debug-summary", role: "status" });
  #list = element("div", { class: "debug-list", role: "listbox", "aria-label": gettext("Debugged jobs"), onkeydown: (event) => this.#step(event) });
  #detail = element("div", { class: "debug-detail" });
  #findings = element("div", { class: "run-problem" });
  #runAll;

  constructor(debug, commands) {
    this.#debug = debug;
    this.#commands = commands;
    this.#runAll = button(gettext("Run all blocked jobs anyway"), { small: true, onclick: () => commands.runAnyway(debug.steps.filter(({ blocked }) => blocked)) });
    const head = element("div", { class: "run-panel-head" }, element("strong", {}, gettext("Debug run")), this.#summary, this.#runAll, iconButton("x", gettext("Close the panel"), commands.close));
    const root = element("section", { class: "run-panel debug-panel", "aria-label": gettext("Debug run") }, head, element("div", { class: "debug-body" }, this.#list, this.#detail));
    this.parts = [splitter(root, "top", "debug"), root];
    debug.addEventListener("change", () => this.#draw(), { signal: this.#listening.signal });
  }

  /** Show whichever of these jobs needs a look, as they go. */
  follow(jobIds) {
    this.#followed = new Set(jobIds);
    this.#job = null;
    this.#draw();
  }

  choose(jobId, tab) {
    this.#followed = null;
    this.#job = jobId;
    this.#draw();
    if (tab) this.#shown?.panel.open(tab);
  }

  destroy() {
    this.#listening.abort();
    this.#shown?.panel.destroy();
    for (const part of this.parts) part.remove();
  }

  #draw() {
    const steps = inOrder(this.#debug.steps);
    if (this.#followed) {
      const ours = steps.filter(({ job }) => this.#followed.has(job));
      const running = ours.filter(({ state }) => state === "running");
      const next = running.find(({ job }) => job === this.#job) ?? running[0] ?? ours.find(needsAttention);
      this.#job = (next ?? ours.findLast((step) => step.started_at) ?? ours[0])?.job;
    }
    const chosen = this.#debug.stepOf(this.#job) ?? steps[0];
    this.#drawList(steps, chosen);
    const counts = [...Map.groupBy(steps, shownState)].map(([state, alike]) => [state, alike.length]).sort();
    redraw(this.#summary, counts, () => counts.map(([state, count]) => element("span", {}, stateBadge(state), String(count))));
    this.#runAll.hidden = !may("administer") || steps.filter(({ blocked }) => blocked).length < 2;
    if (chosen) this.#drawDetail(chosen);
    else this.#commands.close();
  }

  /** Rows are kept, so that one under the pointer or the keyboard stays there. */
  #drawList(steps, chosen) {
    const present = new Set(steps.map(({ job }) => job));
    for (const [job, row] of this.#rows) if (!present.has(job)) row.remove();
    steps.forEach((step, place) => {
      if (!this.#rows.has(step.job)) this.#rows.set(step.job, this.#row(step.job));
      const row = this.#rows.get(step.job);
      const warnings = warningsText(step);
      redraw(row, [step.name, shownState(step), warnings], () => [
        element("span", { class: "text-truncate", title: step.name }, step.name),
        warnings && element("span", { class: "debug-warning", title: warnings }, icon("alert-triangle")),
        stateBadge(shownState(step)),
      ]);
      row.ariaSelected = step === chosen;
      row.tabIndex = step === chosen ? 0 : -1;
      if (this.#list.children[place] !== row) this.#list.insertBefore(row, this.#list.children[place] ?? null);
    });
  }

  #row(job) {
    const onclick = () => {
      this.choose(job);
      this.#commands.reveal(job);
      row.focus();
    };
    const row = element("button", { type: "button", role: "option", class: "debug-row", onclick });
    return row;
  }

  #step(event) {
    const next = { ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    next?.click();
  }

  #drawDetail(step) {
    const key = [shownState(step), step.reason].join();
    if (this.#shown?.run !== step.run) this.#show(step);
    else if (this.#shown.key !== key) this.#shown.watch.refresh();
    this.#shown.key = key;
    this.#shown.runAnyway.hidden = !step.blocked || !may("administer");
    const kind = ({ level }) => (step.blocked && level === "block" ? "danger" : "warning");
    redraw(this.#findings, [step.run, step.blocked], () => step.findings.map((one) => notice(kind(one), findingText(one))));
  }

  #show(step) {
    this.#shown?.panel.destroy();
    const watch = new RunWatch(step.run);
    const { resume } = runActions(watch, { allowed: this.#commands.mayOperate(step.job), small: true });
    const runAnyway = button(gettext("Run anyway"), { icon: "player-play", small: true, onclick: () => this.#commands.runAnyway([step]) });
    const link = element("a", { href: pageUrl(`runs/${step.run}/`), target: "_blank" }, gettext("View the full log"));
    const panes = step.keeps_rows ? {} : { outputs: CountsPane };
    const panel = new RunPanel(watch, { name: "debug", panes, tabs: ["log", "outputs", "nodes", "rejections"], extras: [link, resume, runAnyway] });
    watch.onRun(({ state, finished }) => {
      // A waiting run logs nothing, and the flow's own request tells when it moves.
      if (state === "waiting") watch.close();
      if (!finished && this.#debug.stepOf(step.job)?.finished) this.#debug.refresh();
    });
    this.#shown = { run: step.run, watch, panel, runAnyway };
    panel.root.firstChild.after(this.#findings);
    this.#detail.replaceChildren(panel.root);
    this.#rows.get(step.job).scrollIntoView({ block: "nearest" });
  }
}
