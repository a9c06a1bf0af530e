// Runs on every page.

import "../../vendor/tabler/tabler.js";
import { watchActions } from "./actions.js";
import { watchLists } from "./lists.js";
import { picker } from "./pickers.js";

for (const select of document.querySelectorAll("select[data-picker]")) picker(select);
watchActions();
watchLists();
