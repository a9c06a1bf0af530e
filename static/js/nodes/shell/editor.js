// The shell node's editor.

import { mountScript } from "../scripting/form.js";

export { trial } from "../scripting/form.js";

export async function mount(container, options) {
  return mountScript(container, options, {
    language: "shell",
    label: gettext("Shell script"),
    example: 'set -e\necho "Hello from $HEADRACE_SPACE"',
    reference: (name) => (/^\w+$/.test(name) ? `"$${name}"` : `"$(printenv ${name})"`),
    paramsHint: gettext("The job's and upstream parameters, and those added here, are environment variables."),
    outputExample: 'echo "name=value" >> "$HEADRACE_OUTPUT"',
  });
}
