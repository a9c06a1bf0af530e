// CodeMirror's own list has every word of the SQL standard, and would colour most column names.

function words(text) {
  return text.trim().split(/\s+/);
}

// A name that is one of these must be quoted.
const RESERVED = words(`
  all analyse analyze and any array as asc asymmetric authorization binary both case cast check collate collation
  column concurrently constraint create cross current_catalog current_date current_role current_schema current_time
  current_timestamp current_user default deferrable desc distinct do else end except false fetch for foreign freeze
  from full grant group having ilike in initially inner intersect into is isnull join lateral leading left like limit
  localtime localtimestamp natural not notnull null offset on only or order outer overlaps placing primary references
  returning right select session_user similar some symmetric system_user table tablesample then to trailing true union
  unique user using variadic verbose when where window with
`);

/** Those that a script is likely to use. */
export const KEYWORDS = words(`
  all and any array as asc at between by case cast collate conflict cross cube current current_date current_timestamp
  default delete desc distinct do else end escape except excluded exists fetch filter first following for from full
  group grouping having ilike in inner insert intersect into is join last lateral left like limit matched materialized
  merge natural not nothing nulls offset on only or order ordinality outer over partition preceding range recursive
  returning right rollup row rows select set sets similar table then to truncate unbounded union update using values
  when where window with within zone
`);

export const TYPES = words(`
  bigint boolean bytea char date decimal double float inet int integer interval json jsonb numeric precision real
  smallint text time timestamp timestamptz uuid varchar
`);

/** The name as it must be written in SQL. */
export function quoted(name) {
  const plain = /^[a-z_\p{Lo}][a-z0-9_\p{Lo}]*$/u.test(name) && !RESERVED.includes(name);
  return plain ? name : `"${name.replaceAll('"', '""')}"`;
}

/** The name that PostgreSQL reads from `written`. */
export function unquoted(written) {
  if (written.startsWith('"')) return written.slice(1, -1).replaceAll('""', '"');
  return written.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function writtenName(table) {
  return `${table.layer}.${quoted(table.name.slice(table.layer.length + 1))}`;
}
