// Choosing what a job or a flow is to depend on. The server says what may be offered.

import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { picker } from "../ui/pickers.js";
import { meaningField } from "./rules.js";

const optionFor = ({ id, name, submitted }) => ({ value: id, label: name, detail: submitted ? null : gettext("Not submitted") });

function hintFor(flow) {
  if (!flow) return gettext("Jobs that are in no flow. For a job in a flow, choose the flow first.");
  if (flow.job_required) return gettext("Required, because there already is a dependency on a job of this flow.");
  return gettext("Leave this empty to depend on the whole flow.");
}

/** `subject` is {job: id} or {flow: id}. Resolves to null if the user left. */
export async function addDialog(subject) {
  const candidates = (query) => api.get("dependencies/candidates/", { ...subject, ...query });
  const { flows } = await candidates();
  const flowField = field({ label: gettext("Flow"), name: "upstream_flow", type: "select", "data-clearable": true });
  const flowPicker = picker(flowField.control, { options: flows.map(optionFor), placeholder: gettext("No flow"), onChange: followFlow });
  const chosenFlow = () => flows.find(({ id }) => id === Number(flowPicker.value));
  const jobsPlace = element("div");
  const rule = meaningField(() => {
    const upstreams = jobs.value.map((id) => ({ upstream_job: id }));
    if (!upstreams.length && chosenFlow()?.job_required === false) upstreams.push({ upstream_flow: chosenFlow().id });
    return upstreams.map((upstream) => ({ ...subject, ...upstream }));
  });
  let jobs;

  /** The picker is made anew, so that no answer about the flow chosen before can reach it. */
  function followFlow() {
    const flow = chosenFlow();
    const jobsField = field({ label: gettext("Jobs"), name: "upstream_jobs", type: "select", multiple: true, hint: hintFor(flow) });
    const search = async (typed) => (await candidates({ upstream_flow: flow?.id, search: typed })).jobs.map(optionFor);
    jobs?.destroy();
    jobsPlace.replaceChildren(jobsField);
    jobs = picker(jobsField.control, { search, placeholder: gettext("Find a job"), onChange: rule.update });
    rule.update();
  }

  followFlow();
  const submit = () =>
    api.post("dependencies/", { ...subject, upstream_flow: chosenFlow()?.id ?? null, upstream_jobs: jobs.value.map(Number), rule: rule.control.value });
  return openDialog({ title: gettext("Add a dependency"), body: [flowField, jobsPlace, rule], submitLabel: gettext("Add"), submit });
}
