// The editor of an HTTP node.

import { element } from "../../ui/dom.js";
import { showProblems } from "../../ui/forms.js";
import { loadApiSources, parameterSections, sourcePicker } from "./parts.js";

export const trial = { note: gettext("A trial really calls the API, and shows the output parameters."), offersFull: false };

export async function mount(container, { config: saved, params, readOnly, changed }) {
  const sources = await loadApiSources();
  const config = { source: "", request: [], outputs: [], ...saved };
  const form = { config, params, readOnly };
  const root = element("div", { class: "import-editor" });
  container.append(root);

  function choose(source) {
    config.source = source;
    changed();
  }

  const picker = sourcePicker(form, { parent: root, sources, choose });
  const parameters = parameterSections(form, sources, changed, gettext("Values from the reply, for the nodes that follow. Mark a token as secret."));
  root.append(...parameters.roots);
  return {
    read: () => ({ ...config, ...parameters.read() }),
    showProblems: (problems) => showProblems(root, problems),
    destroy() {
      picker.destroy();
      root.remove();
    },
  };
}
