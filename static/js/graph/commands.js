// One list of commands gives a graph both its menu and its keys.

import { openMenu } from "../ui/menus.js";

function spelling(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  return [(event.ctrlKey || event.metaKey) && "Ctrl", event.shiftKey && "Shift", key].filter(Boolean).join("+");
}

/** Commands are a menu's items, and may have `keys` such as ["Ctrl+D"]. */
export function openCommands(point, commands) {
  openMenu(point, commands.map((command) => (command?.keys ? { ...command, shortcut: command.keys[0] } : command)));
}

/** `commands(point?)` lists what can be done with the selection. `general` maps further keys to actions. */
export function bindCommands(view, commands, general = {}) {
  function menu() {
    const point = view.pointOf(view.selected.ids.at(-1));
    openCommands(point, commands(point));
  }
  const always = { Escape: () => view.select([]), ContextMenu: menu, "Shift+F10": menu, ...general };
  view.root.addEventListener("keydown", (event) => {
    const pressed = spelling(event);
    const action = always[pressed] ?? commands().find((command) => command?.keys?.includes(pressed))?.action;
    if (!action) return;
    event.preventDefault();
    action();
  });
}
