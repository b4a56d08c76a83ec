// Writing to one actor, or to every session.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { areaOf } from "../parts/areas.js";
import { field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { areaInput, input, textArea } from "../parts/fields.js";
import { toast, undo } from "../parts/notices.js";

export function sendMail(to = "") {
  const who = input({ required: true, value: to, placeholder: "NODE, or ACTOR@NODE" });
  const text = textArea("", { autofocus: Boolean(to) });
  dialog({
    title: "Send mail",
    body: [
      field("To", who),
      field("Message", text),
      h("p.faint", "Only the recipient's node can read it."),
    ],
    verb: "Send",
    async act() {
      const sent = await call("send", { who: who.value, text: text.value });
      toast("good", `Sealed for ${sent.to}`);
    },
  });
}

export function announce() {
  const [text, area] = [textArea("", { rows: 3 }), areaInput("general", { required: true })];
  dialog({
    title: "Announce",
    body: [
      field("Announcement", text),
      field("Project or area", area),
      h("p.faint", "Sessions are told of it for the next 4 hours."),
    ],
    verb: "Announce",
    async act() {
      const said = await call("announce", { text: text.value, area: areaOf(area.value.trim()) });
      const release = async () => void (await call("release", { id: said.announcement }));
      toast("good", "Announced", undo(release));
    },
  });
}
