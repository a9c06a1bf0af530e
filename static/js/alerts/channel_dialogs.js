// The dialogs that create, edit and test a channel.

import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element, icon, spinner, useStylesheet } from "../ui/dom.js";
import { field, showError, showProblems } from "../ui/forms.js";
import { settingFields, testRecipientsField } from "./channel_fields.js";
import { STYLESHEET, testOutcome } from "./deliveries.js";

const LANGUAGES = [
  { value: "en", label: "English" },
  { value: "zh-hans", label: "简体中文" },
];

async function loadKinds() {
  const [kinds] = await Promise.all([api.get("channels/kinds/"), useStylesheet(STYLESHEET)]);
  return kinds;
}

export async function createChannel() {
  const kind = await chooseKind(await loadKinds());
  return kind && channelDialog(kind, null);
}

export async function editChannel(channel) {
  const kinds = await loadKinds();
  return channelDialog(kinds.find(({ kind }) => kind === channel.kind), channel);
}

export async function testChannel(channel) {
  await useStylesheet(STYLESHEET);
  const recipients = testRecipientsField(channel.recipients);
  const outcome = element("div");
  const about = interpolate(gettext("A real message goes out through channel %(name)s."), { name: channel.name }, true);
  return openDialog({
    title: gettext("Send a test"),
    body: [element("p", {}, about), recipients, outcome],
    submitLabel: gettext("Send"),
    async submit() {
      await sendTest(outcome, `channels/${channel.id}/test/`, { recipients: recipients?.read() });
      return false;
    },
  });
}

function chooseKind(kinds) {
  let choose;
  const choice = (kind) =>
    element(
      "button",
      { type: "button", class: "btn", "data-kind": kind.kind, onclick: () => choose(kind) },
      icon(kind.icon),
      element("span", {}, kind.label, element("small", {}, kind.summary)),
    );
  const body = element("div", { class: "channel-kinds" }, kinds.map(choice));
  return openDialog({ title: gettext("New channel"), size: "lg", body, opened: (_, close) => (choose = close) });
}

async function sendTest(outcome, path, request) {
  outcome.replaceChildren(spinner(gettext("Sending…")));
  try {
    outcome.replaceChildren(testOutcome(await api.post(path, request)));
    outcome.scrollIntoView({ block: "nearest" });
  } catch (error) {
    outcome.replaceChildren();
    throw error;
  }
}

function channelDialog(kind, channel) {
  const name = field({ label: gettext("Name"), name: "name", value: channel?.name, required: true, maxlength: 100, hint: gettext("Alert rules refer to the channel by this name.") });
  const language = field({
    label: gettext("Language"),
    name: "language",
    type: "select",
    options: LANGUAGES,
    value: channel?.language ?? document.documentElement.lang.toLowerCase(),
    hint: gettext("Alerts are written in it, unless a rule has a text of its own."),
  });
  const settings = settingFields(kind, channel);
  const recipients = testRecipientsField(channel?.recipients ?? kind.recipients);
  const outcome = element("div");
  const testing = element("div", { class: "channel-test" }, recipients, outcome);
  // A verdict is about the values that were tested.
  const body = element("div", { class: "channel-form", oninput: () => outcome.replaceChildren() }, name, language, settings.fields, testing);
  const shared = () => ({ language: language.control.value, settings: settings.read() });
  const whole = () => ({ ...shared(), kind: kind.kind, name: name.control.value });

  async function test() {
    const form = body.closest("form");
    showProblems(form, []);
    if (!form.reportValidity()) return;
    const [path, request] = channel ? [`channels/${channel.id}/test/`, shared()] : ["channels/test/", whole()];
    await sendTest(outcome, path, { ...request, recipients: recipients?.read() }).catch((error) => showError(form, error));
  }

  return openDialog({
    title: [channel ? gettext("Edit channel") : gettext("New channel"), kind.label].join(" · "),
    size: "lg",
    body,
    extras: button(gettext("Send a test"), { icon: "send", onclick: test }),
    submit: () => (channel ? api.patch(`channels/${channel.id}/`, { ...shared(), name: name.control.value }) : api.post("channels/", whole())),
  });
}
