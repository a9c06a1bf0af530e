import { bindCommands, openCommands } from "../graph/commands.js";
import { addControls, iconButton } from "../graph/controls.js";
import { besideCard, freePlace } from "../graph/layout.js";
import { GraphView } from "../graph/view.js";
import { edgesOf, layoutOf, liveCard, liveEdges, plainCard } from "../runs/cards.js";
import { element, emptyState } from "../ui/dom.js";
import { mayOn } from "../ui/page.js";
import { toast } from "../ui/toasts.js";
import * as edits from "./edits.js";
import { confirmDeletion, connectDialog, cycleText, renameDialog } from "./node_dialogs.js";
import { PALETTE_WIDTH, palette, paletteEntries } from "./palette.js";

function draftCard(node) {
  if (node.skip) return { tone: "muted", detail: gettext("Will be skipped") };
  return node.config ? {} : { tone: "warning", detail: gettext("Not configured") };
}

/** What a newcomer should do next, until the job has taken shape. */
function hintFor(nodes) {
  if (nodes.length > 1 && !edgesOf(nodes).length) {
    return gettext("To run one node after another, drag from the dot on its right to the other.");
  }
  return nodes.some((node) => !node.config) ? gettext("Double-click a node to configure it.") : "";
}

/** A draft's nodes as a graph. `owner` is {open(key), trial(key), showLog(key)}. */
export class Canvas {
  root = element("div", { class: "canvas" });
  #draft;
  #types;
  #entries;
  #owner;
  #view;
  #live = new Map();
  #avoiding = null;
  #editable;
  #undo = iconButton("arrow-back-up", gettext("Undo"), () => this.#draft.undo());
  #redo = iconButton("arrow-forward-up", gettext("Redo"), () => this.#draft.redo());
  #hint = element("div", { class: "canvas-hint" });
  #empty = element("div", { class: "canvas-empty" });

  constructor(container, draft, types, owner) {
    this.#draft = draft;
    this.#types = types;
    this.#entries = paletteEntries(types);
    this.#owner = owner;
    this.#editable = mayOn(draft.job, "develop");
    const advice = this.#editable && gettext("Drag a node type from the palette onto the canvas, or click one.");
    this.#empty.append(emptyState({ icon: "drag-drop", title: gettext("This job has no nodes yet"), text: advice }));
    container.append(this.root);
    const view = new GraphView(this.root, {
      editable: this.#editable,
      inset: { left: this.#editable ? PALETTE_WIDTH : 0 },
      onOpen: owner.open,
      onMenu: (point) => openCommands(point, this.#commands(point)),
      onMove: (places) => draft.edit(edits.move(places)),
      onConnect: (edge) => draft.edit(edits.connect(edge)),
      onRefuse: (why) => toast(why, "warning"),
      objection: (edge) => cycleText(draft.nodes, edge),
    });
    this.#view = view;
    const arrange = iconButton("hierarchy-2", gettext("Auto-layout"), () => this.#arrange());
    addControls(view, ...(this.#editable ? [this.#undo, this.#redo, arrange] : []));
    view.root.after(this.#empty);
    if (this.#editable) view.root.before(palette(this.#entries, view.root, (type, point) => this.#add(type, point)));
    if (this.#editable) this.root.append(this.#hint);
    bindCommands(view, (point) => this.#commands(point), { "Ctrl+Z": () => draft.undo(), "Ctrl+Shift+Z": () => draft.redo(), "Ctrl+Y": () => draft.redo() });
    draft.addEventListener("change", () => this.#draw());
    this.#draw();
    view.fit();
  }

  /** Show the states of a run's nodes on the cards; an empty list clears them. */
  showRun(nodes) {
    this.#live = new Map(nodes.map((node) => [node.key, node]));
    this.#draw();
  }

  reveal(key) {
    this.#view.select([key]);
    this.#view.reveal(key);
  }

  /** Put something under the canvas. A job that was wholly in view stays so. */
  shareRoomWith(parts) {
    const { showsAll } = this.#view;
    this.root.after(...parts);
    if (showsAll) this.#view.fit();
  }

  /** Keep a node in sight beside a pane that covers the right of the canvas, whatever its width. */
  avoid(pane, key) {
    const watcher = new ResizeObserver(() => {
      if (pane.isConnected) avoiding.moved += this.#view?.keepLeftOf(key, pane.getBoundingClientRect().left) ?? 0;
    });
    const avoiding = { watcher, moved: 0 };
    this.#avoiding = avoiding;
    watcher.observe(pane);
  }

  /** The graph slides back by as much as it gave way. */
  stopAvoiding() {
    this.#avoiding.watcher.disconnect();
    this.#view?.slide(-this.#avoiding.moved);
  }

  focus() {
    this.#view.focus();
  }

  destroy() {
    this.#avoiding?.watcher.disconnect();
    this.#view.destroy();
    this.#view = null;
  }

  #draw() {
    const { nodes, canUndo, canRedo } = this.#draft;
    const cards = nodes.map((node) => ({
      ...plainCard(node, this.#types.get(node.type)),
      ...draftCard(node),
      ...(this.#live.has(node.key) && liveCard(this.#live.get(node.key))),
    }));
    this.#view?.show(cards, liveEdges(nodes, [...this.#live.values()]));
    this.#undo.disabled = !canUndo;
    this.#redo.disabled = !canRedo;
    this.#empty.hidden = nodes.length > 0;
    this.#hint.textContent = hintFor(nodes);
  }

  /** Without a point, the node goes beside the selected one, or else into the middle of the view. */
  #add(type, point) {
    const { nodes } = this.#draft;
    const selected = this.#draft.node(this.#view.selected.ids.at(-1));
    const wanted = selected && !point ? besideCard(selected) : this.#view.placeAt(point);
    if (type.addNodes) return this.#addSeveral(type, wanted);
    const place = point ? wanted : freePlace(wanted, nodes);
    const key = edits.newKey();
    this.#draft.edit(edits.add({ key, name: type.name, type: type.name, ...place, skip: false, retries: 0, config: null, after: [], passes: [] }));
    if (point) this.#view.select([key]);
    else this.reveal(key);
    this.focus();
  }

  async #addSeveral(entry, place) {
    const keys = await entry.addNodes(this.#draft, place);
    if (!keys || !this.#view) return;
    this.#view.select(keys);
    if (!this.#view.showsAll) this.#view.fit();
    this.focus();
  }

  #arrange() {
    this.#draft.edit(edits.move(layoutOf(this.#draft.nodes)));
    this.#view.fit();
  }

  async #delete({ ids, edges }) {
    if (ids.length && !(await confirmDeletion(ids.map((key) => this.#draft.node(key))))) return;
    this.#draft.edit(edits.remove(ids, edges));
  }

  async #copy(keys) {
    const copies = await this.#draft.copyNodes(keys);
    this.#view?.select(copies);
  }

  /** What can be done with the selection. */
  #commands(point) {
    const draft = this.#draft;
    const { ids, edges } = this.#view.selected;
    const [key] = ids;
    const one = ids.length === 1;
    const skipped = ids.every((id) => draft.node(id).skip);
    const open = one && {
      label: this.#editable ? gettext("Configure") : gettext("View"),
      icon: "settings",
      keys: ["Enter"],
      action: () => this.#owner.open(key),
    };
    const log = one && this.#live.has(key) && { label: gettext("Show its log"), icon: "file-text", action: () => this.#owner.showLog(key) };
    const fit = { label: gettext("Fit to view"), icon: "maximize", shortcut: "0", action: () => this.#view.fit() };
    const remove = { label: gettext("Delete"), icon: "trash", keys: ["Delete", "Backspace"], danger: true, action: () => this.#delete({ ids, edges }) };
    if (!this.#editable) return [open, log, fit];
    if (ids.length) {
      return [
        open,
        one && { label: gettext("Trial"), icon: "flask", action: () => this.#owner.trial(key) },
        log,
        one && "-",
        one && { label: gettext("Rename"), icon: "cursor-text", keys: ["F2"], action: () => renameDialog(draft, key) },
        one && draft.nodes.length > 1 && { label: gettext("Run after…"), icon: "arrow-bar-right", action: () => connectDialog(draft, key) },
        {
          label: skipped ? gettext("Do not skip") : gettext("Skip"),
          icon: "player-skip-forward",
          action: () => draft.edit(edits.update(ids, { skip: !skipped })),
        },
        { label: gettext("Copy"), icon: "copy", keys: ["Ctrl+D"], action: () => this.#copy(ids) },
        "-",
        remove,
      ];
    }
    if (edges.length) return [remove];
    return [
      ...[...this.#entries.values()].map((type) => ({
        label: type.addNodes ? `${type.label}…` : interpolate(gettext("Add a node: %(label)s"), type, true),
        icon: type.icon,
        action: () => this.#add(type, point),
      })),
      "-",
      { label: gettext("Auto-layout"), icon: "hierarchy-2", action: () => this.#arrange() },
      fit,
    ];
  }
}
