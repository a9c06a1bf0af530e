// Jobs coming into a flow and leaving it.

import { unusedName } from "../develop/edits.js";
import { developersAmong, pickerField } from "../develop/fields.js";
import { typeSymbol } from "../develop/palette.js";
import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { element, emptyState, notice } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";
import { username } from "../ui/page.js";
import { namesOf } from "./dialogs.js";

const idsOf = (jobs) => jobs.map(({ id }) => id);

/** Resolves to a list of the new job's id, or to null. */
export async function newJobDialog(state, type, place) {
  const [members, { jobs }] = await Promise.all([api.all("members/"), api.get("tree/")]);
  const name = field({ label: gettext("Name"), name: "name", required: true, value: unusedName(jobs, type.name) });
  const owners = developersAmong(members);
  const job = await openDialog({
    title: gettext("New job"),
    submitLabel: gettext("Create"),
    body: [
      element("div", { class: "flow-type" }, typeSymbol(type), element("div", {}, element("strong", {}, type.label), element("div", { class: "form-hint" }, type.summary))),
      name,
      field({ label: gettext("Description"), name: "description", type: "textarea" }),
      pickerField({ label: gettext("Tags"), name: "tags", multiple: true }, { create: true }),
      pickerField({ label: pgettext("job", "Owner"), name: "owner" }, { options: owners, value: owners.find(({ value }) => value === username)?.value }),
    ],
    submit(form) {
      const { owner, ...fields } = readForm(form);
      return state.send((path) => api.post(`${path}jobs/`, { ...fields, owner: owner || undefined, type: type.name, ...place }));
    },
    opened: () => name.control.select(),
  });
  return job && [job.id];
}

/** Resolves to the ids of the jobs that were moved in, or to null. */
export async function existingJobsDialog(state, place) {
  const [{ jobs }, { flows }] = await Promise.all([api.get("tree/"), api.get("flows/tree/")]);
  const flowNames = new Map(flows.flatMap((flow) => flow.jobs.map((id) => [id, flow.name])));
  const detailOf = (id) => flowNames.has(id) && interpolate(gettext("Now in the flow %(name)s"), { name: flowNames.get(id) }, true);
  const options = jobs
    .filter((job) => job.may_operate && !state.job(job.id))
    .map(({ id, name }) => ({ value: id, label: name, detail: detailOf(id) || "" }))
    .sort((one, other) => Boolean(one.detail) - Boolean(other.detail));
  const title = gettext("Move jobs into the flow");
  if (!options.length) return openDialog({ title, body: emptyState({ icon: "sitemap", title: gettext("There is no other job to move in") }) });
  const hint = gettext("A job keeps its nodes, schedule and runs. It can be in one flow only.");
  return openDialog({
    title,
    submitLabel: gettext("Move"),
    body: pickerField({ label: gettext("Jobs"), name: "jobs", multiple: true, required: true, hint }, { options }),
    async submit(form) {
      const ids = readForm(form).jobs.map(Number);
      await state.takeIn(ids, place);
      return ids;
    },
  });
}

function titleFor(jobs, one, several) {
  return jobs.length === 1 ? interpolate(one, jobs[0], true) : interpolate(several, { count: jobs.length }, true);
}

/** `send` is as a FlowState's. */
export function moveOutDialog(send, jobs) {
  return openDialog({
    title: titleFor(jobs, gettext("Move “%(name)s” out of the flow?"), gettext("Move %(count)s jobs out of the flow?")),
    submitLabel: gettext("Move out"),
    body: element("p", {}, gettext("Nothing is deleted: a job that leaves is listed among the single jobs. The flow's parameters no longer reach it.")),
    submit: () => send((path) => api.post(`${path}remove-jobs/`, { jobs: idsOf(jobs) })),
  });
}

export function deleteDialog(state, jobs) {
  const online = jobs.filter(({ status }) => status === "online");
  const title = titleFor(jobs, gettext("Delete “%(name)s”?"), gettext("Delete %(count)s jobs?"));
  if (online.length) {
    return openDialog({ title, body: notice("warning", gettext("A job that is online cannot be deleted. Freeze these or take them offline first:"), namesOf(online)) });
  }
  return openDialog({
    title,
    danger: true,
    submitLabel: gettext("Delete"),
    body: [
      jobs.length > 1 && namesOf(jobs),
      element("p", {}, gettext("A job's edges, revisions and runs are deleted with it. The tables it wrote stay. This cannot be undone.")),
    ],
    submit: () =>
      state.send(async () => {
        // After a refusal part of the way, those that are gone are not asked for again.
        for (const id of idsOf(jobs).filter((one) => state.job(one))) await api.delete(`jobs/${id}/`);
      }),
  });
}
