// Menus that open at the pointer or under a button.

import { classes, element, icon } from "./dom.js";

const MARGIN = 8;

function pointOf(origin) {
  // A click made with the keyboard has no position.
  const anchor = origin instanceof Event && !origin.clientX && !origin.clientY ? origin.target : origin;
  if (!(anchor instanceof Element)) return { x: origin.clientX ?? origin.x, y: origin.clientY ?? origin.y };
  const { left, bottom } = anchor.getBoundingClientRect();
  return { x: left, y: bottom + 2 };
}

function moveFocus(menu, key) {
  const items = [...menu.querySelectorAll("button:enabled")];
  const at = items.indexOf(document.activeElement);
  const next = { ArrowDown: (at + 1) % items.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[key];
  if (next !== undefined) items.at(next)?.focus();
  return next !== undefined;
}

/** `origin` is a mouse event, an element or {x, y}. An item is "-" or {label, icon, action, …}. */
export function openMenu(origin, items) {
  origin.preventDefault?.();
  const opener = document.activeElement;
  const listening = new AbortController();
  const close = () => {
    listening.abort();
    menu.remove();
    opener?.focus({ preventScroll: true });
  };
  const entry = ({ label, icon: iconName, shortcut, danger, disabled, action }) =>
    element(
      "button",
      {
        type: "button",
        role: "menuitem",
        class: classes("dropdown-item", danger && "text-danger"),
        disabled,
        onclick() {
          close();
          action();
        },
      },
      iconName && icon(iconName),
      label,
      shortcut && element("kbd", { "aria-hidden": true }, shortcut),
    );
  // Not an automatic popover: releasing the button that opened a context menu would dismiss it.
  const menu = element(
    "div",
    {
      class: "floating-menu", // Tabler's script takes the arrow keys of any .dropdown-menu
      role: "menu",
      popover: "manual",
      tabindex: -1,
      oncontextmenu: (event) => event.preventDefault(),
      onkeydown(event) {
        event.stopPropagation();
        const leaving = event.key === "Escape" || event.key === "Tab";
        if (leaving) close();
        if (leaving || moveFocus(menu, event.key)) event.preventDefault();
      },
    },
    items.filter(Boolean).map((item) => (item === "-" ? element("div", { class: "dropdown-divider", role: "separator" }) : entry(item))),
  );
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(menu);
  menu.showPopover();
  const { x, y } = pointOf(origin);
  menu.style.left = `${Math.max(MARGIN, Math.min(x, innerWidth - menu.offsetWidth - MARGIN))}px`;
  menu.style.top = `${Math.max(MARGIN, Math.min(y, innerHeight - menu.offsetHeight - MARGIN))}px`;
  menu.focus();
  const { signal } = listening;
  window.addEventListener("pointerdown", (event) => menu.contains(event.target) || close(), { capture: true, signal });
  window.addEventListener("resize", close, { signal });
}
