// The versions of a node's script: keeping one, and viewing, comparing, restoring and deleting them.

import { api } from "../ui/api.js";
import { confirmDialog, openDialog } from "../ui/dialogs.js";
import { button, element, emptyState } from "../ui/dom.js";
import { formatTime } from "../ui/format.js";
import { field } from "../ui/forms.js";
import { mayOn } from "../ui/page.js";
import { toast } from "../ui/toasts.js";

const EDITOR = "editor";

const pathOf = (job) => `jobs/${job.id}/script-versions/`;
const titleOf = (version) => interpolate(gettext("Version %(number)s"), version, true);

export async function saveVersionDialog(job, node, script) {
  const hint = gettext("Keeps the script as it is in the editor now. The node itself is saved with Save.");
  const description = field({ label: gettext("Description"), name: "description", placeholder: gettext("What changed, and why"), hint });
  const version = await openDialog({
    title: gettext("Save a version"),
    body: description,
    submit: () => api.post(pathOf(job), { node, script, description: description.control.value.trim() }),
  });
  if (version) toast(interpolate(gettext("Kept as version %(number)s."), version, true));
}

/** The versions on the left; on the right the chosen one, alone or beside another. */
class VersionBrowser {
  chosen;
  #path;
  #node;
  #current;
  #showTexts;
  #versions;
  #view;
  #round = 0;
  #list = element("div", { class: "list-group list-group-flush" });
  #other = field({ label: gettext("Compare with"), type: "select", onchange: () => this.#show() });
  #heads = element("div", { class: "version-heads" });
  #texts = element("div", { class: "version-texts" });
  root = element("div", { class: "revisions" }, this.#list, element("div", { class: "version-pane" }, this.#other, this.#heads, this.#texts));

  constructor(job, node, current, showTexts) {
    this.#path = pathOf(job);
    this.#node = node;
    this.#current = current;
    this.#showTexts = showTexts;
  }

  /** Resolves to whether there are any. */
  async load() {
    this.#versions = await api.get(this.#path, { node: this.#node });
    this.#list.replaceChildren(...this.#versions.map((version) => this.#item(version)));
    if (this.#versions.length) await this.#choose(this.#versions[0]);
    return this.#versions.length > 0;
  }

  async scriptOf(version) {
    version.script ??= (await api.get(`${this.#path}${version.id}/`)).script;
    return version.script;
  }

  destroy() {
    this.#round += 1;
    this.#view?.destroy();
  }

  #item(version) {
    return element(
      "button",
      { type: "button", class: "list-group-item list-group-item-action", onclick: () => this.#choose(version) },
      element("strong", {}, titleOf(version)),
      element("div", { class: "text-break" }, version.description),
      element("small", { class: "text-secondary" }, `${version.author} · ${formatTime(version.created_at)}`),
    );
  }

  #choose(version) {
    this.chosen = version;
    this.#versions.forEach((one, index) => this.#list.children[index].classList.toggle("active", one === version));
    const select = this.#other.control;
    const wanted = select.value;
    const others = this.#versions.filter((one) => one !== version).map((one) => [one.id, [titleOf(one), one.description].filter(Boolean).join(" · ")]);
    const choices = [["", gettext("Nothing")], [EDITOR, gettext("The script in the editor")], ...others];
    select.replaceChildren(...choices.map(([value, label]) => element("option", { value, selected: String(value) === wanted }, label)));
    return this.#show();
  }

  async #show() {
    const round = (this.#round += 1);
    const { value } = this.#other.control;
    // The older one is on the left, so that green is what was added.
    const shown = this.#versions.filter((one) => one === this.chosen || String(one.id) === value).reverse();
    const sides = await Promise.all(shown.map(async (one) => ({ label: titleOf(one), text: await this.scriptOf(one) })));
    if (round !== this.#round) return;
    if (value === EDITOR) sides.push({ label: gettext("The script in the editor"), text: this.#current });
    this.#heads.replaceChildren(...sides.map(({ label }) => element("strong", {}, label)));
    const alike = sides[0].text === sides[1]?.text;
    this.#view?.destroy();
    this.#texts.replaceChildren(alike ? element("p", { class: "run-note" }, gettext("The two are the same.")) : "");
    this.#view = alike ? null : this.#showTexts(this.#texts, ...sides);
  }
}

function confirmRestoring(version) {
  return confirmDialog({
    title: interpolate(gettext("Restore version %(number)s?"), version, true),
    text: gettext("It replaces the script in the editor. The node changes once you save it."),
    submitLabel: gettext("Restore"),
  });
}

function confirmDeleting(version) {
  return confirmDialog({ title: interpolate(gettext("Delete version %(number)s?"), version, true), submitLabel: gettext("Delete"), danger: true });
}

/** `current` is the script in the editor. Resolves to {script} if the user restores a version. */
export async function versionsDialog(job, node, current) {
  const title = gettext("Script versions");
  // Loaded only now, since the canvas alone does not need CodeMirror.
  const { showTexts } = await import("../code/comparison.js");
  const browser = new VersionBrowser(job, node, current, showTexts);
  if (!(await browser.load())) {
    const text = gettext("“Save a version” keeps the script, to compare and restore later. Going online keeps one too.");
    return openDialog({ title, body: emptyState({ icon: "versions", title: gettext("No versions yet"), text }) });
  }
  let closeDialog;
  async function restore() {
    const { chosen } = browser;
    if (await confirmRestoring(chosen)) closeDialog({ script: await browser.scriptOf(chosen) });
  }
  async function remove() {
    const { chosen } = browser;
    if (!(await confirmDeleting(chosen))) return;
    await api.delete(`${pathOf(job)}${chosen.id}/`);
    if (!(await browser.load())) closeDialog();
  }
  const extras = mayOn(job, "develop") && [
    button(gettext("Restore this version"), { icon: "restore", onclick: restore }),
    button(gettext("Delete this version"), { icon: "trash", class: "text-danger ms-2", onclick: remove }),
  ];
  const restored = await openDialog({ title, size: "xl", body: browser.root, extras, opened: (_, close) => (closeDialog = close) });
  browser.destroy();
  return restored;
}
