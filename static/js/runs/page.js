// The page of one run.

import { addControls } from "../graph/controls.js";
import { GraphView } from "../graph/view.js";
import { pageUrl } from "../ui/api.js";
import { element } from "../ui/dom.js";
import { formatTime } from "../ui/format.js";
import { pageData } from "../ui/page.js";
import { runActions } from "./actions.js";
import { durationText, edgesOf, liveCard, loadNodeTypes, plainCard } from "./cards.js";
import { RunPanel, liveBadge, redraw } from "./panel.js";
import { RunWatch } from "./watch.js";

function factsOf(run) {
  return [
    [gettext("Business date"), run.business_date],
    [gettext("Planned time"), formatTime(run.plan_time)],
    [gettext("Started"), formatTime(run.started_at)],
    [gettext("Finished"), formatTime(run.finished_at)],
    [gettext("Duration"), durationText(run)],
    [gettext("Started by"), run.started_by],
    [gettext("Runs as"), run.run_as],
    [gettext("Parameters"), Object.entries(run.params).map(([name, text]) => element("code", {}, `${name} = ${text}`))],
  ].filter(([, value]) => value?.length);
}

const part = (name) => document.querySelector(`.run-page-${name}`);
const types = await loadNodeTypes();
const watch = new RunWatch(pageData("run-id"));
const panel = new RunPanel(watch, { name: "run-page", tabs: ["nodes", "log", "rejections"] });
part("stage").append(...panel.parts);

const view = new GraphView(part("graph"), {
  onSelect: () => panel.filter(view.selected.ids.join()),
  onOpen: () => panel.open("log"),
});
addControls(view);

const actions = runActions(watch, { onRerun: ({ id }) => location.assign(pageUrl(`runs/${id}/`)) });
part("actions").append(...Object.values(actions));
part("state").append(liveBadge(watch));

watch.onRun((run) => {
  const isFirst = !view.nodes.length;
  const cards = watch.nodes.map((node) => ({ ...plainCard(node, types.get(node.type)), ...liveCard(node) }));
  view.show(cards, edgesOf(watch.nodes));
  const facts = factsOf(run);
  const fact = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  redraw(part("facts"), facts, () => facts.map(fact));
  if (isFirst) view.fit();
});
