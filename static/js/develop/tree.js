import { iconButton } from "../graph/controls.js";
import { api } from "../ui/api.js";
import { element } from "../ui/dom.js";
import { may } from "../ui/page.js";
import { Outline } from "./outline.js";
import * as dialogs from "./tree_dialogs.js";
import { enableDragging, placeAmongJobs } from "./tree_dragging.js";
import { TreeList, jobIcon, jobUrl } from "./tree_list.js";

/**
 * The groups and jobs of the space. `jobs` is {open(id), rename(id, name), deleted(id), chooseFlow(entry),
 * reload(), adding}, where `adding` is the button that makes new things.
 * Beside a list of jobs it shows only groups, and `list` is {path, choose(group), newJob(group), loaded()}.
 */
export class Tree {
  outline = new Outline({ groups: [], jobs: [] });
  filter = element("input", {
    type: "search",
    class: "form-control form-control-sm",
    placeholder: gettext("Filter by name"),
    "aria-label": gettext("Filter by name"),
    oninput: () => this.#lines.draw(),
    onkeydown: ({ key }) => key === "ArrowDown" && this.root.querySelector(".tree-item")?.focus(),
  });
  #lines;
  #jobs;
  #beside;

  constructor(jobs, list = null) {
    this.#jobs = jobs;
    this.#beside = list;
    const title = list ? gettext("Groups") : gettext("Jobs");
    this.#lines = new TreeList({
      label: title,
      name: "folded",
      emptiness: list ? gettext("No groups yet.") : gettext("No jobs yet."),
      filter: () => this.filter.value,
      look: (entry) => this.#look(entry),
      activate: (entry) => (entry.kind === "job" ? jobs.open(entry.id) : Boolean(list) && list.choose(entry.id)),
      menu: (entry) => this.#menu(entry),
      keys: (entry) => ({
        F2: () => this.rename(entry),
        Delete: () => this.delete(entry),
        "Alt+ArrowUp": () => this.#shift(entry, -1),
        "Alt+ArrowDown": () => this.#shift(entry, 1),
      }),
    });
    this.list = this.#lines.root;
    this.root = element(
      "nav",
      { class: "tree-pane", "aria-label": title },
      element(
        "div",
        { class: "tree-head" },
        element("strong", { class: "me-auto" }, title),
        may("develop") && [
          !list && iconButton("file-plus", gettext("New job"), () => this.newJob()),
          iconButton("folder-plus", gettext("New group"), () => this.newGroup(null)),
          jobs?.adding,
        ],
      ),
      element("div", { class: "px-2" }, this.filter),
      this.list,
    );
    if (may("develop")) enableDragging(this.#lines, placeAmongJobs, (entry, place) => this.#move(entry, place));
  }

  /** On the Develop screen the page reads, since the tree of flows shares the jobs. */
  async load() {
    if (!this.#beside) return this.#jobs.reload();
    this.show(await api.get(this.#beside.path));
    this.#beside.loaded();
  }

  show({ groups, jobs }) {
    this.outline = new Outline({ groups, jobs });
    this.#lines.show(this.#beside ? new Outline({ groups, jobs: [] }) : this.outline);
  }

  /** Mark the job or group that is open, and unfold the way to it. */
  markOpen(id, kind = "job") {
    this.#lines.markOpen(kind, id);
  }

  async newJob(group = null) {
    if (this.#beside) return this.#beside.newJob(group);
    const job = await dialogs.newJob(this.outline, group);
    if (!job) return;
    this.filter.value = "";
    await this.load();
    await this.#jobs.open(job.id);
  }

  #look(entry) {
    if (entry.kind === "job") return { icon: jobIcon(entry), href: jobUrl(entry.id), isLeaf: true };
    return { icon: "folder", isLeaf: this.#beside && !this.outline.holdsGroups(entry) };
  }

  #menu(entry) {
    const group = entry?.kind === "job" ? entry.parent : (entry?.id ?? null);
    const adding = [
      { label: gettext("New job"), icon: "file-plus", action: () => this.newJob(group) },
      { label: gettext("New group"), icon: "folder-plus", action: () => this.newGroup(group) },
    ];
    const changing = entry && !entry.locked && [
      "-",
      { label: gettext("Rename"), icon: "cursor-text", shortcut: "F2", action: () => this.rename(entry) },
      { label: gettext("Move to…"), icon: "folder-symlink", action: () => this.#moveElsewhere(entry) },
      entry.kind === "job" && { label: gettext("Move into a flow…"), icon: "binary-tree-2", action: () => this.#jobs.chooseFlow(entry) },
      { label: gettext("Move up"), icon: "arrow-up", shortcut: "Alt+↑", action: () => this.#shift(entry, -1) },
      { label: gettext("Move down"), icon: "arrow-down", shortcut: "Alt+↓", action: () => this.#shift(entry, 1) },
      "-",
      { label: gettext("Delete"), icon: "trash", shortcut: "Del", danger: true, action: () => this.delete(entry) },
    ];
    return [...adding, ...(changing || [])];
  }

  async newGroup(parent) {
    if (!(await dialogs.newGroup(this.outline, parent))) return;
    this.#lines.unfold({ kind: "group", id: parent });
    await this.load();
  }

  async rename(entry) {
    const save = (name) => (entry.kind === "job" ? this.#jobs.rename(entry.id, name) : api.patch(`groups/${entry.id}/`, { name }));
    if (await dialogs.rename(entry, save)) await this.load();
  }

  async delete(entry) {
    if (!(await dialogs.remove(entry))) return;
    await this.load();
    if (entry.kind === "job") this.#jobs.deleted(entry.id);
  }

  async #move(entry, { parent, before }) {
    await api.post(`${entry.kind}s/${entry.id}/move/`, { [entry.kind === "job" ? "group" : "parent"]: parent, before });
    this.#lines.unfold({ kind: "group", id: parent });
    await this.load();
  }

  #moveElsewhere(entry) {
    dialogs.chooseGroup(this.#lines.outline, entry, (parent) => this.#move(entry, { parent, before: null }));
  }

  #shift(entry, step) {
    const siblings = this.#lines.outline.siblings(entry);
    const place = siblings.indexOf(entry) + step;
    if (place < 0 || place >= siblings.length) return;
    const before = siblings.filter((sibling) => sibling !== entry)[place];
    this.#move(entry, { parent: entry.parent, before: before?.id ?? null });
  }
}
