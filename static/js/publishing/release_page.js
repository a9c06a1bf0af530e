import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element, whileBusy } from "../ui/dom.js";
import { pageData } from "../ui/page.js";
import { toastAfterLoad } from "../ui/toasts.js";
import { renderOutcome } from "./outcome.js";

async function rollBack({ release, name }) {
  const path = `releases/${release}/rollback/`;
  const outcome = await api.post(`${path}preview/`);
  const done = await openDialog({
    title: interpolate(gettext("Roll back %(name)s"), { name }, true),
    size: "lg",
    body: [element("p", {}, gettext("Jobs, flows and resource files go back to how they were. Tables and their data stay.")), renderOutcome(outcome)],
    submitLabel: gettext("Roll back"),
    danger: true,
    submit: () => api.post(path, { preview: outcome.preview }),
  });
  if (!done) return;
  toastAfterLoad(gettext("The release is rolled back."));
  location.reload();
}

document.getElementById("changed").append(renderOutcome({ changes: pageData("changes") }));
const control = document.getElementById("roll-back");
control?.addEventListener("click", () => whileBusy(control, () => rollBack(control.dataset)));
