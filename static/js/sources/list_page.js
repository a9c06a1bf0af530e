import { pageUrl } from "../ui/api.js";
import { may } from "../ui/page.js";
import { apiSourceDialog } from "./api_dialog.js";
import { createSource } from "./source_dialog.js";

async function addSource(create = createSource) {
  const source = await create();
  if (source) location.assign(pageUrl(`sources/${source.id}/`));
}

document.addEventListener("click", ({ target }) => target.closest("#new-source, #first-source") && addSource());
document.getElementById("new-api-source")?.addEventListener("click", () => addSource(apiSourceDialog));

if (new URLSearchParams(location.search).has("new") && may("develop")) {
  history.replaceState(null, "", location.pathname);
  addSource();
}
