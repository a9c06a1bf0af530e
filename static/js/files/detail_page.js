import { pageData } from "../ui/page.js";
import { toastAfterLoad } from "../ui/toasts.js";
import { editFile, replaceFile } from "./dialogs.js";

for (const [id, change] of Object.entries({ "edit-file": editFile, "replace-file": replaceFile })) {
  document.getElementById(id)?.addEventListener("click", async () => {
    if (!(await change(pageData("file")))) return;
    toastAfterLoad(gettext("The file is saved."));
    location.reload();
  });
}
