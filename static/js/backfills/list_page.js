import { backfillDialog } from "./dialog.js";

document.querySelector("#new-backfill")?.addEventListener("click", () => backfillDialog());
