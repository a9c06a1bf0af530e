// Publishing from a flow's canvas.

import { quietButton } from "../develop/toolbar.js";
import { may, mayOn } from "../ui/page.js";
import { packageDialog } from "./package_dialog.js";

export function attach(bench) {
  if (!may("develop")) return;
  const pack = async (job) =>
    (await bench.settle()) && packageDialog({ flow: bench.flow.id, job: job?.id, name: (job ?? bench.flow).name });
  bench.addTool("publish", quietButton(gettext("Publish"), "package-export", () => pack()));
  bench.addJobCommands((job) => [
    job.revision && mayOn(job, "develop") && { label: gettext("Publish"), icon: "package-export", action: () => pack(job) },
  ]);
}
