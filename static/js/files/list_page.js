import { toastAfterLoad } from "../ui/toasts.js";
import { uploadFile } from "./dialogs.js";

document.addEventListener("click", async ({ target }) => {
  if (!target.closest("#new-file, #first-file") || !(await uploadFile())) return;
  toastAfterLoad(gettext("The file is saved."));
  location.reload();
});
