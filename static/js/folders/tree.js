// The tree of folders. A sync can make thousands, so a branch is fetched when it is unfolded, and the server searches.

import { iconButton } from "../graph/controls.js";
import { api } from "../ui/api.js";
import { debounce, element, icon } from "../ui/dom.js";
import { openMenu } from "../ui/menus.js";
import { folderUrl, lineage } from "./paths.js";

const MOST_FOUND = 200;
const byName = new Intl.Collator(document.documentElement.lang, { numeric: true });

const parentOf = ({ path }) => lineage(path).at(-2) ?? "";

/** What was found, under the folders that lead to it. Of those only the names may be known. */
function withAncestors(found, known) {
  const folders = new Map();
  for (const path of found.flatMap((folder) => lineage(folder.path))) {
    folders.set(path, known.get(path) ?? { path, name: path.split("/").at(-1) });
  }
  return [...folders.values()];
}

export class FolderTree {
  #lines = element("div", { class: "folder-lines", role: "tree", "aria-label": gettext("Folders") });
  #note = element("p", { role: "status", hidden: true });
  #search = element("input", {
    type: "search",
    class: "form-control",
    maxlength: 200,
    placeholder: gettext("Search folders"),
    "aria-label": gettext("Search folders"),
    oninput: debounce(() => this.#find(), 150),
    onkeydown: ({ key }) => key === "ArrowDown" && this.#lines.firstChild?.focus(),
  });
  #known;
  #unfolded;
  #open;
  #actions;
  #found = null;

  /**
   * `folders` are those at the top and those in each of `way`, which leads to the open one.
   * `actions(folder)` gives the items of a writable folder's menu, each with its `key` if it has one.
   */
  constructor(root, { folders, way, actions }) {
    this.#known = new Map(folders.map((folder) => [folder.path, folder]));
    this.#unfolded = new Set(way.map(({ path }) => path));
    this.#open = way.at(-1);
    this.#actions = actions;
    root.append(element("div", { class: "list-search" }, icon("search"), this.#search), this.#note, this.#lines);
    this.#draw();
    const line = this.#lines.querySelector("[aria-selected=true]");
    if (line) this.#lines.scrollTop = line.offsetTop - this.#lines.offsetTop - this.#lines.clientHeight / 2;
  }

  /** Shows a folder that was made on this page. */
  add(folder) {
    this.#known.set(folder.path, folder);
    const parent = this.#known.get(parentOf(folder));
    if (parent) parent.has_children = true;
    this.#draw();
  }

  async #find() {
    const words = this.#search.value.trim();
    const reply = words ? await api.get("folders/", { search: words, page_size: MOST_FOUND }) : null;
    if (words !== this.#search.value.trim()) return;
    for (const folder of reply?.results ?? []) this.#known.set(folder.path, folder);
    this.#found = reply && withAncestors(reply.results, this.#known);
    this.#note.hidden = !reply || (reply.count > 0 && !reply.next);
    this.#note.textContent = reply?.next ? gettext("More folders match. Type more of the name.") : gettext("Nothing matches.");
    this.#draw();
  }

  async #toggle(folder) {
    if (this.#found) return;
    if (!this.#unfolded.delete(folder.path)) {
      for (const child of await api.all("folders/", { parent: folder.id })) this.#known.set(child.path, child);
      this.#unfolded.add(folder.path);
    }
    this.#draw();
  }

  #draw() {
    const focused = document.activeElement.closest(".folder-line")?.dataset.path;
    const children = Map.groupBy(this.#found ?? this.#known.values(), parentOf);
    const below = (path, depth) =>
      (children.get(path) ?? []).sort((a, b) => byName.compare(a.name, b.name)).flatMap((folder) => {
        const branches = this.#found ? children.has(folder.path) : folder.has_children;
        const expanded = branches ? Boolean(this.#found) || this.#unfolded.has(folder.path) : null;
        return [this.#line(folder, depth, expanded), ...(expanded ? below(folder.path, depth + 1) : [])];
      });
    const lines = new DocumentFragment();
    for (const line of below("", 0)) lines.append(line);
    this.#lines.replaceChildren(lines);
    (this.#lineOf(this.#open?.path) ?? this.#lines.firstChild)?.setAttribute("tabindex", 0);
    this.#lineOf(focused)?.focus();
  }

  #lineOf(path) {
    return [...this.#lines.children].find((line) => line.dataset.path === path);
  }

  /** `expanded` is null for a folder with nothing in it to show. */
  #line(folder, depth, expanded) {
    const more = folder.may_write && iconButton("dots", gettext("More"));
    if (more) more.tabIndex = -1;
    return element(
      "a",
      {
        class: "folder-line",
        role: "treeitem",
        href: folder.may_read ? folderUrl(folder.id) : null,
        tabindex: -1,
        style: `--depth: ${depth}`,
        title: folder.path,
        dataset: { path: folder.path },
        "aria-label": folder.name,
        "aria-level": depth + 1,
        "aria-expanded": expanded,
        "aria-selected": folder.path === this.#open?.path,
        onclick: (event) => this.#click(event, folder, expanded),
        onkeydown: (event) => this.#press(event, folder, expanded),
        oncontextmenu: (event) => folder.may_write && openMenu(event, this.#actions(folder)),
      },
      element("span", { class: "folder-twist" }, expanded !== null && icon(expanded ? "chevron-down" : "chevron-right")),
      icon(expanded ? "folder-open" : "folder"),
      element("span", { class: "text-truncate me-auto" }, folder.name),
      more,
    );
  }

  #click(event, folder, expanded) {
    if (event.target.closest("button")) {
      openMenu(event, this.#actions(folder));
    } else if (expanded !== null && (event.target.closest(".folder-twist") || !folder.may_read)) {
      event.preventDefault();
      this.#toggle(folder);
    }
  }

  #press(event, folder, expanded) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const line = event.currentTarget;
    const moves = {
      ArrowDown: () => line.nextSibling?.focus(),
      ArrowUp: () => (line.previousSibling ?? this.#search).focus(),
      Home: () => this.#lines.firstChild.focus(),
      End: () => this.#lines.lastChild.focus(),
      ArrowRight: () => (expanded === false ? this.#toggle(folder) : expanded && line.nextSibling?.focus()),
      ArrowLeft: () => (expanded && !this.#found ? this.#toggle(folder) : this.#lineOf(parentOf(folder))?.focus()),
    };
    const action = moves[event.key] ?? (folder.may_write && this.#actions(folder).find(({ key }) => key === event.key)?.action);
    if (!action) return;
    event.preventDefault();
    action();
  }
}
