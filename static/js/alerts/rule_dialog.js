// Adding or changing one alert rule.

import { api } from "../ui/api.js";
import { openDialog } from "../ui/dialogs.js";
import { button, element } from "../ui/dom.js";
import { field, showError, showProblems } from "../ui/forms.js";
import { testOutcome } from "./deliveries.js";
import { conditionFields } from "./rule_condition.js";
import { messageFields } from "./rule_message.js";
import { recipientFields } from "./rule_recipients.js";

/** Resolves to the saved rule, or null if the user left. `rule` is left out for a new one. */
export async function ruleDialog(job, channels, rule = {}) {
  const path = `jobs/${job.id}/alerts/`;
  const members = await api.all("members/");
  const channel = field({
    label: gettext("Channel"),
    name: "channel",
    type: "select",
    value: rule.channel,
    options: channels.map(({ name, kind_label }) => ({ value: name, label: `${name} · ${kind_label}` })),
  });
  const chosenChannel = () => channels.find(({ name }) => name === channel.control.value);
  const condition = conditionFields(job, rule);
  const recipients = recipientFields(members, rule, chosenChannel());
  const message = messageFields(`${path}preview/`, rule, () => ({ ...condition.read(), channel: channel.control.value }));
  const read = () => ({ ...condition.read(), channel: channel.control.value, ...recipients.read(), ...message.read() });
  const outcome = element("div", { class: "rule-outcome" });

  channel.addEventListener("change", () => recipients.follow(chosenChannel()));
  for (const part of [channel, condition.root]) part.addEventListener("input", message.refresh);

  async function sendTest({ target }) {
    const form = target.closest("form");
    outcome.replaceChildren();
    showProblems(form, []);
    if (!form.reportValidity()) return;
    try {
      outcome.append(testOutcome(await api.post(`${path}test/`, read())));
      outcome.scrollIntoView({ block: "center" });
    } catch (error) {
      showError(form, error);
    }
  }

  return openDialog({
    title: rule.id ? gettext("Edit alert rule") : gettext("New alert rule"),
    size: "xl",
    body: element("div", { class: "rule-form" }, element("div", {}, condition.root, channel, recipients.root), element("div", {}, message.root, outcome)),
    extras: button(gettext("Send a test"), { icon: "send", onclick: sendTest }),
    submit: () => (rule.id ? api.patch(`${path}${rule.id}/`, read()) : api.post(path, read())),
  });
}
