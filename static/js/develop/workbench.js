import { iconButton } from "../graph/controls.js";
import { addressOf } from "../lineage/address.js";
import { canResume, runActions } from "../runs/actions.js";
import { RunPanel, liveBadge } from "../runs/panel.js";
import { RunWatch } from "../runs/watch.js";
import { trialPanel } from "../trials/panel.js";
import { api, pageUrl } from "../ui/api.js";
import { button, element, notice } from "../ui/dom.js";
import { may, mayOn } from "../ui/page.js";
import { toastError } from "../ui/toasts.js";
import { confirmDiscard } from "../ui/unsaved.js";
import { Canvas } from "./canvas.js";
import { Draft } from "./draft.js";
import { Drawer } from "./drawer.js";
import { propertiesDialog, recentRuns, runLink, runsDialog } from "./job_dialogs.js";
import { parametersDialog, runDialog } from "./parameters.js";
import { revisionsDialog } from "./revisions.js";
import { Scheduling } from "./scheduling.js";
import { Toolbar } from "./toolbar.js";

/** Says why the controls that the user's role would give them are missing. */
function lockNotice(job) {
  if (job.may_operate || !may("operate")) return "";
  const text = gettext("You have no permission to operate this job, so it is read-only. An administrator of this space can grant it.");
  return element("div", { class: "develop-banner" }, notice("info", text));
}

/** One open job: its toolbar, canvas, drawer, and the run shown under the canvas. */
export class Workbench {
  #draft;
  #types;
  #toolbar;
  #canvas;
  #drawer = null;
  #run = null;
  #destroyed = false;
  #banner = element("div", { class: "develop-banner", hidden: true });
  /** The last version that the banner speaks of. One that offers edits stays until it is answered. */
  #bannerVersion = 0;
  #stage = element("div", { class: "workbench-stage" });

  constructor(container, job, types, { onListedChange, onRightsChange, wayBack }) {
    const draft = new Draft(job);
    this.#draft = draft;
    this.#types = types;
    const scheduling = new Scheduling(draft, () => this.#settle());
    this.#toolbar = new Toolbar(draft, {
      parameters: () => parametersDialog(draft),
      schedule: () => scheduling.edit(),
      stream: async () => (await this.#settle()) && location.assign(pageUrl(`streams/${job.id}/`)),
      status: (anchor) => scheduling.menu(anchor),
      dependencies: async () => {
        await (await import("../dependencies/dialog.js")).jobDependenciesDialog(draft.job);
        await draft.refreshStatus();
      },
      alerts: async () => (await import("../alerts/rules_dialog.js")).alertsDialog(draft.job),
      backfill: async () => (await this.#settle()) && (await import("../backfills/dialog.js")).backfillDialog({ jobs: [job.id] }, draft.job.name),
      lineage: async () => (await this.#settle()) && location.assign(addressOf({ job: job.id, drafts: "1" })),
      properties: () => propertiesDialog(draft),
      revisions: () => draft.saved().then(() => revisionsDialog(draft)),
      runs: async () => this.#follow(await runsDialog(job.id)),
      submit: () => scheduling.submit(),
      run: async () => (await this.#settle()) && this.#follow(await runDialog(draft)),
      trial: async () => (await this.#settle()) && this.#follow(await (await import("../trials/dialog.js")).trialDialog(draft)),
      stop: () => this.#run.watch.stop(),
    });
    this.#toolbar.root.querySelector(".job-title").prepend(wayBack);
    container.append(this.#toolbar.root, lockNotice(job), this.#banner, this.#stage);
    this.#canvas = new Canvas(this.#stage, draft, types, {
      open: (key) => this.#open(key),
      trial: async (key) => (await this.#open(key))?.offerTrial(),
      showLog: (key) => {
        this.#run.panel.open("log");
        this.#run.panel.filter(key);
      },
    });

    let listed = job;
    draft.addEventListener("change", () => {
      if (draft.job.name !== listed.name || draft.job.status !== listed.status) onListedChange(draft.job);
      if (draft.job.may_operate !== listed.may_operate) onRightsChange(draft.job);
      listed = draft.job;
      this.#banner.hidden ||= draft.job.version > this.#bannerVersion;
    });
    draft.addEventListener("refused", ({ detail }) => toastError(detail));
    draft.addEventListener("conflict", ({ detail }) => this.#tellOfConflict(detail));
    this.#pickUpRun();
  }

  get hasUnsavedWork() {
    return this.#draft.status !== "saved" || Boolean(this.#drawer?.isDirty);
  }

  /** Resolves to whether everything is saved, or the user has given up what is not. */
  async mayLeave() {
    if (!(await this.#closeDrawer())) return false;
    try {
      await this.#draft.saved();
      return true;
    } catch {
      // After a refusal or a conflict nothing is left to save, but there is something to read.
      return this.#draft.status === "unsaved" && confirmDiscard();
    }
  }

  rename(name) {
    return this.#draft.saveFields({ name });
  }

  /** With a `line`, its editor opens there. */
  async revealNamed(name, line) {
    const node = this.#draft.nodes.find((one) => one.name === name);
    if (node) this.#canvas.reveal(node.key);
    if (node && line >= 1) await (await this.#open(node.key))?.goToLine(Math.floor(line));
  }

  async openOnlyNode() {
    const { nodes } = this.#draft;
    if (nodes.length === 1) await this.#open(nodes[0].key);
  }

  destroy() {
    this.#destroyed = true;
    this.#draft.close();
    this.#drawer?.destroy();
    this.#run?.panel.destroy();
    this.#canvas.destroy();
  }

  async #closeDrawer() {
    return !this.#drawer || this.#drawer.close();
  }

  /** What is run or submitted must be what the user sees, so everything is saved first. */
  async #settle() {
    if (!(await this.#closeDrawer())) return false;
    await this.#draft.saved();
    return true;
  }

  /** Resolves to the node's drawer, or to null if the user stays with another. */
  async #open(key) {
    if (this.#drawer?.key === key) return this.#drawer;
    if (!(await this.#closeDrawer())) return null;
    const node = this.#draft.node(key);
    this.#drawer = new Drawer(this.#stage, this.#draft, node, this.#types.get(node.type), () => {
      this.#drawer = null;
      this.#canvas.stopAvoiding();
      this.#canvas.focus();
    });
    this.#canvas.avoid(this.#drawer.root, key);
    return this.#drawer;
  }

  /** An unfinished run or trial, or else a failure that waits to be mended. */
  async #pickUpRun() {
    const [{ results }, trials] = await Promise.all([recentRuns(this.#draft.job.id), this.#latestTrial()]);
    const run = [...results, ...trials].find(({ finished }) => !finished) ?? results.slice(0, 1).find(canResume);
    if (!this.#run) this.#follow(run);
  }

  /** As a list of one or none. A draft that cannot be tried as it is has no plan, and needs none here. */
  async #latestTrial() {
    const { job } = this.#draft;
    const plan = mayOn(job, "develop") && (await api.get(`jobs/${job.id}/trial-plan/`).catch(() => null));
    return plan?.latest ? [await api.get(`runs/${plan.latest}/`)] : [];
  }

  #follow(run) {
    if (!run || this.#destroyed) return;
    this.#stopFollowing();
    const watch = new RunWatch(run.id);
    const close = iconButton("x", run.job_trial ? gettext("Close the trial") : gettext("Close the run"), () => this.#stopFollowing());
    const panel = run.job_trial ? trialPanel(watch, close) : this.#runPanel(run, watch, close);
    this.#run = { watch, panel };
    this.#canvas.shareRoomWith(panel.parts);
    this.#toolbar.showRunning(!run.finished && !run.job_trial);
    watch.onRun(({ finished }) => {
      this.#toolbar.showRunning(!finished && !run.job_trial);
      this.#canvas.showRun(watch.nodes);
    });
  }

  #runPanel(run, watch, close) {
    const { resume, rerun } = runActions(watch, { allowed: this.#draft.job.may_operate, small: true, ready: () => this.#settle(), onRerun: (next) => this.#follow(next) });
    return new RunPanel(watch, { name: "run", tabs: ["log", "nodes", "rejections"], extras: [runLink(run), liveBadge(watch), resume, rerun, close] });
  }

  #stopFollowing() {
    this.#run?.panel.destroy();
    this.#run = null;
    this.#toolbar.showRunning(false);
    this.#canvas.showRun([]);
  }

  #tellOfConflict(unsaved) {
    const dismiss = () => (this.#banner.hidden = true);
    const applyAgain = () => {
      dismiss();
      for (const edit of unsaved) this.#draft.edit(edit);
    };
    const text = gettext("%(user)s changed this job while you had it open, so your last change was not saved. You now see their version.");
    this.#banner.replaceChildren(
      notice("warning", interpolate(text, { user: this.#draft.job.updated_by ?? gettext("Someone else") }, true)),
      unsaved.length ? button(gettext("Apply my change to it"), { small: true, onclick: applyAgain }) : "",
      iconButton("x", gettext("Dismiss"), dismiss),
    );
    this.#banner.hidden = false;
    this.#bannerVersion = unsaved.length ? Infinity : this.#draft.job.version;
  }
}
