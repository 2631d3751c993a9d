import { get } from "../api.js";
import { chip } from "../card.js";
import { completionFor } from "../completion.js";
import { Conversation } from "../conversation.js";
import { button, fill, h, latestInto, prose } from "../dom.js";
import { language, t } from "../labels.js";
import { link, pointTab, updatePlace } from "../place.js";

const LANGUAGES = { en: "English", ko: "한국어" };

const welcome = h(
  "div.stack.welcome",
  h("h1", t("What would you like to know?")),
  h("p.muted", t("Ask in English or Korean. Every query is checked for double counting before it runs.")),
);
const samples = h("div.stack.samples");
const showSamples = latestInto(samples);
const announcer = h("p.spoken", { role: "status" });
const input = h("input", {
  "aria-label": t("Question"),
  autocomplete: "off",
  maxlength: 2000,
  "data-focus": true,
  "data-search": true,
});
const completion = completionFor(input);
const restart = button(
  "button.quiet",
  "New conversation",
  () => (location.hash = link("ask", { new: Date.now() })),
);
const composer = h(
  "form.composer",
  { onsubmit: submit },
  input,
  restart,
  h("button.primary", t("Ask")),
  completion.box,
);
const dock = h("div.dock", composer);
const page = h("div.stack.ask");

let samplesLanguage = language;
// It lasts while other pages are visited, so a question goes on meanwhile.
let conversation = new Conversation(arrange);
let toAsk;

/** A link may fill in a question, but only a person sends it. */
export async function askPage({ turns = "", question, new: isNew }) {
  if (isNew || question || turns !== conversation.address) {
    const opened = new Conversation(arrange);
    await opened.restore(turns);
    conversation.end();
    conversation = opened;
  }
  if (question) input.value = question;
  if (!conversation.thread.parentNode) fill(page, welcome, conversation.thread, dock, samples, announcer);
  if (toAsk) conversation.ask(toAsk.question, toAsk.follows);
  toAsk = null;
  arrange();
  if (conversation.isEmpty) loadSamples(samplesLanguage);
  return page;
}

/** For a button on another page. `turns` are the ids that lead up to the question. */
export function askNow(question, turns = []) {
  toAsk = { question, follows: turns.at(-1) ?? null };
  location.hash = link("ask", { turns: turns.join(","), new: Date.now() });
}

function arrange(answer) {
  const begun = !conversation.isEmpty;
  welcome.hidden = samples.hidden = begun;
  restart.hidden = !begun;
  input.placeholder = begun ? t("Follow up, or ask something else") : t("Type a question");
  updatePlace("ask", { turns: conversation.address });
  pointTab("ask", { turns: conversation.address });
  if (answer) fill(announcer, prose(answer.summary));
  else input.focus({ preventScroll: true });
}

function loadSamples(wanted) {
  samplesLanguage = wanted;
  const choose = (code) =>
    loadSamples(code).then(() => samples.querySelector("[aria-pressed=true]")?.focus());
  const toggle = ([code, name]) =>
    h("button.quiet", { "aria-pressed": String(code === wanted), onclick: () => choose(code) }, name);
  const offer = (question) => chip(question, () => conversation.ask(question));
  return showSamples(async () => {
    const [questions, last] = await Promise.all([
      get("samples", { language: wanted }),
      get("last-conversation"),
    ]);
    const resume = last && link("ask", { turns: last.turns.join(",") });
    return [
      h("div.row", questions.map(offer)),
      h("div.row", Object.entries(LANGUAGES).map(toggle)),
      last && h("a.resume", { href: resume }, t("Go on from “{0}”", last.question.slice(0, 80))),
    ];
  });
}

function submit(event) {
  event.preventDefault();
  if (input.value.trim()) conversation.ask(input.value.trim());
  input.value = "";
  completion.close();
}
