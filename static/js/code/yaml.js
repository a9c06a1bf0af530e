import { yaml } from "../../vendor/codemirror/codemirror.js";
import { codeEditor } from "./editor.js";

/** A `codeEditor` for YAML. */
export function yamlEditor(parent, options) {
  return codeEditor(parent, { ...options, extensions: yaml() });
}
