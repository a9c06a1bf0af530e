// What a schedule means, and its next times, as the server works them out.

import { ApiError, api } from "../ui/api.js";
import { debounce, element, notice } from "../ui/dom.js";
import { formatTime } from "../ui/format.js";
import { showProblems } from "../ui/forms.js";
import { space } from "../ui/page.js";

const PAUSE_MILLISECONDS = 250;
const weekdays = new Intl.DateTimeFormat(document.documentElement.lang, { weekday: "short", timeZone: space.timeZone });

export const formatMinute = (iso) => formatTime(iso).slice(0, -":00".length);

/** The server counts cron lines as entries of a list, and the form has them in one box. */
export function withLineNumbers(error) {
  for (const problem of error.problems ?? []) {
    const [, index] = problem.place?.match(/^cron\.(\d+)$/) ?? [];
    if (index) problem.line = Number(index) + 1;
  }
  return error;
}

const remark = (text) => element("p", { class: "text-secondary m-0" }, text);

function meaning({ summary, next_times: times }) {
  const entry = (time) => element("li", {}, element("time", { datetime: time }, formatMinute(time)), " ", element("span", {}, weekdays.format(new Date(time))));
  return [
    element("strong", {}, summary),
    ...(times.length
      ? [remark(interpolate(gettext("The next times, in %(zone)s:"), { zone: space.timeZone }, true)), element("ol", {}, times.map(entry))]
      : [notice("warning", gettext("No time is left before the schedule ends, so the job cannot be online."))]),
  ];
}

/** Follows the input under `fields`, and marks its mistakes. `onLines` gets the cron lines meant. */
export function livePreview(fields, read, onLines) {
  const root = element("section", { class: "schedule-preview", "aria-label": gettext("What the schedule means"), "aria-live": "polite" });
  let asking;

  async function update() {
    asking?.abort();
    asking = new AbortController();
    const { signal } = asking;
    const schedule = read();
    try {
      const reply = schedule && (await api.post("schedules/preview/", schedule, { signal }));
      showProblems(fields, []);
      root.replaceChildren(...(reply ? meaning(reply) : [remark(gettext("The job runs only when someone starts it."))]));
      if (reply) onLines(reply.cron);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      showProblems(fields, withLineNumbers(error).problems);
      root.replaceChildren(remark(error.problems.length ? gettext("The next times appear once the schedule is valid.") : error.detail));
    }
  }

  fields.addEventListener("input", debounce(update, PAUSE_MILLISECONDS));
  return { root, update };
}
