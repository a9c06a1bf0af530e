// The branch node's editor: a condition for each node that follows, and the parameters to decide on.

import { element, notice } from "../../ui/dom.js";
import { field, showProblems } from "../../ui/forms.js";
import { renderTable } from "../../ui/grid.js";
import { withParameters } from "../parameter_widgets.js";

export const trial = { note: gettext("A trial shows which conditions hold. It runs no other node."), offersFull: false };

function inputTable(inputs) {
  if (!inputs.length) return element("p", { class: "form-hint" }, gettext("There is no parameter to decide on. Add one to the job, or connect this node after one that has output parameters."));
  const row = ({ name, origin, value }) =>
    [element("code", {}, `#{${name}}`), origin ?? gettext("The job"), origin ? element("span", { class: "text-secondary" }, gettext("Known when the job runs")) : value];
  const heads = [gettext("Parameter"), gettext("Comes from"), gettext("Value today")];
  return renderTable(heads, inputs.map(row), "table table-sm text-break");
}

function syntaxHelp() {
  const line = (code, meaning) => [element("dt", {}, element("code", {}, code)), element("dd", {}, meaning)];
  return element(
    "dl",
    { class: "facts parameter-help" },
    line("== != > < >= <=", gettext("compare two numbers, or two texts")),
    line("&& || ! and or not ( )", gettext("combine comparisons")),
    line("#{rows} > 0 && #{kind} != 'test'", gettext("is an example; text goes in quotes")),
  );
}

export function mount(container, { config, inputs, downstream, readOnly, changed }) {
  const saved = new Map(Object.entries(config?.conditions ?? {}));
  const controls = new Map();

  function conditionField(node) {
    const control = element("input", { class: "form-control mono", autocomplete: "off", spellcheck: "false", placeholder: gettext("Always"), value: saved.get(node), disabled: readOnly });
    const label = interpolate(gettext("Go on to “%(node)s” if"), { node }, true);
    // What was typed for a node stays in sight when that node is renamed or disconnected meanwhile.
    const hint = !downstream.includes(node) && gettext("No node of this name follows any more. Move or clear this condition.");
    const made = field({ label, name: `conditions.${node}`, control, hint });
    made.querySelector("label").after(withParameters(control, inputs));
    controls.set(node, control);
    return made;
  }

  const fields = [...new Set([...downstream, ...saved.keys()])].map(conditionField);
  const root = element(
    "div",
    { class: "branch-node", oninput: changed },
    element("h3", {}, gettext("Conditions")),
    fields.length ? fields : notice("info", gettext("No node follows this one yet. Connect some on the canvas, and each gets a condition here.")),
    syntaxHelp(),
    element("h3", {}, gettext("Parameters")),
    inputTable(inputs),
  );
  container.append(root);

  return {
    read() {
      const filled = [...controls].map(([node, control]) => [node, control.value.trim()]).filter(([, text]) => text);
      return { conditions: Object.fromEntries(filled) };
    },
    showProblems: (problems) => showProblems(root, problems),
    destroy: () => root.remove(),
  };
}
