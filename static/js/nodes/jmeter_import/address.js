// The address that a plan posts to, and an example of what it posts.

import { Loader } from "../../sources/loading.js";
import { copyButton, element } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

const MOST_ROWS = 14;

function copyable(attributes) {
  const root = field({ class: "form-control mono", readonly: true, spellcheck: "false", ...attributes });
  const row = element("div", { class: "jmeter-copyable" });
  root.control.replaceWith(row);
  row.append(root.control, copyButton(attributes.value) ?? "");
  return root;
}

function instructions({ address, example }, names) {
  const references = names.map((name) => element("code", {}, `\${__P(param.${name})}`));
  return element(
    "div",
    {},
    copyable({
      label: gettext("Address to post to"),
      value: address,
      hint: gettext("Paste it as the Path of an HTTP Request sampler with the method POST. Each run fills in a port and a secret key of its own."),
    }),
    copyable({
      label: gettext("JSON example"),
      type: "textarea",
      rows: Math.min(example.split("\n").length, MOST_ROWS),
      value: example,
      hint: gettext("Post such an array as often as needed. The rows are loaded together once every sampler has succeeded."),
    }),
    references.length > 0 && element("p", { class: "form-hint jmeter-parameters" }, gettext("The plan can use these parameters:"), references),
  );
}

/** `names` are those of the parameters that the node gets. */
export function addressArea(names) {
  const root = element("div");
  const loader = new Loader(root);

  function show(target) {
    loader.cancel();
    if (target) loader.load("jmeter-import/address/", { target }, { show: (found) => instructions(found, names) });
    else root.replaceChildren(element("p", { class: "mapping-waiting" }, gettext("Choose a target, and its address and a JSON example appear here.")));
  }

  return { root, show, destroy: () => loader.cancel() };
}
