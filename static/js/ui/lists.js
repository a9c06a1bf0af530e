// List pages: filters, sorting and paging replace #list and keep the address shareable.

import htmx from "../../vendor/htmx/htmx.js";
import { debounce } from "./dom.js";

const POLL_MILLISECONDS = 2000;
const POLLS_A_REST = 5;

// The body is the source of every request, and queues them, so that the newest is drawn last.
function load(url) {
  const options = { source: document.body, target: "#list", select: "#list", swap: "outerHTML" };
  // htmx rejects when the server is away; the list then stays as it is.
  return htmx.ajax("GET", url, options).catch(() => {});
}

export function refreshList() {
  return load(location.href);
}

function show(url) {
  history.replaceState(null, "", url);
  return refreshList();
}

function applyFilters(form) {
  const url = new URL(location.href);
  url.searchParams.delete("page");
  for (const [name, value] of new FormData(form)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  show(url);
}

/** A list that holds something marked `data-unfinished` keeps itself current; one marked `data-live` does so more slowly. */
async function poll(round = 1) {
  // Redrawing would lose a click that has begun, or text that is selected.
  const inUse = document.querySelector("#list:active") || !getSelection().isCollapsed;
  const due = document.querySelector("#list [data-unfinished]") || (round % POLLS_A_REST === 0 && document.querySelector("#list[data-live]"));
  if (!document.hidden && !inUse && due) await refreshList();
  setTimeout(poll, POLL_MILLISECONDS, round + 1);
}

export function watchLists() {
  const form = document.querySelector("form.list-filters");
  form?.addEventListener("input", debounce(() => applyFilters(form), 200));
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    applyFilters(form);
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("#list a[data-list-link]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(link.href);
  });
  document.body.addEventListener("htmx:beforeSwap", ({ detail }) => {
    // A redirect means that the session has ended, and its page has no list.
    if (new URL(detail.xhr.responseURL).pathname === location.pathname) return;
    detail.shouldSwap = false;
    location.reload();
  });
  setTimeout(poll, POLL_MILLISECONDS);
}
