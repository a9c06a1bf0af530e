// The part of a rule's form that says whom it tells. What can be given depends on the channel.

import { element } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { username } from "../ui/page.js";
import { picker } from "../ui/pickers.js";

export function recipientFields(spaceMembers, rule, firstChannel) {
  const root = element("div");
  let members;
  let addresses;

  function membersField(chosen) {
    const made = field({ label: gettext("Members"), name: "members", type: "select", multiple: true });
    const options = spaceMembers.map((one) => ({ value: one.username, label: one.username, detail: one.email || gettext("no e-mail address") }));
    members = picker(made.control, { options, value: chosen, placeholder: gettext("Choose members") });
    return made;
  }

  function addressesField({ label, hint }, typed) {
    const made = field({ label, hint, name: "addresses", type: "select", multiple: true });
    addresses = picker(made.control, { create: true, value: typed, placeholder: gettext("Type one and press Enter") });
    return made;
  }

  function draw({ recipients }, given) {
    members?.destroy();
    addresses?.destroy();
    members = addresses = null;
    root.replaceChildren();
    if (recipients.need === "none") return;
    if (recipients.by_email) root.append(membersField(given.members));
    root.append(addressesField(recipients, given.addresses));
  }

  const read = () => ({ members: [...(members?.value ?? [])], addresses: [...(addresses?.value ?? [])] });
  const reachable = spaceMembers.some((one) => one.username === username && one.email);
  draw(firstChannel, rule.id ? rule : { members: reachable && firstChannel.recipients.need === "required" ? [username] : [] });
  return { root, read, follow: (channel) => draw(channel, read()) };
}
