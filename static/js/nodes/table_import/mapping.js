// Which source field fills which target column. No page is touched here.

export class Mapping {
  #byName;
  #compatible;

  /** `pairing` is the reply of table-import/pairing/; `stored` is {column: field}, or null. */
  constructor(pairing, stored) {
    this.fields = new Map(pairing.fields.map((field) => [field.name, field]));
    this.columns = new Map(pairing.columns.map((column) => [column.name, column]));
    this.#byName = new Map(Object.entries(pairing.by_name));
    this.#compatible = new Map(
      Object.entries(pairing.compatible).map(([field, columns]) => [field, new Set(columns)]),
    );
    this.followsNames = stored === null;
    this.lines = new Map(this.followsNames ? this.#byName : Object.entries(stored));
  }

  /** What the config keeps. */
  get stored() {
    return this.followsNames ? null : Object.fromEntries(this.lines);
  }

  canJoin(field, column) {
    return this.#compatible.get(field)?.has(column) ?? false;
  }

  /** Lines whose field or column is gone, or whose types no longer fit: [column, field]. */
  get broken() {
    return [...this.lines].filter(([column, field]) => !this.canJoin(field, column));
  }

  get unmappedColumns() {
    return [...this.columns.values()].filter((column) => !this.lines.has(column.name));
  }

  get unmappedFields() {
    const mapped = new Set(this.lines.values());
    return [...this.fields.values()].filter((field) => !mapped.has(field.name));
  }

  /** Fill `column` from `field`, or from nothing if that is null. */
  set(column, field) {
    if ((this.lines.get(column) ?? null) === field) return;
    this.followsNames = false;
    if (field === null) this.lines.delete(column);
    else this.lines.set(column, field);
  }

  clear() {
    this.followsNames = false;
    this.lines.clear();
  }

  removeBroken() {
    for (const [column] of this.broken) this.set(column, null);
  }

  /** Join namesakes, and leave the sound lines that were drawn by hand. */
  mapByName() {
    for (const [column, field] of this.#byName) {
      if (!this.canJoin(this.lines.get(column), column)) this.set(column, field);
    }
    this.followsNames = [...this.lines].every(
      ([column, field]) => this.#byName.get(column) === field,
    );
  }
}
