import { api } from "../ui/api.js";
import { openDialog, promptDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { field, readForm } from "../ui/forms.js";
import { pickerField } from "./fields.js";

export function groupOptions(outline, groups) {
  return [
    { value: "", label: gettext("No group") },
    ...groups.map((group) => ({ value: group.id, label: outline.path(group) })).sort((a, b) => a.label.localeCompare(b.label)),
  ];
}

function groupField(outline, groups, value) {
  return field({ label: gettext("Group"), name: "group", type: "select", options: groupOptions(outline, groups), value: value ?? "" });
}

const chosenGroup = (form) => Number(readForm(form).group) || null;

export function newJob(outline, group) {
  const groups = outline.ofKind("group");
  return openDialog({
    title: gettext("New job"),
    submitLabel: gettext("Create"),
    body: [
      field({ label: gettext("Name"), name: "name", required: true }),
      groups.length > 0 && groupField(outline, groups, group),
      field({ label: gettext("Description"), name: "description", type: "textarea" }),
    ],
    submit: (form) => api.post("jobs/", { ...readForm(form), group: chosenGroup(form) }),
  });
}

export function newGroup(outline, parent) {
  const ungrouped = outline.ofKind("job").filter((job) => job.parent === null);
  const options = ungrouped.map(({ id, name }) => ({ value: id, label: name }));
  const jobs = pickerField(
    { label: gettext("Jobs to put in it"), name: "jobs", multiple: true },
    { options, placeholder: gettext("Choose among the jobs without a group") },
  );
  return openDialog({
    title: gettext("New group"),
    submitLabel: gettext("Create"),
    body: [field({ label: gettext("Name"), name: "name", required: true }), ungrouped.length > 0 && jobs],
    submit(form) {
      const { name, jobs: chosen = [] } = readForm(form);
      return api.post("groups/", { name, parent, jobs: chosen.map(Number) });
    },
  });
}

export function rename(entry, submit) {
  const title = entry.kind === "job" ? gettext("Rename the job") : gettext("Rename the group");
  return promptDialog({ title, label: gettext("Name"), value: entry.name, submitLabel: gettext("Rename"), submit });
}

export function chooseGroup(outline, entry, move) {
  const groups = outline.ofKind("group").filter((group) => !outline.contains(entry, group));
  return openDialog({
    title: interpolate(gettext("Move “%(name)s”"), entry, true),
    size: "sm",
    submitLabel: gettext("Move"),
    body: groupField(outline, groups, entry.parent),
    submit: (form) => move(chosenGroup(form)),
  });
}

export function remove(entry) {
  const consequence =
    entry.kind === "job"
      ? gettext("Its nodes, revisions and runs are deleted with it. The tables it wrote stay. This cannot be undone.")
      : gettext("The jobs and groups in it are kept, and move up one level.");
  return openDialog({
    title: interpolate(gettext("Delete “%(name)s”?"), entry, true),
    size: "sm",
    danger: true,
    submitLabel: gettext("Delete"),
    body: element("p", {}, consequence),
    submit: () => api.delete(`${entry.kind}s/${entry.id}/`),
  });
}
