// Proposing how a table joins those before it, from primary keys and columns' names.

const NUMBER = /^(smallint|integer|bigint|numeric|real|double precision)\b[^[]*$/;
const TEXT = /^(text|character)\b[^[]*$/;
const TIME = /^(date|timestamp)\b[^[]*$/;
const IDENTIFIES = /(_(id|no|code|key)|编号|编码|代码)$/i;

/** Types of one family can be compared with each other, and assigned to each other. */
export function familyOf({ type }) {
  if (NUMBER.test(type)) return "number";
  if (TEXT.test(type)) return "text";
  return TIME.test(type) ? "time" : type;
}

const bareName = ({ name, layer }) => name.slice(layer.length + 1);

/** Whether `column` is named after `key` of `table`, as customer_id is after customers.id. */
function pointsAt(column, table, key) {
  const name = column.name.toLowerCase();
  const tail = `_${key.name.toLowerCase()}`;
  if (!name.endsWith(tail)) return false;
  const stem = name.slice(0, -tail.length);
  const words = `_${bareName(table)}_`;
  return [stem, `${stem}s`, `${stem}es`, stem.replace(/y$/, "ies")].some((one) => words.includes(`_${one}_`));
}

function pair(keys, holder, matches) {
  const pairs = keys.map((key) => [key, holder.columns.find((one) => familyOf(one) === familyOf(key) && matches(one, key))]);
  return pairs.length && pairs.every(([, partner]) => partner) ? pairs : null;
}

function keysOf({ columns }) {
  const key = columns.filter(({ in_key: inKey }) => inKey);
  return key.length ? key : columns.filter(({ name }) => name === "id");
}

const columnNames = ({ columns }) => JSON.stringify(columns.map(({ name }) => name).sort());

/** Whether both seem to hold the same rows, as stg.orders and ods.orders do. */
const areCopies = (one, other) => bareName(one.table) === bareName(other.table) || columnNames(one) === columnNames(other);

const byOwnKey = (owner, holder) => pair(keysOf(owner), holder, (one, key) => one.name === key.name);

// The surest first. Each gives pairs of a column of `owner` and one of `holder`, or null.
const WAYS = [
  (owner, holder) => (areCopies(owner, holder) ? byOwnKey(owner, holder) : null),
  (owner, holder) => pair(keysOf(owner), holder, (one, key) => (key.name !== "id" && one.name === key.name) || pointsAt(one, owner.table, key)),
  (owner, holder) => {
    const names = new Set(holder.columns.map(({ name }) => name));
    const common = owner.columns.filter(({ name }) => IDENTIFIES.test(name) && names.has(name));
    return pair(common.slice(0, 1), holder, (one, key) => one.name === key.name);
  },
  byOwnKey,
];

/** Parts are {table, columns}. The result is a list of {own: column, other: {part, column}}. */
export function proposeJoin(part, earlier) {
  const to = (other, own, column) => ({ own, other: { part: other, column } });
  for (const way of WAYS) {
    for (const other of earlier) {
      const found = way(part, other)?.map(([own, column]) => to(other, own, column)) ?? way(other, part)?.map(([column, own]) => to(other, own, column));
      if (found) return found;
    }
  }
  return [];
}
