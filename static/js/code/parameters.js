// `#{name}` in an editor: marked, and completed from the parameters that the node can refer to.

import { Decoration, EditorState, MatchDecorator, ViewPlugin } from "../../vendor/codemirror/codemirror.js";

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

/** `inputs` are those that the drawer gives an editor. */
export function completeParameters(inputs) {
  function autocomplete(context) {
    const typed = context.matchBefore(/#\{[\p{L}\p{N}_]*/u);
    if (!typed) return null;
    const closed = context.state.sliceDoc(context.pos, context.pos + 1) === "}";
    const options = inputs.map(({ name, detail }) => ({ label: name, detail, type: "parameter", apply: closed ? name : `${name}}` }));
    return { from: typed.from + 2, options };
  }
  const data = [{ autocomplete }];
  return EditorState.languageData.of(() => data);
}
