import { element, icon } from "../ui/dom.js";

const DRAGGED_TYPE = "application/x-headrace-node-type";

export function typeSymbol(type) {
  return element("span", { class: "graph-card-symbol", style: `--type-colour: ${type.colour}`, title: type.label }, icon(type.icon));
}

/** The node types, to click or to drag onto `target`. Either calls `add(type, point?)`. */
export function palette(types, target, add) {
  target.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes(DRAGGED_TYPE)) event.preventDefault();
  });
  target.addEventListener("drop", (event) => {
    const type = types.get(event.dataTransfer.getData(DRAGGED_TYPE));
    if (type) add(type, { x: event.clientX, y: event.clientY });
  });
  // Firefox does not drag a <button>.
  const item = (type) =>
    element(
      "div",
      {
        class: "palette-item",
        role: "button",
        tabindex: 0,
        draggable: "true",
        title: type.summary,
        "aria-label": type.label,
        onclick: () => add(type),
        onkeydown: ({ key }) => (key === "Enter" || key === " ") && add(type),
        ondragstart: ({ dataTransfer }) => dataTransfer.setData(DRAGGED_TYPE, type.name),
      },
      typeSymbol(type),
      type.label,
    );
  return element("div", { class: "palette", role: "group", "aria-label": gettext("Node types") }, [...types.values()].map(item));
}
