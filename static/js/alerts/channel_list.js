// The channels of a space.

import { api } from "../ui/api.js";
import { whileBusy } from "../ui/dom.js";
import { refreshList } from "../ui/lists.js";
import { createChannel, editChannel, testChannel } from "./channel_dialogs.js";

const ACTIONS = { edit: editChannel, test: testChannel };

document.addEventListener("click", async ({ target }) => {
  const control = target.closest("#new-channel, #first-channel, #list [data-action]");
  if (!control) return;
  const row = control.closest("tr");
  if (row) await whileBusy(control, async () => ACTIONS[control.dataset.action](await api.get(`channels/${row.dataset.id}/`)));
  else await createChannel();
  await refreshList();
});
