import { iconButton } from "../graph/controls.js";
import { hasResults } from "../runs/outputs.js";
import { RunPanel, liveBadge } from "../runs/panel.js";
import { splitter } from "../runs/splitter.js";
import { RunWatch, stopRun } from "../runs/watch.js";
import { ApiError, api } from "../ui/api.js";
import { confirmDialog, openDialog } from "../ui/dialogs.js";
import { button, element, emptyState, icon, notice, spinner } from "../ui/dom.js";
import { field, showProblems } from "../ui/forms.js";
import { mayOn } from "../ui/page.js";
import * as edits from "./edits.js";
import { retriesField } from "./fields.js";
import { ContextPanel, editorContext, surroundings } from "./node_context.js";
import { saveNode } from "./node_dialogs.js";
import { typeSymbol } from "./palette.js";
import { previewParameters } from "./parameters.js";
import { saveVersionDialog, versionsDialog } from "./script_versions.js";

const CONFIG_PLACE = /^config(\.|$)/;
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const settingsOf = ({ name, retries, passes, config }) => ({ name, retries, passes, config });

function markScreen() {
  const screen = document.querySelector(".develop");
  screen.classList.toggle("has-drawer", Boolean(screen.querySelector(".drawer")));
  screen.classList.toggle("has-maximised-drawer", Boolean(screen.querySelector(".drawer.is-maximised")));
}

/** The open node: its name, retries and context, its type's editor, and the trial of what is in the editor. */
export class Drawer {
  #draft;
  #type;
  #onClose;
  /** The node as it was when the editor was filled, or last saved. */
  #node;
  #surroundings;
  #context;
  #editor = null;
  #mounting = Promise.resolve();
  #cleanConfig;
  #touched = false;
  #saving = false;
  #trial = null;
  #listening = new AbortController();

  #name = element("input", { class: "form-control", name: "name", autocomplete: "off", "aria-label": gettext("Node name") });
  #retries = retriesField();
  #full = field({ label: gettext("All rows"), type: "checkbox" });
  #note = element("span", { class: "drawer-note" });
  #status = element("span", { class: "drawer-status", role: "status" });
  #warning = element("div", { class: "develop-banner" });
  #top = element("div", { class: "drawer-top" });
  #container = element("div", { class: "drawer-editor" });
  #content = element("div", { class: "drawer-content" });
  #saveButton = button(gettext("Save"), { icon: "device-floppy", kind: "primary", title: "Ctrl+S", onclick: () => this.save() });
  #trialButton = button(gettext("Trial"), { icon: "flask", title: "Ctrl+Enter", onclick: () => this.trial() });
  #cancelButton = button(gettext("Cancel the trial"), { icon: "player-stop", hidden: true, onclick: () => this.#trial.watch.stop() });

  constructor(container, draft, node, type, onClose) {
    this.#draft = draft;
    this.#type = type;
    this.#onClose = onClose;
    this.key = node.key;
    this.#build();
    container.append(this.root);
    markScreen();
    this.root.focus();
    draft.addEventListener("change", () => this.#followDraft(), { signal: this.#listening.signal });
    this.#fill(node);
  }

  get isDirty() {
    const { name, retries, passes } = this.#node;
    return this.#configIsDirty || this.#name.value !== name || Number(this.#retries.control.value) !== retries || this.#context.differsFrom(passes);
  }

  /** Resolves to whether it was saved. */
  async save() {
    await this.#mounting;
    if (!this.#editor) return false;
    const changes = { name: this.#name.value.trim(), retries: Number(this.#retries.control.value), passes: this.#context.passes };
    const config = this.#editor.read();
    // A node can be renamed before it is configured.
    const keepsConfig = !this.#node.config && !this.#configIsDirty && this.isDirty;
    const update = edits.update([this.key], keepsConfig ? changes : { ...changes, config });
    const putBack = edits.add(this.#node);
    this.#saving = true;
    const saved = await this.#showingProblems(() => saveNode(this.#draft, (nodes) => update(putBack(nodes))));
    this.#saving = false;
    if (this.#listening.signal.aborted) return saved;
    if (saved) {
      this.#node = this.#draft.node(this.key);
      this.#cleanConfig = structuredClone(config);
      this.#editor?.saved?.();
      if (this.#name.value.trim() === changes.name) this.#name.value = this.#node.name;
    }
    this.#followDraft();
    return saved;
  }

  async trial() {
    await this.#mounting;
    if (!this.#editor) return;
    const { confirms, label, note } = (await import(this.#type.editor)).trial;
    if (confirms && !(await confirmDialog({ title: label, text: note, submitLabel: label }))) return;
    if (!(await this.#showingProblems(() => this.#draft.saved()))) return;
    const start = async () => {
      const body = { node: this.key, config: this.#editor.read(), full: this.#full.control.checked };
      this.#watchTrial(await api.post(`jobs/${this.#draft.job.id}/trials/`, body));
    };
    await this.#showingProblems(start, { showsConflicts: true });
  }

  /** For the canvas's menu, which says "Trial" also where the editor has a truer name for it. */
  async offerTrial() {
    const { confirms, label, note } = (await import(this.#type.editor)).trial;
    if (!label || confirms || (await confirmDialog({ title: label, text: note, submitLabel: label }))) await this.trial();
  }

  async goToLine(line) {
    await this.#mounting;
    this.#editor?.goToLine?.(line);
  }

  /** Close, after asking about unsaved work. Resolves to whether it did. */
  async close() {
    if (this.isDirty && !(await this.#settle())) return false;
    this.destroy();
    this.#onClose();
    return true;
  }

  destroy() {
    this.#listening.abort();
    this.#endTrial();
    this.#editor?.destroy();
    this.root.remove();
    markScreen();
  }

  get #configIsDirty() {
    return this.#touched && !(this.#editor && same(this.#editor.read(), this.#cleanConfig));
  }

  #build() {
    const editable = mayOn(this.#draft.job, "develop");
    this.#name.disabled = this.#retries.control.disabled = !editable;
    this.#full.hidden = true;
    this.#context = new ContextPanel({ readOnly: !editable, changed: () => this.#showStatus() });
    this.#top.append(
      element(
        "div",
        { class: "drawer-head", oninput: () => this.#showStatus() },
        typeSymbol(this.#type),
        element("div", { class: "drawer-name" }, this.#name),
        element("span", { class: "drawer-type" }, this.#type.label),
        this.#retries,
        this.#maximiser(),
        iconButton("x", gettext("Close"), () => this.close()),
      ),
      element("div", { class: "drawer-tools" }, this.#context.toggle, this.#type.script_key && this.#versionButtons(editable)),
      this.#context.root,
      this.#warning,
      element("div", { class: "run-problem", "data-problems": true }),
    );
    const controls = [this.#trialButton, this.#cancelButton, this.#full, this.#note, this.#status, this.#saveButton];
    this.#content.append(this.#top, this.#container, editable ? element("div", { class: "drawer-foot" }, controls) : "");
    this.root = element("aside", { class: "drawer", tabindex: -1, "aria-label": gettext("Node settings") }, this.#content);
    this.root.prepend(splitter(this.root, "left", "drawer"));
    this.root.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.defaultPrevented && !event.isComposing) this.#escape(event);
    });
    if (editable) this.root.addEventListener("keydown", (event) => this.#shortcut(event), { capture: true });
  }

  #maximiser() {
    const control = iconButton("arrows-maximize", gettext("Fill the window"), () => {
      control.ariaPressed = this.root.classList.toggle("is-maximised");
      markScreen();
    });
    control.ariaPressed = false;
    return control;
  }

  #versionButtons(editable) {
    const scriptKey = this.#type.script_key;
    const tool = (label, symbol, action) => {
      const onclick = async () => {
        await Promise.all([this.#mounting, this.#draft.saved()]);
        if (this.#editor) await action(this.#editor.read()[scriptKey] ?? "");
      };
      return button(label, { icon: symbol, kind: "ghost", small: true, onclick });
    };
    const browse = async (script) => {
      const restored = await versionsDialog(this.#draft.job, this.key, script);
      if (!restored) return;
      this.#touched = true;
      this.#mount({ ...this.#editor?.read(), [scriptKey]: restored.script });
    };
    return [
      editable && tool(gettext("Save a version"), "bookmark-plus", (script) => saveVersionDialog(this.#draft.job, this.key, script)),
      tool(gettext("Script versions"), "versions", browse),
    ];
  }

  #escape(event) {
    // Otherwise the same key press would dismiss the question about unsaved work.
    event.preventDefault();
    this.close();
  }

  #shortcut(event) {
    const control = { s: this.#saveButton, Enter: this.#trialButton }[event.key];
    if (!control || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!control.hidden) control.click();
  }

  #fill(node) {
    this.#node = node;
    this.#name.value = node.name;
    this.#retries.control.value = node.retries;
    this.#context.passes = node.passes;
    this.#context.show(this.#draft.job, this.key);
    this.#touched = false;
    this.#warning.hidden = true;
    this.#mount(node.config);
  }

  #mount(config) {
    this.#surroundings = surroundings(this.#draft.job, this.key);
    this.#mounting = this.#mounting
      .then(() => this.#loadEditor(config))
      .catch((error) => {
        if (!(error instanceof ApiError)) throw error;
        const again = button(gettext("Try again"), { onclick: () => this.#mount(config) });
        const title = gettext("The editor could not be loaded");
        this.#container.replaceChildren(emptyState({ icon: "alert-circle", title, text: error.detail, action: again }));
      });
  }

  async #loadEditor(config) {
    const waiting = spinner();
    this.#editor?.destroy();
    this.#editor = null;
    this.#container.replaceChildren(waiting);
    const [module, { values }] = await Promise.all([import(this.#type.editor), previewParameters(this.#surroundings.expressions)]);
    const { label = gettext("Trial"), icon: symbol = "flask", cancelLabel = gettext("Cancel the trial") } = module.trial;
    this.#trialButton.replaceChildren(icon(symbol), label);
    this.#cancelButton.replaceChildren(icon("player-stop"), cancelLabel);
    this.#note.textContent = module.trial.note;
    this.#full.hidden = !module.trial.offersFull;
    const editor = await module.mount(this.#container, {
      config: structuredClone(config),
      ...editorContext(this.#surroundings, values),
      readOnly: !mayOn(this.#draft.job, "develop"),
      changed: () => this.#noteEdit(),
      job: this.#draft.job,
      nodeKey: this.key,
    });
    waiting.remove();
    if (this.#listening.signal.aborted) return editor.destroy();
    this.#editor = editor;
    if (!this.#touched) this.#cleanConfig = structuredClone(editor.read());
    this.#showStatus();
  }

  #noteEdit() {
    this.#touched = true;
    this.#showStatus();
  }

  #showStatus() {
    const clean = this.#node.config ? gettext("Saved") : "";
    this.#status.textContent = this.isDirty ? gettext("Not saved") : clean;
    this.#status.classList.toggle("is-dirty", this.isDirty);
  }

  /** The node may change under the editor: by undo, a restored revision, or someone else. */
  #followDraft() {
    if (this.#saving) return;
    const node = this.#draft.node(this.key);
    if (node) this.#context.show(this.#draft.job, this.key);
    const differs = !node || !same(settingsOf(node), settingsOf(this.#node));
    if (differs && !this.isDirty) {
      if (node) this.#fill(node);
      else this.close();
      return;
    }
    this.#warning.hidden = !differs;
    if (differs) this.#warn(node);
    if (this.#editor && node && !same(this.#surroundings, surroundings(this.#draft.job, this.key))) {
      this.#mount(this.#touched ? this.#editor.read() : this.#node.config);
    }
    this.#showStatus();
  }

  #warn(node) {
    const text = node
      ? gettext("This node was changed after you opened it. What you typed is still here; saving it replaces that change.")
      : gettext("This node was deleted after you opened it. What you typed is still here; saving puts the node back.");
    const load = node && button(gettext("Discard mine and load it"), { small: true, onclick: () => this.#fill(node) });
    this.#warning.replaceChildren(notice("warning", text), load ?? "");
  }

  /** Resolves to whether `request` went through; if not, its problems are beside their fields. The banner above the canvas tells of a save's conflict. */
  async #showingProblems(request, { showsConflicts = false } = {}) {
    this.#showProblems([]);
    try {
      await request();
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status !== 409 || showsConflicts) this.#showProblems(error.problems.length ? error.problems : [{ message: error.detail }]);
      return false;
    }
  }

  #showProblems(problems) {
    const { own = [], config = [] } = Object.groupBy(problems, ({ place }) => (CONFIG_PLACE.test(place) ? "config" : "own"));
    showProblems(this.#top, own);
    this.#editor?.showProblems(config.map((problem) => ({ ...problem, place: problem.place.replace(CONFIG_PLACE, "") })));
  }

  async #settle() {
    let closeDialog;
    const choice = await openDialog({
      title: interpolate(gettext("Save your changes to “%(name)s”?"), this.#node, true),
      size: "sm",
      body: element("p", {}, gettext("They are lost if you discard them.")),
      extras: button(gettext("Discard"), { class: "text-danger", onclick: () => closeDialog("discard") }),
      opened: (_, close) => (closeDialog = close),
      submit: () => "save",
    });
    return choice === "discard" || (choice === "save" && (await this.save()));
  }

  #watchTrial(run) {
    this.#endTrial();
    const watch = new RunWatch(run.id);
    const close = iconButton("x", gettext("Close the trial"), () => this.#endTrial());
    const panel = new RunPanel(watch, { name: "trial", tabs: ["log", "outputs", "rejections"], prefersResults: true, extras: [liveBadge(watch), close] });
    this.#trial = { watch, panel };
    this.#content.append(...panel.parts);
    this.#showTrialRunning(true);
    watch.onRun(({ finished }) => {
      const [node] = watch.nodes;
      if (!finished) return;
      this.#showTrialRunning(false);
      if (hasResults(node)) panel.open("outputs");
      else if (node.rejected) panel.open("rejections");
      const message = gettext("It failed here. The reason is shown below.");
      if (node.error_line) this.#editor?.showProblems([{ place: "", line: node.error_line, message }]);
    });
    if (this.#listening.signal.aborted) this.#endTrial();
  }

  #showTrialRunning(running) {
    this.#trialButton.hidden = running;
    this.#cancelButton.hidden = !running;
  }

  /** A trial that nobody watches is of no use, so it is stopped. */
  #endTrial() {
    if (!this.#trial) return;
    const { watch, panel } = this.#trial;
    if (watch.active) stopRun(watch.id);
    panel.destroy();
    this.#trial = null;
    this.#showTrialRunning(false);
  }
}
