// Jobs as code: edit a YAML document, preview what it changes, apply it.

import { yamlEditor } from "../code/yaml.js";
import { api, ApiError } from "../ui/api.js";
import { element, emptyState, notice, spinner, whileBusy } from "../ui/dom.js";
import { field, readForm, showProblems } from "../ui/forms.js";
import { may } from "../ui/page.js";
import { confirmDiscard, guardUnsaved } from "../ui/unsaved.js";
import { differing, renderChanges } from "./changes.js";

const PASSWORD_VARIABLE = /\b(?:password|passphrase|private_key|secret|token|url)_env["']?\s*:\s*["']?([A-Za-z_]\w*)/g;

const part = (id) => document.getElementById(id);
const passwordFields = new Map();
let keptText = ""; // exists elsewhere too, so nothing is lost by replacing it
let edits = 0;

const editor = await yamlEditor(part("document"), {
  text: "",
  label: gettext("YAML document"),
  placeholder: gettext("Paste a document here. It begins with the line: headrace: 1"),
  readOnly: !may("develop"),
  changed: () => may("develop") && documentChanged(),
});

function variablesIn(text) {
  return [...text.matchAll(PASSWORD_VARIABLE)].map((match) => match[1]);
}

/** A browser has no environment, so the variables that the document names are asked for. */
function askForPasswords() {
  const names = new Set(variablesIn(editor.text));
  for (const name of names) {
    if (!passwordFields.has(name)) passwordFields.set(name, field({ label: name, name, type: "password", autocomplete: "new-password" }));
  }
  const advice = element("p", { class: "text-secondary mb-2" }, gettext("The document names these passwords. Leave one empty to keep what is stored."));
  part("passwords").replaceChildren(...(names.size ? [advice] : []), ...[...names].map((name) => passwordFields.get(name)));
}

/** Only what was previewed can be applied. */
function forgetPreview() {
  edits += 1;
  part("apply").disabled = true;
  part("changes").replaceChildren(
    emptyState({
      icon: "git-compare",
      title: gettext("Preview, then apply"),
      text: gettext("A document is applied whole or not at all. What it leaves out is not deleted."),
    }),
  );
}

function documentChanged() {
  askForPasswords();
  forgetPreview();
}

/** Repeats a problem with a key such as `password_env` beside the field that stands in for that variable. */
function besidePasswords(problems) {
  const lines = editor.text.split("\n");
  return problems
    .filter(({ place }) => place?.endsWith("_env"))
    .flatMap(({ line }) => variablesIn(lines[line - 1] ?? ""))
    .map((place) => ({ place, message: gettext("Enter this password.") }));
}

function showRefusal(error) {
  if (!(error instanceof ApiError)) throw error;
  const problems = error.problems.length ? error.problems : [{ message: error.detail }];
  const atLines = problems.filter(({ line }) => line);
  editor.showProblems(atLines);
  showProblems(part("passwords"), besidePasswords(atLines));
  part("changes").replaceChildren(
    notice(
      "danger",
      atLines.length > 0 && gettext("Nothing was changed. The problems are marked in the document."),
      problems.filter(({ line }) => !line).map(({ message }) => element("div", {}, message)),
    ),
  );
}

async function send({ dryRun }) {
  const [text, editsWhenSent] = [editor.text, edits];
  const environment = Object.fromEntries(Object.entries(readForm(part("passwords"))).filter(([, value]) => value));
  editor.showProblems([]);
  part("apply").disabled = true;
  part("changes").replaceChildren(spinner(dryRun ? gettext("Comparing…") : gettext("Applying…")));
  try {
    const { changes } = await api.post("apply/", { document: text, environment, dry_run: dryRun });
    if (dryRun && edits !== editsWhenSent) return;
    if (!dryRun) keptText = text;
    part("changes").replaceChildren(...renderChanges(changes, { applied: !dryRun }));
    part("apply").disabled = !dryRun || !differing(changes).length;
  } catch (error) {
    showRefusal(error);
  }
}

function isDirty() {
  return editor.text.trim() !== "" && editor.text !== keptText;
}

async function load(read) {
  if (isDirty() && !(await confirmDiscard())) return;
  editor.text = await read();
  keptText = editor.text;
  editor.showProblems([]);
  if (may("develop")) documentChanged();
}

function onClick(id, action) {
  part(id).addEventListener("click", () => whileBusy(part(id), action));
}

const loadExport = () => load(() => api.text("export/"));

if (may("develop")) {
  forgetPreview();
  guardUnsaved(isDirty);
  onClick("load-export", loadExport);
  onClick("open-file", () => part("file").click());
  onClick("preview", () => send({ dryRun: true }));
  onClick("apply", () => send({ dryRun: false }));
  part("passwords").addEventListener("input", forgetPreview);
  part("file").addEventListener("change", async ({ target }) => {
    const [file] = target.files;
    target.value = ""; // so that choosing the same file again counts as a change
    await load(() => file.text());
  });
} else {
  await loadExport();
}
