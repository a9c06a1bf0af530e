import { api } from "../ui/api.js";
import { confirmDialog, openDialog } from "../ui/dialogs.js";
import { renderDiff } from "../ui/diff.js";
import { button, element, emptyState } from "../ui/dom.js";
import { formatTime } from "../ui/format.js";
import { mayOn } from "../ui/page.js";
import { toast } from "../ui/toasts.js";

const diffOr = (diff, absence) => (diff ? renderDiff(diff) : element("p", { class: "run-note" }, absence));
const VIEWS = [
  { label: gettext("What it changed"), draw: ({ diff }) => diffOr(diff, gettext("It is the same as the revision before it.")) },
  { label: gettext("What the draft changes"), draw: ({ diff_to_draft }) => diffOr(diff_to_draft, gettext("The draft is the same as this revision.")) },
  { label: gettext("YAML"), draw: ({ document }) => element("pre", { class: "diff px-3", tabindex: 0 }, document) },
];

const titleOf = (revision) => interpolate(gettext("Revision %(number)s"), revision, true);

function markCurrent(chosen) {
  for (const sibling of chosen.parentElement.children) sibling.classList.toggle("active", sibling === chosen);
}

/** A job's revisions on the left; on the right, the chosen one in one of the VIEWS. */
class RevisionBrowser {
  revision = null;
  #path;
  #view = VIEWS[0];
  #list = element("div", { class: "list-group list-group-flush" });
  #content = element("div", { class: "revision-content" });
  #tabs = element("nav", { class: "tabs mb-2" }, VIEWS.map((view) => this.#tab(view)));
  root = element("div", { class: "revisions" }, this.#list, element("div", {}, this.#tabs, this.#content));

  constructor(jobId) {
    this.#path = `jobs/${jobId}/revisions/`;
    markCurrent(this.#tabs.firstChild);
  }

  async load(page = 1) {
    const { results, next } = await api.get(this.#path, { page });
    const items = results.map((revision) => this.#item(revision));
    const more = button(gettext("Show older ones"), { kind: "ghost", onclick: () => this.load(page + 1).then(() => more.remove()) });
    this.#list.append(...items, next ? more : "");
    if (page === 1) await this.#choose(results[0].number, items[0]);
  }

  #tab(view) {
    const onclick = ({ currentTarget }) => {
      markCurrent(currentTarget);
      this.#view = view;
      this.#content.replaceChildren(view.draw(this.revision));
    };
    return element("button", { type: "button", onclick }, view.label);
  }

  #item(revision) {
    return element(
      "button",
      { type: "button", class: "list-group-item list-group-item-action", onclick: ({ currentTarget }) => this.#choose(revision.number, currentTarget) },
      element("strong", {}, titleOf(revision)),
      element("div", { class: "text-break" }, revision.comment),
      element("small", { class: "text-secondary" }, [revision.author, formatTime(revision.created_at)].filter(Boolean).join(" · ")),
    );
  }

  async #choose(number, item) {
    const revision = await api.get(`${this.#path}${number}/`);
    this.revision = revision;
    markCurrent(item);
    this.#content.replaceChildren(this.#view.draw(revision));
  }
}

async function restore(draft, revision) {
  const confirmed = await confirmDialog({
    title: interpolate(gettext("Restore revision %(number)s?"), revision, true),
    text: gettext("It replaces the draft. Changes that were never submitted are lost."),
    submitLabel: gettext("Restore"),
    danger: true,
  });
  if (!confirmed) return false;
  await draft.restore(revision.number);
  const awaitsSubmission = draft.job.status !== "offline" && !draft.job.submitted;
  const text = awaitsSubmission
    ? gettext("The draft is now revision %(number)s. Scheduled runs use it once you submit it.")
    : gettext("The draft is now revision %(number)s.");
  toast(interpolate(text, revision, true));
  return true;
}

export async function revisionsDialog(draft) {
  const title = gettext("Revisions");
  if (draft.job.revision === null) {
    const text = gettext("Submit keeps the draft as a revision, which can be compared and restored later.");
    return openDialog({ title, body: emptyState({ icon: "history", title: gettext("No revisions yet"), text }) });
  }
  const browser = new RevisionBrowser(draft.job.id);
  await browser.load();
  let closeDialog;
  const onclick = async () => (await restore(draft, browser.revision)) && closeDialog(true);
  return openDialog({
    title,
    size: "xl",
    body: browser.root,
    extras: mayOn(draft.job, "develop") && button(gettext("Restore this revision"), { icon: "restore", onclick }),
    opened: (_, close) => (closeDialog = close),
  });
}
