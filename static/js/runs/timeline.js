// When each attempt of a run waited and worked, as bars on one axis.

import { element } from "../ui/dom.js";
import { formatDuration, formatTime } from "../ui/format.js";
import { stateLook } from "../ui/states.js";
import { durationText } from "./cards.js";

// The most that one idle stretch takes, as a share of the time worked: a run that is resumed the
// next morning would otherwise be two slivers.
const IDLE_SHARE = 0.15;
const IDLE_WORTH_CUTTING_MS = 10_000;

/** Bars are {from, to} in milliseconds, with a `state` unless they are a wait. */
function barsOf(node, now) {
  const at = (iso) => (iso ? Date.parse(iso) : now);
  return node.attempts.flatMap((attempt) => {
    const wait = { from: at(attempt.due_at), to: at(attempt.started_at), label: gettext("Waiting for a process") };
    const work = {
      from: wait.to,
      to: Math.max(wait.to, at(attempt.finished_at)),
      state: attempt.state,
      label: [interpolate(gettext("Attempt %(number)s"), attempt, true), stateLook(attempt.state).label].join(" · "),
    };
    return [wait.from < wait.to && wait, attempt.started_at && work].filter(Boolean);
  });
}

/** The stretches between `start` and `end` in which nothing worked, and that are drawn shorter. */
function cutsOf(bars, start, end) {
  const idle = [];
  let reached = start;
  for (const { from, to } of [...bars.filter(({ state }) => state).sort((a, b) => a.from - b.from), { from: end, to: end }]) {
    if (from > reached) idle.push({ from: reached, to: from });
    reached = Math.max(reached, to);
  }
  const worked = idle.reduce((rest, { from, to }) => rest - (to - from), end - start);
  const drawnAs = worked * IDLE_SHARE;
  const long = idle.filter(({ from, to }) => worked > 0 && to - from > Math.max(worked, IDLE_WORTH_CUTTING_MS));
  return long.map((cut) => ({ ...cut, saved: 1 - drawnAs / (cut.to - cut.from), label: gettext("Nothing ran; drawn shorter") }));
}

function axisOf(bars) {
  const start = Math.min(...bars.map(({ from }) => from));
  const end = Math.max(...bars.map(({ to }) => to));
  const cuts = cutsOf(bars, start, end);
  const along = (time) => cuts.reduce((sum, { from, to, saved }) => sum - saved * Math.max(0, Math.min(time, to) - from), time - start);
  return { start, end, cuts, percent: (time) => (100 * along(time)) / (along(end) || 1) };
}

function shape({ from, to, label, state }, kind, { percent }) {
  const title = `${label} · ${formatTime(from)} · ${formatDuration((to - from) / 1000)}`;
  const place = `left: ${percent(from)}%; width: ${percent(to) - percent(from)}%`;
  const style = state ? `${place}; --state: ${stateLook(state).colour}` : place;
  return element("span", { class: `timeline-${kind}`, role: "img", title, "aria-label": title, style });
}

function row({ name, bars, total }, axis) {
  return element(
    "div",
    { class: "timeline-row", role: "group", "aria-label": name },
    element("span", { class: "text-truncate", title: name }, name),
    element(
      "div",
      { class: "timeline-track" },
      axis.cuts.map((cut) => shape(cut, "gap", axis)),
      bars.map((bar) => shape(bar, bar.state ? "bar" : "wait", axis)),
    ),
    element("span", { class: "numeric text-secondary" }, total),
  );
}

function queueLane({ created_at, started_at, finished_at }, now) {
  const left = started_at ?? finished_at;
  const bar = { from: Date.parse(created_at), to: left ? Date.parse(left) : now, label: gettext("In the queue") };
  return { name: bar.label, bars: bar.to > bar.from ? [bar] : [], total: formatDuration(Math.max(0, bar.to - bar.from) / 1000) };
}

export class TimelinePane {
  label = gettext("Timeline");
  root = element("div", { class: "run-pane", tabindex: 0 });

  show({ run, nodes }, only) {
    if (!run) return;
    const now = Date.now();
    const lanes = [queueLane(run, now), ...nodes.map((node) => ({ node, name: node.name, bars: barsOf(node, now), total: durationText(node) }))];
    const bars = lanes.flatMap((lane) => lane.bars);
    if (!bars.length) {
      this.root.replaceChildren(element("p", { class: "run-note" }, gettext("No node was run")));
      return;
    }
    const axis = axisOf(bars);
    const ends = [axis.start, axis.end].map((time) => element("time", {}, formatTime(time)));
    const heading = element("div", { class: "timeline-row timeline-axis" }, element("span"), element("div", {}, ends));
    const rows = lanes.filter(({ node }) => !only || node === only).map((lane) => row(lane, axis));
    this.root.replaceChildren(element("div", { class: "timeline" }, heading, rows));
  }
}
