const keyOf = (kind, id) => `${kind}:${id}`;
const parentKeyOf = ({ flow, parent }) => (flow ? keyOf("flow", flow) : keyOf("group", parent));

/**
 * The tree of groups and jobs as data. An entry is {kind: "group" | "job", id, name, parent}, where
 * `parent` is a group's id or null. A job also has its `status`, and is `locked` if the user may
 * not operate it. Within a parent, groups come before jobs.
 *
 * In the tree of flows the groups are folders, which hold entries of the kind "flow". A job there has
 * the id of its `flow`, which it lies under.
 */
export class Outline {
  #children;
  #byKey;

  constructor({ groups, flows = [], jobs }) {
    this.entries = [
      ...groups.map((group) => ({ ...group, kind: "group" })),
      ...flows.map(({ id, name, folder }) => ({ id, name, parent: folder, kind: "flow" })),
      ...jobs.map(({ id, name, group, flow, status, may_operate: mayOperate }) => ({ id, name, flow, status, locked: !mayOperate, parent: group, kind: "job" })),
    ];
    this.#children = Map.groupBy(this.entries, parentKeyOf);
    this.#byKey = new Map(this.entries.map((entry) => [keyOf(entry.kind, entry.id), entry]));
  }

  ofKind(kind) {
    return this.entries.filter((entry) => entry.kind === kind);
  }

  find(kind, id) {
    return this.#byKey.get(keyOf(kind, id));
  }

  /** The entries of the same kind and parent, this one among them, in order. */
  siblings(entry) {
    return this.#children.get(parentKeyOf(entry)).filter(({ kind }) => kind === entry.kind);
  }

  childrenOf({ kind, id }) {
    return this.#children.get(keyOf(kind, id)) ?? [];
  }

  holdsGroups(group) {
    return this.childrenOf(group).some(({ kind }) => kind === "group");
  }

  /** The groups around an entry, the outermost first. */
  ancestors(entry) {
    const parent = this.#byKey.get(parentKeyOf(entry));
    return parent ? [...this.ancestors(parent), parent] : [];
  }

  /** Whether `inner` is `outer` or lies somewhere in it. */
  contains(outer, inner) {
    return inner === outer || this.ancestors(inner).includes(outer);
  }

  path(group) {
    return [...this.ancestors(group), group].map(({ name }) => name).join(" / ");
  }

  /** The lines to draw, as {entry, depth, open}. A filter looks into folded groups too. */
  rows(filter, isOpen) {
    const wanted = filter.trim().toLowerCase();
    const below = (parent, depth, inMatch) =>
      this.childrenOf(parent).flatMap((entry) => {
        const matches = inMatch || entry.name.toLowerCase().includes(wanted);
        const open = entry.kind !== "job" && (wanted !== "" || isOpen(entry));
        const inner = open ? below(entry, depth + 1, matches) : [];
        return matches || inner.length ? [{ entry, depth, open }, ...inner] : [];
      });
    return below({ kind: "group", id: null }, 0, false);
  }
}
