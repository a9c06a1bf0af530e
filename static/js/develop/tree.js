import { iconButton } from "../graph/controls.js";
import { api, pageUrl } from "../ui/api.js";
import { element, icon } from "../ui/dom.js";
import { openMenu } from "../ui/menus.js";
import { may, space } from "../ui/page.js";
import { stateBadge } from "../ui/states.js";
import { Outline } from "./outline.js";
import * as dialogs from "./tree_dialogs.js";
import { enableDragging } from "./tree_dragging.js";

const FOLDED = `headrace.folded.${space.key}`;

export const jobUrl = (id) => pageUrl(`develop/${id}/`);
// To a viewer every job is locked, which is not worth saying on each line.
const jobIcon = ({ locked }) => (locked && may("operate") ? "lock" : "sitemap");

/**
 * The groups and jobs of the space. `jobs` is {open(id), rename(id, name), deleted(id)}.
 * Beside a list of jobs it shows only groups, and `list` is {path, choose(group), newJob(group), loaded()}.
 */
export class Tree {
  outline = new Outline({ groups: [], jobs: [] });
  list = element("div", { class: "tree", role: "tree" });
  #filter = element("input", {
    type: "search",
    class: "form-control form-control-sm",
    placeholder: gettext("Filter by name"),
    "aria-label": gettext("Filter by name"),
    oninput: () => this.#draw(),
    onkeydown: ({ key }) => key === "ArrowDown" && this.list.firstChild.focus(),
  });
  #folded = new Set(JSON.parse(localStorage.getItem(FOLDED)));
  #jobs;
  #beside;
  #open = null;

  constructor(jobs, list = null) {
    this.#jobs = jobs;
    this.#beside = list;
    const title = list ? gettext("Groups") : gettext("Jobs");
    this.list.ariaLabel = title;
    this.root = element(
      "nav",
      { class: "tree-pane", "aria-label": title },
      element(
        "div",
        { class: "tree-head" },
        element("strong", { class: "me-auto" }, title),
        may("develop") && [
          !list && iconButton("file-plus", gettext("New job"), () => this.newJob()),
          iconButton("folder-plus", gettext("New group"), () => this.#newGroup(null)),
        ],
      ),
      element("div", { class: "px-2" }, this.#filter),
      this.list,
    );
    this.list.addEventListener("click", (event) => this.#click(event));
    this.list.addEventListener("keydown", (event) => this.#press(event));
    if (may("develop")) {
      this.list.addEventListener("contextmenu", (event) => this.#menu(event));
      enableDragging(this, (entry, place) => this.#move(entry, place));
    }
  }

  async load() {
    this.outline = new Outline(await api.get(this.#beside?.path ?? "tree/"));
    this.#draw();
    this.#beside?.loaded();
  }

  /** Mark the job or group that is open, and unfold the way to it. */
  markOpen(id, kind = "job") {
    this.#open = { id, kind };
    const entry = this.outline.find(kind, id);
    for (const group of entry ? this.outline.ancestors(entry) : []) this.#folded.delete(group.id);
    this.#draw();
    this.#lineOf(entry)?.scrollIntoView({ block: "nearest" });
  }

  entryAt(target) {
    const line = target.closest(".tree-item");
    return line && this.outline.find(line.dataset.kind, Number(line.dataset.id));
  }

  async newJob(group = null) {
    if (this.#beside) return this.#beside.newJob(group);
    const job = await dialogs.newJob(this.outline, group);
    if (!job) return;
    this.#filter.value = "";
    await this.load();
    await this.#jobs.open(job.id);
  }

  #lineOf(entry) {
    return entry && this.list.querySelector(`[data-kind="${entry.kind}"][data-id="${entry.id}"]`);
  }

  #line({ entry, depth, open }) {
    const isJob = entry.kind === "job";
    const isLeaf = isJob || (this.#beside && !this.outline.holdsGroups(entry));
    const changeable = may("develop") && !entry.locked;
    const more = changeable && iconButton("dots", gettext("More"));
    if (more) more.tabIndex = -1;
    const badge = isJob && entry.status !== "offline" ? stateBadge(entry.status) : null;
    return element(
      isJob ? "a" : "div",
      {
        class: "tree-item",
        role: "treeitem",
        href: isJob ? jobUrl(entry.id) : null,
        tabindex: -1,
        draggable: String(changeable),
        style: `--depth: ${depth}`,
        title: [entry.name, badge?.textContent].filter(Boolean).join(" · "),
        dataset: { kind: entry.kind, id: entry.id },
        "aria-label": entry.name,
        "aria-level": depth + 1,
        "aria-expanded": isLeaf ? null : open,
        "aria-selected": entry.kind === this.#open?.kind && entry.id === this.#open.id,
      },
      isLeaf ? element("span", { class: "tree-twist" }) : icon(open ? "chevron-down" : "chevron-right", "tree-twist"),
      icon(isJob ? jobIcon(entry) : "folder"),
      element("span", { class: "text-truncate me-auto" }, entry.name),
      more,
      badge,
    );
  }

  #draw() {
    const focused = this.list.contains(document.activeElement) && document.activeElement.closest(".tree-item")?.dataset;
    const shown = this.#beside ? new Outline({ groups: this.outline.ofKind("group"), jobs: [] }) : this.outline;
    const lines = shown.rows(this.#filter.value, this.#folded).map((row) => this.#line(row));
    const emptiness = this.#beside ? gettext("No groups yet.") : gettext("No jobs yet.");
    const absence = shown.entries.length ? gettext("Nothing matches.") : emptiness;
    this.list.replaceChildren(...(lines.length ? lines : [element("p", { class: "run-note" }, absence)]));
    (this.list.querySelector("[aria-selected=true]") ?? lines[0])?.setAttribute("tabindex", 0);
    if (focused) this.#lineOf(focused)?.focus();
  }

  #fold(group, folded) {
    if (folded) this.#folded.add(group.id);
    else this.#folded.delete(group.id);
    localStorage.setItem(FOLDED, JSON.stringify([...this.#folded]));
    this.#draw();
  }

  #activate(entry, onTwist = false) {
    if (entry.kind === "job") this.#jobs.open(entry.id);
    else if (this.#beside && !onTwist) this.#beside.choose(entry.id);
    else this.#fold(entry, !this.#folded.has(entry.id));
  }

  #click(event) {
    const entry = this.entryAt(event.target);
    // With a modifier, the browser opens the job's link in another tab.
    if (!entry || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (event.target.closest("button")) this.#menu(event);
    else this.#activate(entry, event.target.matches(".ti.tree-twist"));
  }

  #press(event) {
    const entry = this.entryAt(event.target);
    if (!entry) return;
    const line = this.#lineOf(entry);
    const moving = {
      ArrowDown: () => line.nextSibling?.focus(),
      ArrowUp: () => line.previousSibling?.focus(),
      Home: () => this.list.firstChild.focus(),
      End: () => this.list.lastChild.focus(),
      Enter: () => this.#activate(entry),
      ArrowRight: () => (line.ariaExpanded === "false" ? this.#fold(entry, false) : line.nextSibling?.focus()),
      ArrowLeft: () =>
        line.ariaExpanded === "true" ? this.#fold(entry, true) : this.#lineOf(this.outline.ancestors(entry).at(-1))?.focus(),
    };
    const changing = {
      F2: () => this.#rename(entry),
      Delete: () => this.#delete(entry),
      "Alt+ArrowUp": () => this.#shift(entry, -1),
      "Alt+ArrowDown": () => this.#shift(entry, 1),
    };
    const action = { ...moving, ...(may("develop") && !entry.locked && changing) }[event.altKey ? `Alt+${event.key}` : event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  #menu(event) {
    const entry = this.entryAt(event.target);
    const group = entry?.kind === "job" ? entry.parent : (entry?.id ?? null);
    const adding = [
      { label: gettext("New job"), icon: "file-plus", action: () => this.newJob(group) },
      { label: gettext("New group"), icon: "folder-plus", action: () => this.#newGroup(group) },
    ];
    const changing = entry && !entry.locked && [
      "-",
      { label: gettext("Rename"), icon: "cursor-text", shortcut: "F2", action: () => this.#rename(entry) },
      { label: gettext("Move to…"), icon: "folder-symlink", action: () => this.#moveElsewhere(entry) },
      { label: gettext("Move up"), icon: "arrow-up", shortcut: "Alt+↑", action: () => this.#shift(entry, -1) },
      { label: gettext("Move down"), icon: "arrow-down", shortcut: "Alt+↓", action: () => this.#shift(entry, 1) },
      "-",
      { label: gettext("Delete"), icon: "trash", shortcut: "Del", danger: true, action: () => this.#delete(entry) },
    ];
    openMenu(event, [...adding, ...(changing || [])]);
  }

  async #newGroup(parent) {
    if (!(await dialogs.newGroup(this.outline, parent))) return;
    this.#folded.delete(parent);
    await this.load();
  }

  async #rename(entry) {
    const save = (name) => (entry.kind === "job" ? this.#jobs.rename(entry.id, name) : api.patch(`groups/${entry.id}/`, { name }));
    if (await dialogs.rename(entry, save)) await this.load();
  }

  async #delete(entry) {
    if (!(await dialogs.remove(entry))) return;
    await this.load();
    if (entry.kind === "job") this.#jobs.deleted(entry.id);
  }

  async #move(entry, { parent, before }) {
    await api.post(`${entry.kind}s/${entry.id}/move/`, { [entry.kind === "job" ? "group" : "parent"]: parent, before });
    this.#folded.delete(parent);
    await this.load();
  }

  #moveElsewhere(entry) {
    dialogs.chooseGroup(this.outline, entry, (parent) => this.#move(entry, { parent, before: null }));
  }

  #shift(entry, step) {
    const siblings = this.outline.siblings(entry);
    const place = siblings.indexOf(entry) + step;
    if (place < 0 || place >= siblings.length) return;
    const before = siblings.filter((sibling) => sibling !== entry)[place];
    this.#move(entry, { parent: entry.parent, before: before?.id ?? null });
  }
}
