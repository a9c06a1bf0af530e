/**
 * The tree of groups and jobs as data. An entry is {kind: "group" | "job", id, name, parent}, where
 * `parent` is a group's id or null. A job also has its `status`, and is `locked` if the user may
 * not operate it. Within a parent, groups come before jobs.
 */
export class Outline {
  #children;
  #groups;

  constructor({ groups, jobs }) {
    this.entries = [
      ...groups.map((group) => ({ ...group, kind: "group" })),
      ...jobs.map(({ id, name, group, status, may_operate: mayOperate }) => ({ id, name, status, locked: !mayOperate, parent: group, kind: "job" })),
    ];
    this.#children = Map.groupBy(this.entries, (entry) => entry.parent);
    this.#groups = new Map(this.ofKind("group").map((group) => [group.id, group]));
  }

  ofKind(kind) {
    return this.entries.filter((entry) => entry.kind === kind);
  }

  find(kind, id) {
    return this.entries.find((entry) => entry.kind === kind && entry.id === id);
  }

  /** The entries of the same kind and parent, this one among them, in order. */
  siblings(entry) {
    return this.#children.get(entry.parent).filter(({ kind }) => kind === entry.kind);
  }

  holdsGroups(group) {
    return this.#children.get(group.id)?.some(({ kind }) => kind === "group") ?? false;
  }

  /** The groups around an entry, the outermost first. */
  ancestors(entry) {
    const parent = this.#groups.get(entry.parent);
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
  rows(filter, folded) {
    const wanted = filter.trim().toLowerCase();
    const below = (parent, depth, inMatch) =>
      (this.#children.get(parent) ?? []).flatMap((entry) => {
        const matches = inMatch || entry.name.toLowerCase().includes(wanted);
        const open = entry.kind === "group" && (wanted !== "" || !folded.has(entry.id));
        const inner = open ? below(entry.id, depth + 1, matches) : [];
        return matches || inner.length ? [{ entry, depth, open }, ...inner] : [];
      });
    return below(null, 0, false);
  }
}
