// Texts that are only looked at: one alone, or two side by side with their differences marked.

import { EditorState, EditorView, lineNumbers, MergeView } from "../../vendor/codemirror/codemirror.js";
import { phrases } from "./phrases.js";

const readOnly = ({ text, label }) => ({
  doc: text,
  extensions: [
    lineNumbers(),
    EditorView.lineWrapping,
    EditorState.readOnly.of(true),
    EditorState.phrases.of(phrases),
    EditorView.contentAttributes.of({ "aria-label": label }),
  ],
});

/** Each text is {text, label}. The result has `destroy()`. */
export function showTexts(parent, first, second) {
  if (!second) return new EditorView({ parent, ...readOnly(first) });
  return new MergeView({ parent, a: readOnly(first), b: readOnly(second), collapseUnchanged: { minSize: 8 } });
}
