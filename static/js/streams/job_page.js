// A real-time job's own page: its state, lag and bad messages, kept current.

import { redraw } from "../runs/panel.js";
import { SWITCHES } from "../scheduling/switches.js";
import { api, ApiError } from "../ui/api.js";
import { button, element, emptyState, notice } from "../ui/dom.js";
import { formatNumber, formatTime } from "../ui/format.js";
import { renderTable } from "../ui/grid.js";
import { mayOn, pageData } from "../ui/page.js";
import { stateBadge } from "../ui/states.js";
import { badMessages } from "./bad_messages.js";

const POLL_MILLISECONDS = 1000;

const job = pageData("stream-page");
const place = (name) => document.getElementById(`stream-${name}`);
const show = (name, facts, draw) => redraw(place(name), JSON.stringify(facts), () => draw().filter(Boolean));
const bad = badMessages(place("bad"), job.id);

function badge({ look, label }) {
  const node = stateBadge(look);
  node.lastChild.replaceWith(label);
  return node;
}

function actions(stopped) {
  const alerts = async () => (await import("../alerts/rules_dialog.js")).alertsDialog(await api.get(`jobs/${job.id}/`));
  const { label, apply } = stopped ? SWITCHES.online : SWITCHES.offline;
  const toggle = button(label, { icon: stopped ? "player-play" : "player-stop", kind: stopped ? "primary" : "danger", onclick: () => apply([job]) });
  return [button(gettext("Alerts"), { icon: "bell", onclick: alerts }), mayOn(job, "operate") && toggle];
}

function notices({ state, error, failing_since, warning, warned_at }) {
  const dated = (time, text) => [element("strong", {}, formatTime(time)), " ", text];
  return [
    error && notice("danger", dated(failing_since, error)),
    state === "waiting" && !error && notice("info", gettext("A worker takes the stream up in a moment. If none does, start one with room for streams.")),
    warning && notice("warning", dated(warned_at, warning)),
  ];
}

function figures({ rate, lag, rows, bad: badCount }) {
  const figure = (label, number) => element("div", { class: "card" }, label, element("strong", {}, number == null ? "—" : formatNumber(number)));
  return [figure(gettext("Messages a second"), rate), figure(gettext("Lag"), lag), figure(gettext("Rows written"), rows), figure(gettext("Bad messages"), badCount)];
}

function partitions({ partitions: all, seen_at }) {
  if (!all.length) return [emptyState({ icon: "wave-sine", title: gettext("Nothing has been read yet"), text: gettext("Put the job online to start its stream.") })];
  const rows = all.map(({ partition, offset, end, lag }) => [partition, offset, end, lag].map(formatNumber));
  return [
    renderTable([gettext("Partition"), gettext("Next offset"), gettext("End offset"), gettext("Lag")], rows, "table card-table stream-partitions"),
    element("div", { class: "card-footer text-secondary" }, interpolate(gettext("As of %(time)s"), { time: formatTime(seen_at) }, true)),
  ];
}

async function refresh() {
  const status = await api.get(`streams/${job.id}/`);
  const { state, source, topic, dataset, dataset_url: href } = status;
  const stopped = ["stopped", "stopping"].includes(state);
  show("state", state, () => [badge(status)]);
  show("route", [source, topic, dataset, href], () => (topic ? [`${source} / ${topic} → `, href ? element("a", { href }, dataset) : dataset] : [gettext("Not set up yet")]));
  show("actions", stopped, () => actions(stopped));
  show("notices", [state, status.error, status.warned_at], () => notices(status));
  show("figures", status, () => figures(status));
  show("partitions", status, () => partitions(status));
  await bad.follow(status.bad);
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    show("notices", error.detail, () => [notice("danger", error.detail)]);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

poll();
