// The settings of an incremental import, with the watermark as it stands.

import { Loader } from "../../sources/loading.js";
import { api } from "../../ui/api.js";
import { openDialog } from "../../ui/dialogs.js";
import { button, element } from "../../ui/dom.js";
import { formatTime } from "../../ui/format.js";
import { field } from "../../ui/forms.js";
import { mayOn } from "../../ui/page.js";
import { toast } from "../../ui/toasts.js";

/** Leaves a blank setting out, as the server does. */
function setter({ config, edit }, name) {
  return (value) => {
    if (!value) delete config[name];
    edit(value ? { [name]: value } : {});
  };
}

function resetDialog(path, mark, mode) {
  const value = field({
    label: interpolate(gettext("Load from this value of %(field)s on"), mark, true),
    name: "value",
    hint: gettext("Leave it empty to load all rows again."),
  });
  const effect = mode === "append" ? gettext("The target keeps its rows, so those that are loaded again are added twice or rejected as duplicates.") : gettext("The target keeps its rows, and those that are loaded again replace them.");
  return openDialog({
    title: gettext("Reset the watermark"),
    body: [element("p", {}, effect), value],
    size: "sm",
    submitLabel: gettext("Reset"),
    danger: true,
    submit: () => api.post(`${path}reset/`, { node: mark.node, value: value.control.value.trim() || null }),
  });
}

function standing({ config, job, nodeKey }) {
  const root = element("div", { class: "import-watermark", role: "status" });
  const loader = new Loader(root);
  const path = `jobs/${job.id}/watermarks/`;

  function show({ watermarks }) {
    const mark = watermarks.find(({ node }) => node === nodeKey);
    const template = mark?.is_reset ? gettext("The next run loads the rows from %(field)s = %(value)s on.") : gettext("Loaded up to %(field)s = %(value)s, as of %(time)s.");
    const state = mark?.value
      ? interpolate(template, { ...mark, time: formatTime(mark.moved_at) }, true)
      : gettext("The next run loads all rows, and later runs only new ones.");
    async function reset() {
      if (!(await resetDialog(path, mark, config.mode))) return;
      toast(gettext("The watermark is reset."));
      load();
    }
    return element("div", {}, element("span", {}, state), mark && mayOn(job, "operate") && button(gettext("Reset…"), { icon: "restore", small: true, onclick: reset }));
  }

  const load = () => loader.load(path, {}, { show, waiting: root.firstChild });
  return { root, load, destroy: () => loader.cancel() };
}

/** `chosen()` is called when a watermark field is picked. */
export function watermarkFields(form, chosen) {
  const { config, readOnly } = form;
  let kinds = {};
  const watermark = field({
    label: gettext("Watermark"),
    name: "watermark",
    type: "select",
    disabled: readOnly,
    hint: gettext("A field that grows, such as an id or a time of change."),
    onchange({ target }) {
      setter(form, "watermark")(target.value);
      if (target.value) chosen();
      else setter(form, "look_back")((lookBack.control.value = ""));
      follow();
    },
  });
  const lookBack = field({
    label: gettext("Look-back"),
    name: "look_back",
    value: config.look_back,
    readonly: readOnly,
    hint: " ",
    oninput: ({ target }) => setter(form, "look_back")(target.value.trim()),
  });
  const state = standing(form);

  function follow() {
    const counts = kinds[config.watermark] === "number";
    lookBack.hidden = state.root.hidden = !config.watermark;
    lookBack.querySelector(".form-hint").textContent = counts
      ? gettext("Optional. Also finds late rows this far below the watermark, such as 100.")
      : gettext("Optional. Also finds rows that arrive this late: 30s, 10m, 2h or 3d.");
    if (config.watermark) state.load();
  }

  return {
    root: element("div", {}, element("div", { class: "import-numbers" }, watermark, lookBack), state.root),
    /** `offered` is {field: "time" or "number"}, if the source table is known. */
    suit(offered = {}) {
      kinds = offered;
      const names = new Set([...Object.keys(kinds), config.watermark].filter(Boolean));
      const none = element("option", { value: "" }, gettext("None: read all rows"));
      watermark.control.replaceChildren(none, ...[...names].map((name) => element("option", { value: name }, name)));
      watermark.control.value = config.watermark ?? "";
      follow();
    },
    refresh: follow,
    destroy: state.destroy,
  };
}
