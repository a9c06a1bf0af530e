// The editor of an API import.

import { element } from "../../ui/dom.js";
import { showProblems } from "../../ui/forms.js";
import { loadApiSources, parameterSections, sourcePicker } from "../http/parts.js";
import { mappingArea, section, showImportProblems } from "../table_import/editor.js";
import { targetPicker } from "../table_import/ends.js";
import { badRowsField, modeField, stripNulField } from "../table_import/settings.js";
import { Targets } from "../table_import/targets.js";

export { trial } from "../table_import/editor.js";

const BLANK = { source: "", request: [], outputs: [], target: "", mode: "overwrite", max_bad_rows: 0, mapping: null, strip_nul: false };

export async function mount(container, { config: saved, params, readOnly, changed }) {
  const [sources, targets] = await Promise.all([loadApiSources(), Targets.load(saved?.target, "stg")]);
  const config = { ...BLANK, ...saved };
  // An API's records are its only table, which has the source's name.
  const ends = () => ({ source: config.source, table: config.source, target: config.target });

  function edit(changes) {
    Object.assign(config, changes);
    if ("mapping" in changes) showProblems(mappingProblems, []);
    changed();
  }

  function follow() {
    mode.suit(targets.named(config.target));
    if (target.create) target.create.disabled = !config.source;
    mapping.load();
  }

  function choose(changes) {
    edit(changes);
    follow();
  }

  const form = { config, edit, readOnly, params };
  const mode = modeField(form);
  const mapping = mappingArea(form, { ends, waiting: gettext("Choose a source and a target, and their fields appear here.") });
  const mappingProblems = element("div");
  const from = section("api", gettext("From"));
  const to = section("database-import", gettext("To"));
  const parameters = parameterSections(form, sources, changed, gettext("Values from the first page's reply, for the nodes that follow."));
  const settings = element("div", {}, element("div", { class: "import-ends" }, from, to), parameters.roots);
  const root = element("div", { class: "import-editor" }, settings, section("arrows-shuffle", gettext("Field mapping"), mappingProblems, mapping.root));
  container.append(root);
  const source = sourcePicker(form, { parent: from, sources, choose: (name) => choose({ source: name }) });
  const target = targetPicker(form, { parent: to, targets, like: ends, choose });
  from.append(badRowsField(form), stripNulField(form));
  to.append(mode);
  follow();

  return {
    read: () => ({ ...config, ...parameters.read() }),
    showProblems: (problems) => showImportProblems(problems, settings, mappingProblems),
    destroy() {
      for (const part of [mapping, source, target.handle]) part.destroy();
      root.remove();
    },
  };
}
