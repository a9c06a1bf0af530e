// The controls that say which rows are read and how they are written. Each edits its key of the config.

import { element } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

const MOST_STREAMS = 15;

function parameterChip(name, value, input, { whole, quote }) {
  function insert() {
    const { selectionStart: from, selectionEnd: to } = input;
    const quoted = !quote || input.value.slice(0, from).split("'").length % 2 === 0;
    if (whole) input.value = `#{${name}}`;
    else input.setRangeText(quoted ? `#{${name}}` : `'#{${name}}'`, from, to, "end");
    input.focus();
    input.dispatchEvent(new Event("input"));
  }
  const title = interpolate(gettext("Today: %(value)s"), { value }, true);
  return element("button", { type: "button", class: "import-parameter mono", title, onclick: insert }, `#{${name}}`);
}

/** A chip goes into the control's text, as SQL unless `quote` is false, or with `whole` takes the place of all of it. */
export function offerParameters(root, { params, readOnly }, { whole = false, quote = true } = {}) {
  const chips = Object.entries(params).map(([name, value]) => parameterChip(name, value, root.control, { whole, quote }));
  if (chips.length && !readOnly) root.append(element("div", { class: "import-parameters form-hint" }, gettext("Insert:"), chips));
  return root;
}

export function filterField({ config, edit, readOnly, params }, hint = gettext("Optional. A condition in the source's SQL, without WHERE.")) {
  const filter = field({
    label: gettext("Filter"),
    name: "filter",
    type: "textarea",
    class: "form-control mono",
    rows: 2,
    value: config.filter,
    readonly: readOnly,
    spellcheck: "false",
    placeholder: "created_at >= '#{bizdate}'",
    hint,
    oninput: ({ target }) => edit({ filter: target.value }),
  });
  return offerParameters(filter, { params, readOnly });
}

function partitionField({ config, edit, readOnly, params }, edited) {
  const root = field({
    label: gettext("Partition"),
    name: "partition",
    class: "form-control mono",
    value: config.partition ?? "",
    readonly: readOnly,
    spellcheck: "false",
    placeholder: gettext("All partitions"),
    hint: gettext("The day to replace: a date or a parameter. Rows of other days are rejected."),
    oninput({ target }) {
      edit({ partition: target.value });
      edited();
    },
  });
  return offerParameters(root, { params, readOnly }, { whole: true });
}

/** The mode, and the partition that an overwrite of a partitioned target replaces. */
export function modeField(form) {
  const { config, edit, readOnly } = form;
  const partition = partitionField(form, showPartition);
  let partitioned = false;

  function showPartition() {
    const overwrites = config.mode === "overwrite";
    // A partition that no longer suits the target stays in sight, to be refused and cleared.
    partition.hidden = !(config.partition || (overwrites && partitioned));
    let text = partitioned ? gettext("Replace the rows of every partition.") : gettext("Replace all rows of the target.");
    if (config.partition) text = gettext("Replace the rows of one partition.");
    modes[0].note.textContent = text;
  }

  function choose(mode) {
    const named = mode === "overwrite" ? partition.control.value : "";
    edit(named || config.partition ? { mode, partition: named } : { mode });
    showPartition();
  }

  const upsertText = gettext("Update rows with the same key; add the rest.");
  const modes = [
    ["overwrite", gettext("Overwrite"), gettext("Replace all rows of the target.")],
    ["append", gettext("Append"), gettext("Add to the rows that are there.")],
    ["upsert", gettext("Upsert"), upsertText],
  ].map(([value, label, text]) => {
    const checked = config.mode === value;
    const radio = element("input", { type: "radio", class: "form-check-input", name: "mode", value, checked, disabled: readOnly, onchange: () => choose(value) });
    const note = element("span", {}, text);
    return { radio, note, root: element("label", {}, radio, element("strong", {}, label), note) };
  });
  const group = element("div", { class: "import-modes", role: "radiogroup", "aria-label": gettext("Mode") }, modes.map(({ root }) => root));
  const upsert = modes.at(-1);
  const root = field({ label: gettext("Mode"), name: "mode", control: group });
  root.append(partition);
  showPartition();
  return Object.assign(root, {
    /** `target` is the table as the REST API gives it, if one is chosen. */
    suit(target) {
      partitioned = Boolean(target?.partition_by);
      showPartition();
      const keyless = target?.primary_key.length === 0;
      upsert.radio.disabled = readOnly || keyless;
      upsert.note.textContent = keyless ? gettext("Needs a primary key on the target.") : upsertText;
      upsert.note.classList.toggle("text-danger", keyless && upsert.radio.checked);
    },
  });
}

export function numberField({ config, edit, readOnly }, name, attributes) {
  // An emptied box goes to the server as it is, to be refused there rather than guessed at.
  const oninput = ({ target }) => edit({ [name]: target.value === "" ? null : target.valueAsNumber });
  return field({ name, type: "number", value: config[name], readonly: readOnly, required: true, oninput, ...attributes });
}

/** Why a table of this source is read in one stream, if not for the usual reason. */
export function whyOneStream(source) {
  return {
    clickhouse: gettext("ClickHouse needs only one stream: it reads in parallel by itself."),
    mongodb: gettext("More streams need an _id that is an integer."),
  }[source?.kind];
}

export function concurrencyField(form) {
  const unknown = gettext("Parallel streams that read the table.");
  const root = numberField(form, "concurrency", { label: gettext("Concurrency"), min: 1, max: MOST_STREAMS, hint: unknown });
  const hint = root.querySelector(".form-hint");
  return Object.assign(root, {
    /** `key` is the field that the rows are split by: null if there is none, undefined if not known. */
    suit(key, keyless = gettext("More streams need a primary key that is one integer column.")) {
      // A wrong number stays open to correction, or the node could never be saved.
      root.control.disabled = key === null && root.control.validity.valid;
      root.control.value = root.control.disabled ? 1 : form.config.concurrency;
      if (key === undefined) hint.textContent = unknown;
      else if (key === null) hint.textContent = keyless;
      else hint.textContent = interpolate(gettext("Parallel streams, split by %(key)s."), { key }, true);
    },
  });
}

export function badRowsField(form) {
  const hint = gettext("This many rows may be rejected; one more fails the node.");
  return numberField(form, "max_bad_rows", { label: gettext("Bad-row limit"), min: 0, hint });
}

export function stripNulField({ config, edit, readOnly }) {
  return field({
    label: gettext("Remove NUL characters"),
    name: "strip_nul",
    type: "checkbox",
    value: config.strip_nul,
    disabled: readOnly,
    hint: gettext("Otherwise text that holds one makes a bad row."),
    onchange: ({ target }) => edit({ strip_nul: target.checked }),
  });
}
