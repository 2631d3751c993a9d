// The card of one answered or stopped question. All its buttons act on that question.

import { badges, findingAdvice, findingNotice, succeeded, workings } from "./answer.js";
import { get, post } from "./api.js";
import { chartOf } from "./chart.js";
import { named } from "./codes.js";
import { action, button, download, fill, fold, h, list, prose } from "./dom.js";
import { count } from "./format.js";
import { defineButton, definedNotice } from "./glossary.js";
import { t } from "./labels.js";
import { link } from "./place.js";
import { saveButton } from "./save.js";
import { resultTable } from "./table.js";

const HELP = { en: "What can I ask?", ko: "무엇을 물어볼 수 있나요?" };
const WORD_FAILURES = ["not_understood", "unknown_name", "unknown_value", "off_topic"];
const MAX_MISSING = 3;

/** `turn.ask(question, follows)` adds a card. `turn.retry(note)` asks this card's question again, in place. */
export function answerCard(answer, turn) {
  const whole = answer.whole_question && h("p.reading", t("In full: {0}", answer.whole_question));
  if (answer.lacks_result) return [whole, forgotten(answer, turn)];
  return [whole, succeeded(answer) ? result(answer, turn) : stop(answer, turn)];
}

export const chip = (question, onclick) => h("button.chip", { type: "button", onclick }, question);

const reading = (answer) => answer.reading && h("p.reading", `${t("Read as")}: `, prose(answer.reading));

const traceLink = (answer) => h("a", { href: link("history", { id: answer.id }) }, t("Trace"));

function forgotten(answer, turn) {
  return [
    reading(answer),
    h("p.muted", t("The result is no longer at hand, because results are never stored.")),
    h(
      "div.row",
      button("button", "Ask it again", () => turn.retry()),
      h("span.small.end", traceLink(answer)),
    ),
  ];
}

function result(answer, turn) {
  const figures = answer.table.columns.length <= 3 ? "div.figures.narrow" : "div.figures";
  return [
    h("p.headline", prose(answer.summary)),
    reading(answer),
    badges(answer),
    answer.assurance && !answer.proved && h("p.notice", { "data-tone": "warning" }, prose(answer.assurance)),
    answer.findings.map((finding) => findingNotice(finding)),
    answer.status === "answered" && h(figures, answer.chart && chartOf(answer.chart), resultTable(answer)),
    h("div.muted.small", list(answer.notes.map(prose))),
    choices(answer, turn),
    fold(t("SQL and proof"), list(answer.findings.flatMap(findingAdvice)), workings(answer)),
    actions(answer, turn),
  ];
}

function stop(answer, turn) {
  const { status, summary, findings } = answer;
  const title = status === "clarify" ? t("Which do you mean?") : answer.failure && named("outcome", status);
  const details = [...findings.flatMap(findingAdvice), ...answer.notes.map(prose)];
  return [
    h(
      "p.notice",
      { "data-tone": title ? status : "accent" },
      title && h("strong", title, "\n"),
      prose(summary),
    ),
    findings.filter(({ message }) => message !== summary).map((finding) => findingNotice(finding)),
    reading(answer),
    badges(answer),
    choices(answer, turn),
    title && nextSteps(answer, turn),
    (answer.sql || details.length > 0) && fold(t("For the data team"), list(details), workings(answer)),
  ];
}

/** A choice that settles a word can be kept, so that nobody is asked again. */
function choices(answer, turn) {
  const outcome = h("div");
  const choice = (question, at) => {
    const meaning = answer.meanings[at];
    const keep = async () => {
      const defined = await post(`history/${answer.id}/keep`, { number: at + 1 });
      turn.retry(definedNotice(defined));
    };
    const always = meaning && action("button.quiet", "Always mean this", outcome, keep);
    return h(
      "span.choice",
      chip(question, () => turn.ask(question, answer.choices_follow)),
      always,
    );
  };
  return answer.choices.length > 0 && [h("div.row.choices", answer.choices.map(choice)), outcome];
}

function nextSteps(answer, turn) {
  const form = h("div");
  const words = WORD_FAILURES.includes(answer.failure) ? answer.missing.slice(0, MAX_MISSING) : [];
  const kind = answer.failure === "unknown_value" ? "value" : undefined;
  const forWord = (term) => [
    defineButton(t("Say what “{0}” means", term), { term, kind }, form, (defined) =>
      turn.retry(definedNotice(defined)),
    ),
    h("a", { href: link("catalog", { search: term }) }, t("Look for “{0}” in the catalog", term)),
  ];
  const help = HELP[answer.language];
  const steps = [
    answer.status === "error" && button("button", "Retry", () => turn.retry()),
    words.map(forWord),
    answer.status !== "error" && answer.choices.length === 0 && chip(help, () => turn.ask(help, null)),
  ];
  return [h("div.row.next", steps), form];
}

function actions(answer, turn) {
  const outcome = h("div");
  const followUps = h("div.row.follow-ups");
  const offer = (text) => chip(text, () => turn.ask(text, answer.id));
  get(`history/${answer.id}/follow-ups`).then(
    (found) => fill(followUps, found.length > 0 && [h("span.muted.small", t("Follow up")), found.map(offer)]),
    () => {}, // They are only suggestions.
  );
  const csv = button("button", "CSV for Excel", () => download(`t2sql-${answer.id}.csv`, answer.csv));
  const rows = answer.table.rows.length;
  const size = rows === 1 ? t("1 row") : t("{0} rows", count(rows));
  const save = !answer.truncated && !answer.explanation && saveButton(answer, outcome);
  // Follow-ups arrive later, so they go last, where they move nothing.
  return [
    h("div.row.actions", csv, save, h("span.muted.small.end", size, " · ", traceLink(answer))),
    outcome,
    followUps,
  ];
}
