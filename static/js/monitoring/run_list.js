import { actOn } from "../runs/actions.js";
import { api } from "../ui/api.js";
import { debounce } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { may } from "../ui/page.js";
import { picker } from "../ui/pickers.js";
import { toast } from "../ui/toasts.js";
import { offerBulkActions } from "./bulk.js";

/** A space may have thousands of jobs, so the server finds those that match what is typed. */
function offerJobs(select) {
  const jobs = picker(select);
  async function find(search) {
    const { results } = await api.get("jobs/", { search });
    jobs.setOptions(results.map(({ id, name }) => ({ value: id, label: name })));
  }
  const findSoon = debounce(find, 150);
  select.tomselect.on("focus", () => findSoon(""));
  select.tomselect.on("type", findSoon);
}

document.addEventListener("click", async (event) => {
  const control = event.target.closest("#list [data-action]");
  const run = control && (await actOn(control.closest("tr").dataset.run, control.dataset.action));
  if (!run) return;
  toast(interpolate(gettext("Run #%(id)s is under way."), run, true));
  await refreshList();
});

offerJobs(document.querySelector(".list-filters [name=job]"));
if (may("operate")) offerBulkActions();
