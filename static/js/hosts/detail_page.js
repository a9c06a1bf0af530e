import { accessPanel } from "../permissions/access_panel.js";
import { asCard } from "../permissions/panel.js";
import { ApiError } from "../ui/api.js";
import { notice, whileBusy } from "../ui/dom.js";
import { pageData } from "../ui/page.js";
import { toastAfterLoad } from "../ui/toasts.js";
import { hostDialog } from "./dialog.js";
import { testLogin } from "./login_test.js";

const host = pageData("host");

async function test() {
  const outlet = document.getElementById("test-result");
  try {
    await testLogin(outlet, host);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    outlet.replaceChildren(notice("danger", error.problems[0]?.message ?? error.detail));
  }
}

document.getElementById("test-host")?.addEventListener("click", ({ currentTarget }) => whileBusy(currentTarget, test));

document.getElementById("edit-host")?.addEventListener("click", async () => {
  if (!(await hostDialog(host))) return;
  toastAfterLoad(gettext("The host is saved."));
  location.reload();
});

document.querySelector(".source-page .stack").append(asCard(accessPanel("host", host.name)));
