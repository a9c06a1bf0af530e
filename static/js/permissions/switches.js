// The space's two switches, and what its jobs would lack with one on.

import { api } from "../ui/api.js";
import { confirmDialog, openDialog } from "../ui/dialogs.js";
import { button, element, notice, whileBusy } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { toastAfterLoad } from "../ui/toasts.js";
import { RIGHTS, loadKinds } from "./kinds.js";

const missingFor = (key) => api.get("grants/missing/", { switch: key });
const grantMissing = (key) => api.post(`grants/missing/?switch=${key}`);

function lackText(count) {
  const text = ngettext("Jobs need %(count)s permission that the user they run as lacks.", "Jobs need %(count)s permissions that the users they run as lack.", count);
  return interpolate(text, { count }, true);
}

async function missingList({ count, results }) {
  const kinds = await loadKinds();
  const cells = (tag, texts) => element("tr", {}, texts.map((text) => element(tag, {}, text)));
  const head = cells("th", [gettext("Member"), gettext("Kind"), gettext("Object"), gettext("Permission")]);
  const rows = results.map(({ user, kind, name, right }) => cells("td", [user, kinds.get(kind).title, name, RIGHTS[right]]));
  const more = count > rows.length && element("p", {}, interpolate(gettext("The first %(count)s are shown."), { count: rows.length }, true));
  return element("div", { class: "missing-grants" }, element("table", { class: "table" }, element("thead", {}, head), element("tbody", {}, rows)), more);
}

async function switchOn(key, name) {
  const missing = await missingFor(key);
  const grant = field({ label: gettext("Grant these first"), type: "checkbox", value: true, hint: gettext("Without them, those jobs fail from their next run.") });
  return openDialog({
    title: interpolate(gettext("Switch on “%(name)s”?"), { name }, true),
    body: [
      element("p", {}, gettext("Members who are not administrators keep only what they were granted.")),
      missing.count ? [notice("warning", lackText(missing.count)), await missingList(missing), grant] : notice("success", gettext("Every job has the permissions it needs.")),
    ],
    submitLabel: gettext("Switch on"),
    async submit() {
      if (missing.count && grant.control.checked) await grantMissing(key);
      await api.patch("", { [key]: true });
    },
  });
}

async function switchOff(key, name) {
  const confirmed = await confirmDialog({
    title: interpolate(gettext("Switch off “%(name)s”?"), { name }, true),
    text: gettext("Every member gets all that their role allows. The grants are kept, and count again when you switch on."),
    submitLabel: gettext("Switch off"),
    danger: true,
  });
  return confirmed && api.patch("", { [key]: false });
}

export function watchSwitch(input) {
  input.addEventListener("click", async (event) => {
    // It moves only once the change is made.
    event.preventDefault();
    const change = input.checked ? switchOn : switchOff;
    if (!(await whileBusy(input, () => change(input.name, input.ariaLabel)))) return;
    toastAfterLoad(gettext("Saved."));
    location.reload();
  });
}

/** Warns below a switch that is on if jobs lack something. `granted()` is called once that is mended. */
export async function warnOfMissing(input, granted) {
  const missing = input.checked ? await missingFor(input.name) : { count: 0 };
  async function review() {
    const body = await missingList(missing);
    if (await openDialog({ title: lackText(missing.count), body, submitLabel: gettext("Grant all"), submit: () => grantMissing(input.name) })) await granted();
  }
  const warning = missing.count ? notice("warning", lackText(missing.count), " ", button(gettext("Review"), { small: true, onclick: review })) : "";
  input.closest(".card").querySelector("[data-missing]").replaceChildren(warning);
}
