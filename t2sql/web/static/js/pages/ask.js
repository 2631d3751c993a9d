import { findings, readingBadges, saveButton, succeeded, workings } from "../answer.js";
import { get, stream } from "../api.js";
import { chartOf, dropCharts } from "../chart.js";
import { completionFor } from "../completion.js";
import { badge, download, fill, fold, h, latestInto, link, list, problem, prose } from "../dom.js";
import { count } from "../format.js";
import { language, t } from "../labels.js";
import { resultTable } from "../table.js";

const STAGES = {
  catalog: "Reading the project",
  plan: "Reading the question",
  search: "Finding the models",
  compile: "Writing SQL",
  check: "Checking",
  run: "Running it",
  summary: "Summing up",
};
const STOPS = { clarify: "Which do you mean?", refused: "Not answered", blocked: "Blocked", error: "Failed" };
const LANGUAGES = { en: "English", ko: "한국어" };

// The conversation lasts while other pages are visited.
const thread = h("div.stack.thread");
const welcome = h(
  "div.stack.welcome",
  h("h1", t("What would you like to know?")),
  h("p.muted", t("Ask in English or Korean. Every query is proved free of double counting before it runs.")),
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
const restart = h("button.quiet", { type: "button", onclick: startOver }, t("New conversation"));
const composer = h(
  "form.composer",
  { onsubmit: submit },
  input,
  restart,
  h("button.primary", t("Ask")),
  completion.box,
);
const page = h("div.stack.ask", welcome, thread, h("div.dock", composer), samples, announcer);

let samplesLanguage = language;
let conversation = { follows: null, done: Promise.resolve() };

/** A link may fill in a question, but only a person sends it. */
export function askPage({ question }) {
  if (question) input.value = question;
  arrange();
  loadSamples(samplesLanguage);
  return page;
}

function arrange() {
  const begun = thread.childElementCount > 0;
  welcome.hidden = samples.hidden = begun;
  restart.hidden = !begun;
  input.placeholder = begun ? t("Follow up, or ask something else") : t("Type a question");
}

function loadSamples(wanted) {
  samplesLanguage = wanted;
  const choose = (code) =>
    loadSamples(code).then(() => samples.querySelector("[aria-pressed=true]")?.focus());
  const toggle = ([code, name]) =>
    h("button.quiet", { "aria-pressed": String(code === wanted), onclick: () => choose(code) }, name);
  return showSamples(async () => [
    h("div.row", (await get("samples", { language: wanted })).map(chip)),
    h("div.row", Object.entries(LANGUAGES).map(toggle)),
  ]);
}

function chip(question) {
  return h("button.chip", { type: "button", onclick: () => ask(question) }, question);
}

function startOver() {
  dropCharts(thread);
  fill(thread);
  conversation = { follows: null, done: Promise.resolve() };
  arrange();
  input.focus();
}

function submit(event) {
  event.preventDefault();
  if (input.value.trim()) ask(input.value.trim());
  input.value = "";
  completion.close();
}

function ask(question) {
  const stages = h("ol.stages");
  const turn = h("article.card.stack.turn", { "aria-busy": "true" }, h("h2", question), stages);
  thread.append(turn);
  arrange();
  input.focus({ preventScroll: true });
  turn.scrollIntoView();
  // A question typed ahead waits for the answer that it may follow up on.
  const current = conversation;
  current.done = current.done.then(async () => {
    try {
      for await (const { stage, answer } of stream("ask", { question, follows: current.follows })) {
        if (stage) stages.append(h("li", stageName(stage)));
        else showAnswer(turn, answer, current);
      }
    } catch (error) {
      current.follows = null; // It may be the cause: the role or the log can change under a conversation.
      fill(turn, h("h2", question), problem(error));
    }
    turn.ariaBusy = null;
    turn.scrollIntoView();
  });
}

function stageName(stage) {
  return stage in STAGES ? t(STAGES[stage]) : stage[0].toUpperCase() + stage.slice(1);
}

function showAnswer(turn, answer, current) {
  if (!turn.parentNode) return;
  for (const earlier of thread.querySelectorAll(".follow-ups")) earlier.hidden ||= succeeded(answer);
  if (answer.can_be_followed) current.follows = answer.id;
  fill(announcer, answer.summary);
  fill(
    turn,
    h("h2", answer.question),
    answer.reading && h("p.reading", `${t("Read as")}: ${answer.reading}`),
    h("div.row", readingBadges(answer), answer.proved && badge(t("✓ Proved"), "answered")),
    answer.assurance && !answer.proved && h("p.notice", { "data-tone": "warning" }, answer.assurance),
    succeeded(answer) ? result(answer) : stopped(answer),
    findings(answer),
    answer.choices.length > 0 && h("div.row.choices", answer.choices.map(chip)),
    h("div.muted.small", list(answer.notes.map(prose))),
    answer.sql && fold("SQL and proof", workings(answer)),
    succeeded(answer) && actions(answer),
  );
}

function result(answer) {
  const figures = answer.table.columns.length <= 3 ? "div.figures.narrow" : "div.figures";
  const rows =
    answer.status === "answered" && h(figures, answer.chart && chartOf(answer.chart), resultTable(answer));
  return [h("p.headline", answer.summary), rows];
}

function stopped({ status, summary, findings: found }) {
  const toldBelow = found.some((finding) => finding.message === summary);
  const title = status in STOPS && h("strong", t(STOPS[status]), "\n");
  return h(
    "p.notice",
    { "data-tone": title ? status : "accent" },
    title,
    toldBelow ? t("The query was not run.") : prose(summary),
  );
}

function actions(answer) {
  const outcome = h("div");
  const followUps = h("div.row.follow-ups");
  latestInto(followUps)(async () => {
    const found = await get(`history/${answer.id}/follow-ups`);
    return found.length > 0 && [h("span.muted.small", t("Follow up")), found.map(chip)];
  });
  const csv = h(
    "button",
    { onclick: () => download(`t2sql-${answer.id}.csv`, answer.csv) },
    t("CSV for Excel"),
  );
  const trace = h("a", { href: link("history", { id: answer.id }) }, t("Trace"));
  const rows = answer.table.rows.length;
  const size = h("span.muted.small.end", rows === 1 ? t("1 row") : t("{0} rows", count(rows)), " · ", trace);
  // Follow-ups arrive later, so they go last, where they move nothing.
  return [h("div.row.actions", csv, saveButton(answer, outcome), size), outcome, followUps];
}
