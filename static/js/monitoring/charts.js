// The overview's two charts. A click on either leads to the runs behind it.

import { init } from "../../vendor/echarts/echarts.js";
import { formatNumber, formatTime } from "../ui/format.js";
import { stateLook } from "../ui/states.js";
import { listUrl, stateUrl } from "./links.js";

// Badges share colours, and are told apart by their icons. Areas have only their colour.
export const COLOURS = {
  waiting: "#ced4da",
  queued: "#a5c8ec",
  running: "#1c7ed6",
  succeeded: "#40a05c",
  failed: "#d63939",
  timed_out: "#862e9c",
  cancelled: "#f0a030",
  ignored: "#adb8be",
  frozen: "#66d0e0",
};

const theme = getComputedStyle(document.body);
const [ink, muted, line] = ["ink", "muted", "line"].map((name) => theme.getPropertyValue(`--hr-${name}`));
const COMMON = { animation: false, textStyle: { fontFamily: theme.fontFamily } };

function chartIn(root) {
  const chart = init(root, null, { renderer: "svg" });
  new ResizeObserver(() => chart.resize()).observe(root);
  chart.on("click", ({ data }) => data?.url && location.assign(data.url));
  return chart;
}

/** Returns the function that draws an overview. */
export function statesChart(root) {
  const chart = chartIn(root);
  return ({ states, period }) => {
    const slices = Object.entries(states).filter(([, count]) => count);
    const total = slices.reduce((sum, [, count]) => sum + count, 0);
    const slice = ([state, value], index) => ({
      value,
      name: stateLook(state).label,
      url: stateUrl(state, period),
      itemStyle: { color: COLOURS[state] },
      label: { show: index === 0 }, // the total, once
    });
    const label = { position: "center", formatter: formatNumber(total), color: ink, fontSize: 20, fontWeight: 600 };
    chart.setOption({
      ...COMMON,
      tooltip: { confine: true, valueFormatter: formatNumber },
      series: { type: "pie", radius: ["54%", "80%"], minAngle: 3, label, emptyCircleStyle: { color: line }, data: slices.map(slice) },
    });
  };
}

export function trendChart(root) {
  const chart = chartIn(root);
  return ({ trend, step }) => {
    const states = Object.keys(trend[0].states);
    // The first hour of the last 24 begins part-way through.
    const name = ({ start }) => (step === "day" ? formatTime(start).slice(5, 10) : formatTime(start).slice(11, 16));
    const bars = (state) => ({
      id: state,
      type: "bar",
      stack: "runs",
      name: stateLook(state).label,
      color: COLOURS[state],
      barMaxWidth: 28,
      data: trend.map((one) => ({ value: one.states[state], url: listUrl({ state, ended_from: one.start, ended_before: one.end }) })),
    });
    chart.setOption({
      ...COMMON,
      grid: { top: 20, right: 20, bottom: 44, left: 16, outerBoundsMode: "same" },
      legend: { bottom: 8, itemWidth: 10, itemHeight: 10, textStyle: { color: muted } },
      tooltip: { trigger: "axis", confine: true, axisPointer: { type: "shadow" }, valueFormatter: formatNumber },
      xAxis: { type: "category", data: trend.map(name), axisLabel: { color: muted }, axisLine: { lineStyle: { color: line } } },
      yAxis: { minInterval: 1, axisLabel: { color: muted }, splitLine: { lineStyle: { color: line } } },
      series: states.map(bars),
    });
  };
}
