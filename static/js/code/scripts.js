import { indentUnit, java, python, shell, StreamLanguage } from "../../vendor/codemirror/codemirror.js";
import { codeEditor } from "./editor.js";
import { completeParameters, markParameters } from "./parameters.js";

const MODES = { shell, python, java };

/** A `codeEditor` for "shell", "python" or "java". Given `inputs`, it marks and completes `#{name}`. */
export function scriptEditor(parent, { language, inputs, ...options }) {
  const parameters = inputs ? [markParameters, completeParameters(inputs)] : [];
  return codeEditor(parent, { ...options, extensions: [StreamLanguage.define(MODES[language]), indentUnit.of("    "), parameters] });
}
