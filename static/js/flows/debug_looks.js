// How a job's debug run reads, on its card and in the panel.

import { durationText } from "../runs/cards.js";

export function shownState({ state, blocked, held_by: heldBy, stopping }) {
  if (stopping) return "stopping";
  if (blocked) return "blocked";
  return heldBy ? "held" : state;
}

export function findingText({ node, line, message }) {
  return interpolate(gettext("Node %(node)s, line %(line)s: %(problem)s"), { node, line, problem: message }, true);
}

export function warningsText({ findings, blocked }) {
  if (blocked || !findings.length) return "";
  return interpolate(ngettext("%(count)s warning", "%(count)s warnings", findings.length), { count: findings.length }, true);
}

export function debugCard(step) {
  return {
    state: shownState(step),
    detail: step.held_by ?? (step.finished && step.started_at ? durationText(step) : ""),
    aside: warningsText(step),
    hint: [step.reason ?? [], step.findings.map(findingText)].flat().join("\n"),
  };
}
