import { pageUrl } from "../ui/api.js";
import { may } from "../ui/page.js";
import { createSource } from "./source_dialog.js";

async function addSource() {
  const source = await createSource();
  if (source) location.assign(pageUrl(`sources/${source.id}/`));
}

document.addEventListener("click", ({ target }) => target.closest("#new-source, #first-source") && addSource());

if (new URLSearchParams(location.search).has("new") && may("develop")) {
  history.replaceState(null, "", location.pathname);
  addSource();
}
