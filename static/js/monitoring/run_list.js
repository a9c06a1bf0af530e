import { actOn } from "../runs/actions.js";
import { api } from "../ui/api.js";
import { refreshList } from "../ui/lists.js";
import { may } from "../ui/page.js";
import { picker } from "../ui/pickers.js";
import { toast } from "../ui/toasts.js";
import { offerBulkActions } from "./bulk.js";

/** A space may have thousands of jobs, so the server finds those that match what is typed. */
async function findJobs(search) {
  const { results } = await api.get("jobs/", { search });
  return results.map(({ id, name }) => ({ value: id, label: name }));
}

document.addEventListener("click", async (event) => {
  const control = event.target.closest("#list [data-action]");
  const run = control && (await actOn(control.closest("tr").dataset.run, control.dataset.action));
  if (!run) return;
  toast(interpolate(gettext("Run #%(id)s is under way."), run, true));
  await refreshList();
});

picker(document.querySelector(".list-filters [name=job]"), { search: findJobs });
for (const select of document.querySelectorAll(".list-filters [name=flow]")) picker(select);
if (may("operate")) offerBulkActions();
