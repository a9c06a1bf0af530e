// How the state of a run, node or attempt looks. The table is in spaces/templatetags/ui.py.

import { element, icon } from "./dom.js";
import { pageData } from "./page.js";

const LOOKS = pageData("state-looks");

export function stateLook(state) {
  return LOOKS[state];
}

export function stateBadge(state) {
  const look = LOOKS[state];
  return element("span", { class: "state", style: `--state: ${look.colour}`, dataset: { state } }, icon(look.icon), look.label);
}
