// The form that makes or edits a file-sync job, around the same fields as the canvas's editor.

import { pickerField } from "../develop/fields.js";
import { Outline } from "../develop/outline.js";
import { parameterFields } from "../develop/parameters.js";
import { groupOptions } from "../develop/tree_dialogs.js";
import { mount } from "../nodes/file_sync/editor.js";
import { ApiError, api } from "../ui/api.js";
import { confirmDialog } from "../ui/dialogs.js";
import { element, whileBusy } from "../ui/dom.js";
import { field, showProblems } from "../ui/forms.js";
import { pageData } from "../ui/page.js";
import { toastAfterLoad, toastError } from "../ui/toasts.js";
import { guardUnsaved } from "../ui/unsaved.js";
import { jobUrl, runNow, watchJobActions } from "./actions.js";

const CONFIG_PLACE = /^nodes\.0\.config(\.|$)/;
const NEW_NODE = { name: "sync", type: "file_sync", config: null };

const { id, editable } = pageData("sync-page");
const form = document.querySelector(".sync-form");
const part = (name) => form.querySelector(`[data-part="${name}"]`);
const [tree, opened] = await Promise.all([api.get("file-sync-jobs/tree/"), id && api.get(`jobs/${id}/`)]);
const outline = new Outline(tree);
let job = opened;

const disabled = !editable;
const proposedGroup = outline.find("group", Number(new URLSearchParams(location.search).get("group")))?.id;
const name = field({ label: gettext("Name"), name: "name", value: job?.name, required: true, maxlength: 100, disabled });
const group = pickerField(
  { label: gettext("Group"), name: "group", disabled, "data-clearable": true },
  { options: groupOptions(outline, outline.ofKind("group")).filter(({ value }) => value), value: (job ? job.group : proposedGroup) ?? "", placeholder: gettext("No group") },
);
const description = field({ label: gettext("Description"), name: "description", type: "textarea", rows: 2, value: job?.description, maxlength: 2000, disabled });

// The editor's buttons offer whatever this list holds when they are pressed.
const inputs = [];
const previewed = (values) => inputs.splice(0, inputs.length, ...Object.entries(values).map(([key, { text }]) => ({ name: key, detail: text })));
const [parameters, editor] = await Promise.all([
  parameterFields(job?.params ?? {}, { editable, previewed, ofFlow: job?.flow_params }),
  mount(part("sync"), { config: job?.nodes[0].config, inputs, readOnly: disabled, changed() {} }),
]);
part("basics").append(element("div", { class: "sync-pair" }, name, group), description);
part("parameters").append(...parameters.parts.filter(Boolean));
form.querySelector(".loading").remove();
part("all").hidden = false;
if (!job) name.control.focus();

function read() {
  const node = { ...(job?.nodes[0] ?? NEW_NODE), config: editor.read() };
  return { name: name.control.value, description: description.control.value, params: parameters.read(), nodes: [node] };
}

const chosenGroup = () => Number(group.control.value) || null;

/** Null while the parameters cannot be read. */
function content() {
  try {
    return JSON.stringify([{ ...read(), nodes: editor.read() }, chosenGroup()]);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return null;
  }
}

let savedContent = content();
let savedGroup = chosenGroup();

function show(problems) {
  const place = ({ place: at = "" }) => (CONFIG_PLACE.test(at) ? "config" : "job");
  const { job: own = [], config = [] } = Object.groupBy(problems, place);
  showProblems(form, own);
  if (config.length) editor.showProblems(config.map((problem) => ({ ...problem, place: problem.place.replace(CONFIG_PLACE, "") })));
  form.querySelector("input[aria-invalid], textarea[aria-invalid]")?.focus();
}

/** Resolves to false if someone else has saved meanwhile, and the user leaves their version be. */
async function change() {
  try {
    job = await api.patch(`jobs/${job.id}/`, { ...read(), version: job.version });
    return true;
  } catch (error) {
    if (error.status !== 409) throw error;
    const theirs = await api.get(`jobs/${job.id}/`);
    // The form would drop a node that was added on the canvas.
    if (theirs.version === job.version || theirs.nodes.length !== 1) throw error;
    const replacing = await confirmDialog({ title: gettext("Replace their version with yours?"), text: error.detail, submitLabel: gettext("Replace"), danger: true });
    if (replacing) job = theirs;
    return replacing && change();
  }
}

/** Resolves to whether all is saved; if not, the problems are beside their fields. */
async function save() {
  show([]);
  const sent = content();
  try {
    if (!job) job = await api.post("jobs/", { ...read(), group: chosenGroup() });
    else if (!(await change())) return false;
    else if (chosenGroup() !== savedGroup) await api.post(`jobs/${job.id}/move/`, { group: chosenGroup() });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    show(error.problems.length ? error.problems : [{ message: error.detail }]);
    return false;
  }
  savedContent = sent;
  savedGroup = chosenGroup();
  return true;
}

async function finish(runs) {
  if (!(await save())) return;
  if (!runs) toastAfterLoad(gettext("Saved."));
  // The job is saved even if it cannot run, so the form stays to say why.
  const run = runs ? await runNow(job).catch(toastError) : null;
  if (run !== undefined) location.assign(jobUrl(job.id, run));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // Busy as a whole, or its two buttons could each make the job.
  if (editable) whileBusy(form, () => whileBusy(event.submitter, () => finish(event.submitter.value === "run")));
});
guardUnsaved(() => editable && content() !== savedContent);
watchJobActions({ ran: (run) => location.assign(jobUrl(id, run)), changed: () => location.reload() });
