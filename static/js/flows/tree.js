import { Outline } from "../develop/outline.js";
import { enableDragging } from "../develop/tree_dragging.js";
import { TreeList, jobIcon, jobUrl } from "../develop/tree_list.js";
import { iconButton } from "../graph/controls.js";
import { api } from "../ui/api.js";
import { element } from "../ui/dom.js";
import { openMenu } from "../ui/menus.js";
import { may } from "../ui/page.js";
import { moveOutDialog } from "./job_dialogs.js";
import * as dialogs from "./tree_dialogs.js";
import { FLOW_ICON, flowUrl } from "./urls.js";

/** A job goes into a flow, and a flow or folder into a folder. The order is by name. */
function destination(outline, dragged, entry) {
  if (dragged.kind === "job") {
    const flow = entry?.kind === "flow" ? entry.id : entry?.flow;
    return flow && flow !== dragged.flow ? { mark: "into", parent: flow } : null;
  }
  if (!entry) return { mark: "into", parent: null };
  return entry.kind === "group" && !outline.contains(dragged, entry) ? { mark: "into", parent: entry.id } : null;
}

/**
 * The flows of the space in their folders, each with its jobs. It lies under `jobTree`, whose filter and
 * job dialogs it shares. `page` is {openFlow(id), openJob(id), reload(), changed(), deleted()}.
 */
export class FlowTree {
  #jobTree;
  #page;
  #lines;

  constructor(jobTree, page) {
    this.#jobTree = jobTree;
    this.#page = page;
    const title = gettext("Business flows");
    this.#lines = new TreeList({
      label: title,
      name: "folded-flows",
      emptiness: gettext("No flows yet."),
      filter: () => jobTree.filter.value,
      look: (entry) => this.#look(entry),
      activate: ({ kind, id }) => kind !== "group" && (kind === "flow" ? page.openFlow(id) : page.openJob(id)),
      menu: (entry) => this.#menu(entry),
      keys: (entry) => ({ F2: () => this.#rename(entry), Delete: () => this.#delete(entry) }),
    });
    const head = element(
      "div",
      { class: "tree-head", oncontextmenu: may("develop") ? (event) => openMenu(event, this.#menu(null)) : null },
      element("strong", { class: "me-auto" }, title),
      may("develop") && iconButton("square-plus", gettext("New flow"), () => this.newFlow()),
      may("develop") && iconButton("folder-plus", gettext("New folder for flows"), () => this.newFolder()),
    );
    this.root = element("section", { class: "flow-tree" }, head, this.#lines.root);
    jobTree.filter.addEventListener("input", () => this.#lines.draw());
    if (may("develop")) enableDragging(this.#lines, destination, (entry, { parent }) => this.#move(entry, parent), { takesJobs: true });
  }

  get outline() {
    return this.#lines.outline;
  }

  /** Takes what flows/tree/ gives and all jobs of the space. Those that are in no flow are returned. */
  show({ folders, flows }, jobs) {
    const rest = new Map(jobs.map((job) => [job.id, job]));
    const held = flows.flatMap((flow) => flow.jobs.filter((id) => rest.has(id)).map((id) => ({ ...rest.get(id), flow: flow.id })));
    for (const { id } of held) rest.delete(id);
    this.#lines.show(new Outline({ groups: folders, flows, jobs: held }));
    return [...rest.values()];
  }

  markOpen(kind, id) {
    this.#lines.markOpen(kind, id);
  }

  flowOf(jobId) {
    return this.outline.find("flow", this.outline.find("job", jobId)?.flow);
  }

  async newFlow(folder = null) {
    const flow = await dialogs.newFlow(this.outline, folder);
    if (!flow) return;
    this.#jobTree.filter.value = "";
    await this.#page.reload();
    await this.#page.openFlow(flow.id);
  }

  async newFolder(parent = null) {
    if (!(await dialogs.newFolder(parent))) return;
    this.#lines.unfold({ kind: "group", id: parent });
    await this.#page.reload();
  }

  chooseFlow(job) {
    return dialogs.chooseFlow(this.outline, job, (flow) => this.#move(job, flow));
  }

  #look(entry) {
    if (entry.kind === "job") return { icon: jobIcon(entry), href: jobUrl(entry.id), isLeaf: true };
    if (entry.kind === "group") return { icon: "folder" };
    return { icon: FLOW_ICON, href: flowUrl(entry.id), isLeaf: !this.outline.childrenOf(entry).length };
  }

  #menu(entry) {
    const rename = { label: gettext("Rename"), icon: "cursor-text", shortcut: "F2", action: () => this.#rename(entry) };
    const remove = { label: gettext("Delete"), icon: "trash", shortcut: "Del", danger: true, action: () => this.#delete(entry) };
    if (entry?.kind === "job") {
      const show = { label: gettext("Show in the flow"), icon: FLOW_ICON, action: () => this.#page.openFlow(entry.flow, entry.id) };
      const elsewhere = { label: gettext("Move into a flow…"), icon: "folder-symlink", action: () => this.chooseFlow(entry) };
      const out = { label: gettext("Move out of the flow"), icon: "file-export", action: () => this.#moveOut(entry) };
      return entry.locked ? [show] : [show, "-", rename, elsewhere, out, "-", remove];
    }
    const folder = entry?.kind === "flow" ? entry.parent : (entry?.id ?? null);
    const move = () => dialogs.chooseFolder(this.outline, entry, (parent) => this.#move(entry, parent));
    return [
      { label: gettext("New flow"), icon: "square-plus", action: () => this.newFlow(folder) },
      { label: gettext("New folder for flows"), icon: "folder-plus", action: () => this.newFolder(folder) },
      ...(entry ? ["-", rename, { label: gettext("Move to…"), icon: "folder-symlink", action: move }, "-", remove] : []),
    ];
  }

  async #rename(entry) {
    if (entry.kind === "job") await this.#jobTree.rename(entry);
    else if (await dialogs.rename(entry)) await this.#page.changed();
  }

  async #delete(entry) {
    if (entry.kind === "job") return this.#jobTree.delete(entry);
    if (!(await dialogs.remove(this.outline, entry))) return;
    await this.#page.reload();
    await this.#page.deleted();
  }

  async #moveOut(job) {
    if (await moveOutDialog((request) => request(`flows/${job.flow}/`), [job])) await this.#page.changed();
  }

  async #move(entry, parent) {
    if (entry.kind === "job") await api.post(`flows/${parent}/add-jobs/`, { jobs: [entry.id] });
    else await api.post(`${dialogs.pathOf(entry)}move/`, { [entry.kind === "flow" ? "folder" : "parent"]: parent });
    this.#lines.unfold({ kind: entry.kind === "job" ? "flow" : "group", id: parent });
    await this.#page.changed();
  }
}
