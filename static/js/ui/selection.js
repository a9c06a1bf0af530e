// Rows of #list that are ticked for an action on all of them. The ticks outlast a refresh.
//   input[data-select]      a row's checkbox, whose value is its id
//   input[data-select-all]  the heading's checkbox
//   .selection-bar          outside #list; shown while something is ticked, with a [data-count]

/** Calls `onChange(rows)` with the ticked <tr>s. A row that leaves the page is no longer ticked. */
export function watchSelection(onChange = () => {}) {
  const bar = document.querySelector(".selection-bar");
  const boxes = () => [...document.querySelectorAll("#list input[data-select]")];
  let ticked = new Set();

  function tick(isTicked) {
    const all = boxes();
    for (const box of all) box.checked = isTicked(box);
    const chosen = all.filter((box) => box.checked);
    ticked = new Set(chosen.map((box) => box.value));
    const heading = document.querySelector("#list input[data-select-all]");
    if (heading) {
      heading.checked = chosen.length === all.length;
      heading.indeterminate = chosen.length > 0 && !heading.checked;
    }
    bar.hidden = !chosen.length;
    document.body.classList.toggle("has-selection", !bar.hidden);
    bar.querySelector("[data-count]").textContent = interpolate(gettext("%(count)s selected"), { count: chosen.length }, true);
    onChange(chosen.map((box) => box.closest("tr")));
  }

  document.addEventListener("change", ({ target }) => {
    if (target.matches("#list [data-select-all]")) tick(() => target.checked);
    else if (target.matches("#list [data-select]")) tick((box) => box.checked);
  });
  document.body.addEventListener("htmx:afterSwap", () => tick((box) => ticked.has(box.value)));
  return { clear: () => tick(() => false) };
}
