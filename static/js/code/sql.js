// An editor for PostgreSQL that knows the space's tables and the job's parameters.

import {
  Decoration,
  LanguageSupport,
  MatchDecorator,
  PostgreSQL,
  SQLDialect,
  ViewPlugin,
} from "../../vendor/codemirror/codemirror.js";
import { codeEditor } from "./editor.js";
import { sqlCompletion } from "./sql_completion.js";
import { KEYWORDS, TYPES } from "./sql_words.js";

const parameterMarks = new MatchDecorator({
  regexp: /#\{[\p{L}\p{N}_]+\}/gu,
  decoration: Decoration.mark({ class: "code-parameter" }),
});

const markParameters = ViewPlugin.define(
  (view) => ({
    marks: parameterMarks.createDeco(view),
    update(update) {
      this.marks = parameterMarks.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

/** A `codeEditor`. `catalogue` is from `loadCatalogue`, and `params` maps names to values. */
export function sqlEditor(parent, { catalogue, functions, params, ...options }) {
  const { language } = SQLDialect.define({
    ...PostgreSQL.spec,
    keywords: KEYWORDS.join(" "),
    types: TYPES.join(" "),
    builtin: functions.filter((name) => !KEYWORDS.includes(name) && !TYPES.includes(name)).join(" "),
  });
  const completion = language.data.of({ autocomplete: sqlCompletion({ catalogue, functions, params }) });
  return codeEditor(parent, { ...options, extensions: [new LanguageSupport(language, completion), markParameters] });
}
