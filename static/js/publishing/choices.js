// Choosing whole flows and single jobs for a package.

import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { picker } from "../ui/pickers.js";

const NO_FLOW = "none";

function row(className, name, aside, attributes) {
  const box = element("input", { type: "checkbox", class: "form-check-input", ...attributes });
  return Object.assign(element("label", { class: className }, box, element("span", {}, name), element("small", {}, aside)), { box });
}

function revisionOf({ revision, edited }) {
  const text = edited ? gettext("Revision %(number)s, without its later edits") : gettext("Revision %(number)s");
  return interpolate(text, { number: revision }, true);
}

function flowRow(flow) {
  if (!flow) return row("heading", gettext("Jobs in no flow"), "", { hidden: true, disabled: true });
  const aside = flow.submitted ? gettext("Whole flow") : gettext("Submit the flow to publish it whole");
  return row("heading", flow.name, aside, { disabled: !flow.submitted });
}

export function packageChoices({ flows, jobs }, preset) {
  const byFlow = Map.groupBy(jobs, (job) => job.flow);
  const groups = [...flows, null]
    .filter((flow) => byFlow.has(flow?.id ?? null))
    .map((flow) => ({
      flow,
      head: flowRow(flow),
      members: byFlow.get(flow?.id ?? null).map((job) => ({ job, line: row("member", job.name, revisionOf(job)) })),
    }));
  const everyMember = groups.flatMap(({ members }) => members);
  const search = field({ label: gettext("Filter by job"), type: "search" });
  const flowField = field({ label: gettext("Filter by flow"), type: "select", "data-clearable": true });
  const nothing = element("p", {}, gettext("Nothing matches."));
  const count = element("div", { class: "form-hint", role: "status" });
  const flowPicker = picker(flowField.control, {
    options: groups.map(({ flow }) => ({ value: flow?.id ?? NO_FLOW, label: flow?.name ?? gettext("Jobs in no flow") })),
    value: groups.some(({ flow }) => flow && flow.id === preset.flow) ? preset.flow : "",
    placeholder: gettext("All flows"),
    onChange: filter,
  });

  function filter() {
    const words = search.control.value.trim().toLowerCase();
    for (const { flow, head, members } of groups) {
      const wanted = ["", String(flow?.id ?? NO_FLOW)].includes(flowPicker.value);
      for (const { job, line } of members) line.hidden = !(wanted && job.name.toLowerCase().includes(words));
      head.hidden = members.every(({ line }) => line.hidden);
    }
    nothing.hidden = groups.some(({ head }) => !head.hidden);
  }

  function tally() {
    const chosen = everyMember.filter(({ line }) => line.box.checked).length;
    const text = gettext("Jobs chosen: %(count)s. A whole flow replaces the target's; single jobs leave the others as they are.");
    count.textContent = interpolate(text, { count: chosen }, true);
  }

  for (const { flow, head, members } of groups) {
    const follow = () => members.forEach(({ line }) => (line.box.checked = head.box.checked));
    head.box.addEventListener("change", follow);
    for (const { job, line } of members) {
      line.box.checked = job.id === preset.job;
      line.box.addEventListener("change", () => (head.box.checked = false));
    }
    if (flow?.submitted && flow.id === preset.flow && !preset.job) {
      head.box.checked = true;
      follow();
    }
  }
  search.control.addEventListener("input", filter);
  search.control.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  filter();
  tally();

  const lines = groups.map(({ head, members }) => [head, members.map(({ line }) => line)]);
  return {
    parts: [
      element("div", { class: "publish-pair" }, search, flowField),
      element("div", { class: "publish-choices", "data-place": "jobs", onchange: tally }, lines, nothing),
      count,
    ],
    read: () => ({
      flows: groups.filter(({ head }) => head.box.checked).map(({ flow }) => flow.id),
      jobs: groups
        .filter(({ head }) => !head.box.checked)
        .flatMap(({ members }) => members.filter(({ line }) => line.box.checked).map(({ job }) => job.id)),
    }),
  };
}
