import { element } from "../ui/dom.js";

const KEY_STEP = 24;
// For each edge of a pane: the coordinate that moves it, which way makes the pane grow, its keys.
const EDGES = {
  top: { along: "clientY", sign: -1, size: "offsetHeight", keys: { ArrowUp: 1, ArrowDown: -1 } },
  left: { along: "clientX", sign: -1, size: "offsetWidth", keys: { ArrowLeft: 1, ArrowRight: -1 } },
  right: { along: "clientX", sign: 1, size: "offsetWidth", keys: { ArrowRight: 1, ArrowLeft: -1 } },
};

/**
 * A handle to put at one edge of a pane. It sets the pane's CSS variable --size, which the browser
 * remembers under `name`; the pane's own styles give the default and the bounds.
 */
export function splitter(pane, edge, name) {
  const { along, sign, size, keys } = EDGES[edge];
  const storageKey = `headrace.size.${name}`;
  const handle = element("div", {
    class: "splitter",
    role: "separator",
    tabindex: "0",
    "aria-orientation": edge === "top" ? "horizontal" : "vertical",
    "aria-label": gettext("Resize"),
  });
  const resize = (pixels) => pane.style.setProperty("--size", `${Math.max(pixels, 0)}px`);
  const remember = () => localStorage.setItem(storageKey, pane[size]);
  if (localStorage.getItem(storageKey)) resize(localStorage.getItem(storageKey));

  let start;
  handle.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    start = { at: event[along], size: pane[size] };
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", (event) => {
    if (!handle.hasPointerCapture(event.pointerId)) return;
    resize(start.size + sign * (event[along] - start.at));
    remember();
  });
  handle.addEventListener("keydown", (event) => {
    if (!(event.key in keys)) return;
    event.preventDefault();
    resize(pane[size] + keys[event.key] * KEY_STEP);
    remember();
  });
  return handle;
}
