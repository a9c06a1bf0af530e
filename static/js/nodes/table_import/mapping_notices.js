// What is wrong with a mapping, or may surprise.

import { element, notice } from "../../ui/dom.js";

const MOST_NAMED = 8;

function sentence(template, values) {
  return element("div", {}, interpolate(template, values, true));
}

function namesOf(columns) {
  const names = columns.slice(0, MOST_NAMED).map(({ name }) => name).join(", ");
  return columns.length > MOST_NAMED ? `${names}…` : names;
}

function misfit(field, column) {
  const values = { field: field.name, from: field.type, column: column.name, to: column.type };
  return sentence(gettext("The field %(field)s (%(from)s) cannot fill the column %(column)s (%(to)s)."), values);
}

function whyBroken({ fields, columns }, column, field) {
  if (!fields.has(field)) return sentence(gettext("The source table no longer has the field %(field)s."), { field });
  if (!columns.has(column)) return sentence(gettext("The target no longer has the column %(column)s."), { column });
  return misfit(fields.get(field), columns.get(column));
}

/** Namesakes that mapping by name passes over. */
function misfitNamesakes(mapping) {
  const fields = new Map(mapping.unmappedFields.map((field) => [field.name.toLowerCase(), field]));
  return mapping.unmappedColumns.flatMap((column) => {
    const field = fields.get(column.name.toLowerCase());
    return field && !mapping.canJoin(field.name, column.name) ? [misfit(field, column)] : [];
  });
}

/** `repair` is the control that removes the broken lines. */
export function mappingNotices(mapping, repair) {
  const broken = mapping.broken.slice(0, MOST_NAMED).map(([column, field]) => whyBroken(mapping, column, field));
  const required = mapping.unmappedColumns.filter((column) => column.required && !column.partitions);
  const dated = mapping.unmappedColumns.find((column) => column.partitions);
  const warnings = misfitNamesakes(mapping).slice(0, MOST_NAMED);
  if (!mapping.lines.size) warnings.unshift(sentence(gettext("No field is mapped, so there is nothing to copy."), {}));
  else if (required.length) warnings.unshift(sentence(gettext("These columns cannot be NULL and need a field: %(names)s."), { names: namesOf(required) }));
  const filled = dated && notice("info", sentence(gettext("No field is mapped to %(column)s, so it takes the date of the partition to overwrite, which must be named."), { column: dated.name }));
  return [broken.length && notice("danger", broken, repair), warnings.length && notice("warning", warnings), filled].filter(Boolean);
}
