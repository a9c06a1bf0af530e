// Numbers and times as people read them. Times are in the space's zone, not the browser's.

import { space } from "./page.js";

const numbers = new Intl.NumberFormat(document.documentElement.lang);
// Swedish writes dates and times in ISO order, which reads the same in Chinese and English.
const times = new Intl.DateTimeFormat("sv-SE", { timeZone: space.timeZone, dateStyle: "short", timeStyle: "medium" });

export function formatNumber(number) {
  return number == null ? "" : numbers.format(number);
}

export function formatBytes(bytes) {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.max(0, units.findLastIndex((_, step) => bytes >= 1024 ** step));
  return `${formatNumber(Number((bytes / 1024 ** power).toFixed(1)))} ${units[power]}`;
}

export function formatTime(iso) {
  return iso ? times.format(new Date(iso)) : "";
}

export function formatClock(iso) {
  return formatTime(iso).slice(-"00:00:00".length);
}

/** Up to now when there is no end yet; null when there is no start. */
export function secondsBetween(start, end) {
  return start ? Math.max(0, ((end ? new Date(end) : new Date()) - new Date(start)) / 1000) : null;
}

export function formatDuration(total) {
  if (total == null) return "";
  if (total < 1) return interpolate(gettext("%(milliseconds)s ms"), { milliseconds: Math.floor(total * 1000) }, true);
  if (total < 60) return interpolate(gettext("%(seconds)s s"), { seconds: total.toFixed(1) }, true);
  const parts = { hours: Math.floor(total / 3600), minutes: Math.floor(total / 60) % 60, seconds: Math.floor(total) % 60 };
  return interpolate(parts.hours ? gettext("%(hours)s h %(minutes)s min") : gettext("%(minutes)s min %(seconds)s s"), parts, true);
}
