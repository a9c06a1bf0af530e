import { rerun, resume } from "../runs/actions.js";
import { refreshList } from "../ui/lists.js";
import { toast } from "../ui/toasts.js";

document.addEventListener("click", async (event) => {
  const control = event.target.closest("#list [data-action]");
  const run = control && (await { rerun, resume }[control.dataset.action](control.closest("tr").dataset.run));
  if (!run) return;
  toast(interpolate(gettext("Run #%(id)s is under way."), run, true));
  await refreshList();
});
