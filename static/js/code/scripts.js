import { indentUnit, java, python, shell, StreamLanguage } from "../../vendor/codemirror/codemirror.js";
import { codeEditor } from "./editor.js";

const MODES = { shell, python, java };

/** A `codeEditor` for "shell", "python" or "java". */
export function scriptEditor(parent, { language, ...options }) {
  return codeEditor(parent, { ...options, extensions: [StreamLanguage.define(MODES[language]), indentUnit.of("    ")] });
}
