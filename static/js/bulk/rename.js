import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { debounce, element } from "../ui/dom.js";
import { field, readForm, showError, showProblems } from "../ui/forms.js";
import { renderTable } from "../ui/grid.js";
import { reasons } from "./report.js";

const PAUSE_MILLISECONDS = 200;

function newName({ result, after, problems }) {
  if (result === "changed") return element("strong", {}, after);
  return result === "refused" ? element("div", { class: "text-danger" }, reasons(problems)) : element("span", { class: "text-secondary" }, gettext("Stays as it is"));
}

/** Shows each job's new name while the rule is typed. */
export async function renameDialog(selection, scope) {
  const part = (name, label) => field({ label, name, maxlength: 100 });
  const rule = element(
    "div",
    { class: "bulk-rule", oninput: debounce(preview, PAUSE_MILLISECONDS) },
    part("prefix", gettext("Add in front")),
    part("suffix", gettext("Add at the end")),
    part("find", gettext("Find this text")),
    part("replace", gettext("Replace it with")),
  );
  const names = element("section", { class: "bulk-results", "aria-label": gettext("New names"), tabindex: 0 });
  const read = () => ({ ...selection, ...readForm(rule) });
  let asking;

  async function preview() {
    asking?.abort();
    asking = new AbortController();
    const { signal } = asking;
    try {
      const { results } = await api.post("bulk/rename/preview/", read(), { signal });
      // Among hundreds of rows, the few that are refused must not need looking for.
      const rows = results.toSorted((a, b) => b.problems.length - a.problems.length).map((one) => [one.name, newName(one)]);
      showProblems(rule, []);
      names.replaceChildren(renderTable([gettext("Job"), gettext("New name")], rows));
    } catch (error) {
      if (signal.aborted) return;
      if (error.problems?.length) showProblems(rule, error.problems);
      else showError(rule, error);
    }
  }

  await preview();
  return openDialog({ title: gettext("Rename"), size: "lg", body: [scope, rule, names], submitLabel: gettext("Rename"), submit: () => api.post("bulk/rename/", read()) });
}
