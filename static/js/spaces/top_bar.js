import { space } from "../ui/page.js";
import { createSpace } from "./new_space.js";
import { mountSearch } from "./search.js";

const YEAR_IN_SECONDS = 365 * 24 * 3600;

for (const control of document.querySelectorAll("[data-new-space]")) control.addEventListener("click", createSpace);

if (space.key) {
  mountSearch(document.querySelector(".top-search"));
  // Tells "/" where to go next time.
  document.cookie = `headrace_space=${space.key}; path=/; max-age=${YEAR_IN_SECONDS}; samesite=lax`;
}
