// The Python node's editor.

import { mountScript, SOURCE_PARAMETERS } from "../scripting/form.js";

export { trial } from "../scripting/form.js";

const ADVICE = gettext("Packages are declared in the space's settings.");

export async function mount(container, options) {
  return mountScript(container, options, {
    ...SOURCE_PARAMETERS,
    language: "python",
    label: gettext("Python script"),
    example: `# ${ADVICE}\nprint("Hello")`,
    fileHint: gettext("It is put in the script's folder. A module or a zip file can be imported."),
    outputExample: 'print("name=value", file=open(os.environ["HEADRACE_OUTPUT"], "a"))',
  });
}
