// Saving an answer as a canned question.

import { post } from "./api.js";
import { field, fill, formButton, h, prose } from "./dom.js";
import { t } from "./labels.js";
import { link } from "./place.js";

/** Opens a form in `place`. A follow-up is offered as the whole question that it stands for. */
export function saveButton(answer, place) {
  const offered = answer.whole_question ?? (answer.is_follow_up ? "" : answer.question);
  const wording = h("input", { value: offered, required: true });
  const fields = () => field("The whole question, as someone would ask it afresh", wording);
  const button = formButton(t("Save as a canned question"), place, fields, async () => {
    const { id, paths } = await post(`history/${answer.id}/save`, { question: wording.value });
    const checks = h("a", { href: link("checks") }, t("See the checks"));
    const where = [prose(t("Saved as `{0}` in `{1}`.", id, paths.join(", "))), " "];
    fill(place, h("p.notice", { role: "status", "data-tone": "answered" }, where, checks));
    button.disabled = true;
    checks.focus();
  });
  return button;
}
