import { whileBusy } from "../ui/dom.js";
import { packageDialog } from "./package_dialog.js";

document.addEventListener("click", ({ target }) => {
  const control = target.closest("#new-package, #first-package");
  if (control) whileBusy(control, packageDialog);
});
