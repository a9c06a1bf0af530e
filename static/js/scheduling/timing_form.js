// When a job is due: by the minute, hour, day, week or month, or by cron lines.

import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { chips, range, timeList } from "./controls.js";

const WAYS = [
  { value: "minute", label: pgettext("repeat", "Minutes") },
  { value: "hour", label: pgettext("repeat", "Hourly") },
  { value: "day", label: pgettext("repeat", "Daily") },
  { value: "week", label: pgettext("repeat", "Weekly") },
  { value: "month", label: pgettext("repeat", "Monthly") },
  { value: "cron", label: pgettext("repeat", "Cron") },
  { value: "none", label: pgettext("repeat", "No schedule") },
];
const weekdayNames = new Intl.DateTimeFormat(document.documentElement.lang, { weekday: "short", timeZone: "UTC" });
// 2024 began on a Monday.
const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].map((value, index) => ({ value, label: weekdayNames.format(Date.UTC(2024, 0, index + 1)) }));
const DAYS = [...range(1, 31).map((value) => ({ value, label: value })), { value: "last", label: pgettext("month", "Last day") }];

const hoursAt = (minute) => range(0, 23).map((value) => ({ value, label: `${String(value).padStart(2, "0")}:${minute}` }));
const numberIn = ({ control }) => Number(control.value);
const part = (content, read) => Object.assign(element("div", {}, content), { read });

/** Every so many minutes or hours, within some hours of some weekdays. */
function pacePart(unit, saved) {
  const number = (attributes) => field({ type: "number", required: true, ...attributes });
  const interval =
    unit === "minute"
      ? number({ label: gettext("Minutes apart"), name: "interval", min: 1, max: 59, value: saved ? (saved.interval ?? 1) : 15 })
      : number({ label: gettext("Hours apart"), name: "interval", min: 1, max: 23, value: saved?.interval ?? 1 });
  const minute = unit === "hour" && number({ label: gettext("At minute"), name: "minute", min: 0, max: 59, value: saved?.minute ?? 0 });
  const first = field({ label: pgettext("hours", "From"), name: "from_hour", type: "select", options: hoursAt("00"), value: saved?.from_hour ?? 0 });
  const last = field({ label: pgettext("hours", "To"), name: "to_hour", type: "select", options: hoursAt("59"), value: saved?.to_hour ?? 23 });
  const weekdays = weekdayChips(saved?.weekdays ?? WEEKDAYS.map(({ value }) => value));
  return part([element("div", { class: "field-row" }, interval, minute, first, last), weekdays], () => ({
    interval: numberIn(interval),
    ...(minute && { minute: numberIn(minute) }),
    ...(numberIn(first) > 0 && { from_hour: numberIn(first) }),
    ...(numberIn(last) < 23 && { to_hour: numberIn(last) }),
    ...(weekdays.read().length < WEEKDAYS.length && { weekdays: weekdays.read() }),
  }));
}

function weekdayChips(chosen) {
  return chips({ label: gettext("On these days"), name: "weekdays", options: WEEKDAYS, chosen });
}

function weekPart(saved) {
  const weekdays = weekdayChips(saved?.weekdays ?? ["mon"]);
  return part(weekdays, () => ({ weekdays: weekdays.read() }));
}

function monthPart(saved) {
  const hint = gettext("A month that lacks a chosen day leaves it out.");
  const days = chips({ label: gettext("On these days"), name: "days", options: DAYS, chosen: saved?.days ?? [1], hint });
  return part(days, () => ({ days: days.read() }));
}

function timesPart(saved = ["02:00"]) {
  const times = timeList(saved);
  return part(times, () => ({ at: times.read() }));
}

/** Each way keeps what was entered while another is tried. */
export class TimingForm {
  #ways;
  #parts;
  #cron;
  #cronIsUsers;

  /** `schedule` is as the API gives it, or null. */
  constructor(schedule) {
    const way = schedule ? (schedule.every ?? "cron") : "none";
    const saved = (unit) => (way === unit ? schedule : null);
    const times = timesPart(schedule?.at);
    this.#cronIsUsers = way === "cron";
    this.#cron = field({
      label: gettext("Cron lines"),
      name: "cron",
      type: "textarea",
      class: "form-control mono",
      rows: Math.max(4, schedule?.cron?.length ?? 0),
      spellcheck: "false",
      placeholder: "30 1 * * ?",
      value: schedule?.cron?.join("\n"),
      hint: gettext("Up to 10 lines of five fields: minute, hour, day, month, weekday. 0 and 7 are Sunday, L is the last day, and 6L the last Saturday."),
      oninput: () => (this.#cronIsUsers = true),
    });
    this.#ways = chips({ label: gettext("Repeat"), name: "every", type: "radio", options: WAYS, chosen: [way] });
    this.#parts = {
      minute: [pacePart("minute", saved("minute"))],
      hour: [pacePart("hour", saved("hour"))],
      week: [weekPart(saved("week")), times],
      month: [monthPart(saved("month")), times],
      day: [times],
      cron: [part(this.#cron, () => ({ cron: this.#cron.control.value }))],
      none: [],
    };
    const shown = element("div");
    const show = () => shown.replaceChildren(...this.#parts[this.#way]);
    this.#ways.addEventListener("input", show);
    this.root = element("div", {}, this.#ways, shown);
    show();
  }

  /** Null if there is to be no schedule. */
  read() {
    if (this.#way === "none") return null;
    return Object.assign(this.#way === "cron" ? {} : { every: this.#way }, ...this.#parts[this.#way].map((one) => one.read()));
  }

  /** Someone who turns to cron starts from the lines that the form stood for. */
  suggestLines(lines) {
    if (!this.#cronIsUsers) this.#cron.control.value = lines.join("\n");
  }

  get #way() {
    return this.#ways.read()[0];
  }
}
