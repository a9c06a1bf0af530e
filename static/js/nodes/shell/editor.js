// The shell node's editor.

import { hostPicker } from "../../hosts/picker.js";
import { mountScript } from "../scripting/form.js";

export { trial } from "../scripting/form.js";

const WORKER_ONLY = "[name=resource], [name=warehouse], [name=memory_mb]";

export async function mount(container, options) {
  const host = await hostPicker({
    value: options.config?.host,
    readOnly: options.readOnly,
    changed() {
      showWhatApplies();
      options.changed();
    },
  });

  function showWhatApplies() {
    for (const control of container.querySelectorAll(WORKER_ONLY)) control.closest(".field").hidden = Boolean(host.read());
  }

  const form = await mountScript(container, options, {
    language: "shell",
    label: gettext("Shell script"),
    example: 'set -e\necho "Hello from $HEADRACE_SPACE"',
    reference: (name) => (/^\w+$/.test(name) ? `"$${name}"` : `"$(printenv ${name})"`),
    paramsHint: gettext("The job's and upstream parameters, and those added here, are environment variables."),
    outputExample: 'echo "name=value" >> "$HEADRACE_OUTPUT"',
    extras: [{ root: host.element, read: () => ({ host: host.read(), ...(host.read() && { resource: null, warehouse: false }) }) }],
  });
  showWhatApplies();
  return form;
}
