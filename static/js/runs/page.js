// The page of one run.

import { rerunDownstreamButton } from "../backfills/dialog.js";
import { addControls } from "../graph/controls.js";
import { GraphView } from "../graph/view.js";
import { pageUrl } from "../ui/api.js";
import { element, emptyState } from "../ui/dom.js";
import { formatTime } from "../ui/format.js";
import { pageData } from "../ui/page.js";
import { runActions } from "./actions.js";
import { durationText, liveCard, liveEdges, loadNodeTypes, parameterLines, plainCard } from "./cards.js";
import { RunPanel, liveBadge, redraw } from "./panel.js";
import { waitsOf } from "./waits.js";
import { RunWatch } from "./watch.js";

const PRIORITIES = { high: gettext("High"), medium: gettext("Medium"), low: gettext("Low") };

function factsOf(run) {
  return [
    [gettext("Business date"), run.business_date],
    [gettext("Planned time"), formatTime(run.plan_time)],
    [gettext("Started"), formatTime(run.started_at)],
    [gettext("Finished"), formatTime(run.finished_at)],
    [gettext("Duration"), durationText(run)],
    [gettext("Started by"), run.started_by ?? gettext("The schedule")],
    [gettext("Runs as"), run.run_as],
    [gettext("Revision"), run.revision ? String(run.revision) : gettext("Draft")],
    [gettext("Queue"), run.queue],
    [gettext("Priority"), PRIORITIES[run.priority]],
    [gettext("Timeout"), run.timeout_minutes && interpolate(gettext("%(timeout_minutes)s min"), run, true)],
    [gettext("Parameters"), parameterLines(run.params).map((line) => element("code", {}, line))],
  ].filter(([, value]) => value?.length);
}

const part = (name) => document.querySelector(`.run-page-${name}`);
const types = await loadNodeTypes();
const watch = new RunWatch(pageData("run-id"));
const panel = new RunPanel(watch, { name: "run-page", tabs: ["nodes", "timeline", "log", "rejections"] });
part("stage").append(...panel.parts);

const view = new GraphView(part("graph"), {
  onSelect: () => panel.filter(view.selected.ids.join()),
  onOpen: () => panel.open("log"),
});
addControls(view);
const neverStarted = element(
  "div",
  { class: "run-page-blank", hidden: true },
  emptyState({ icon: "calendar-pause", title: gettext("No node was run"), text: gettext("This run only records its planned time.") }),
);
part("graph").append(neverStarted);

const actions = runActions(watch, { allowed: pageData("may-operate"), onRerun: ({ id }) => location.assign(pageUrl(`runs/${id}/`)) });
const waits = waitsOf(watch, { allowed: pageData("may-operate"), onResize: () => view.fit() });
part("stage").prepend(waits.root);
part("actions").append(waits.skip, ...Object.values(actions));
if (pageData("may-operate")) part("actions").append(rerunDownstreamButton(watch));
part("state").append(liveBadge(watch));

watch.onRun((run) => {
  const isFirst = !view.nodes.length;
  const cards = watch.nodes.map((node) => ({ ...plainCard(node, types.get(node.type)), ...liveCard(node) }));
  view.show(cards, liveEdges(watch.nodes, watch.nodes));
  neverStarted.hidden = cards.length > 0;
  const facts = factsOf(run);
  const fact = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  redraw(part("facts"), facts, () => facts.map(fact));
  if (isFirst) view.fit();
});
