// The dependency dialogs on a flow's canvas.

import { quietButton } from "../develop/toolbar.js";
import { flowDependenciesDialog, jobDependenciesDialog } from "./dialog.js";

export function attach(bench) {
  const [label, icon] = [gettext("Dependencies"), "hierarchy-2"];
  const showing = (dialog) => dialog.then(() => bench.reload());
  bench.addTool("dependencies", quietButton(label, icon, () => showing(flowDependenciesDialog(bench.flow))));
  bench.addJobCommands((job) => [{ label, icon, action: () => showing(jobDependenciesDialog(job)) }]);
}
