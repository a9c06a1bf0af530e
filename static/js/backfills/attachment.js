// Backfill on a flow's canvas: for the flow in the toolbar, and for a job in its menu.

import { quietButton } from "../develop/toolbar.js";
import { may, mayOn } from "../ui/page.js";
import { backfillDialog } from "./dialog.js";

export function attach(bench) {
  if (!may("operate")) return;
  const label = gettext("Backfill");
  bench.addTool("backfill", quietButton(label, "calendar-repeat", () => backfillDialog({ flows: [bench.flow.id] }, bench.flow.name)));
  bench.addJobCommands((job) => [mayOn(job, "operate") && { label, icon: "calendar-repeat", action: () => backfillDialog({ jobs: [job.id] }, job.name) }]);
}
