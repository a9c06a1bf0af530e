// Marks `#{name}` in an editor.

import { Decoration, MatchDecorator, ViewPlugin } from "../../vendor/codemirror/codemirror.js";

const parameterMarks = new MatchDecorator({
  regexp: /#\{[\p{L}\p{N}_]+\}/gu,
  decoration: Decoration.mark({ class: "code-parameter" }),
});

export const markParameters = ViewPlugin.define(
  (view) => ({
    marks: parameterMarks.createDeco(view),
    update(update) {
      this.marks = parameterMarks.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);
