import { succeeded } from "../answer.js";
import { get, stream } from "../api.js";
import { action, facts, fill, h, nothing, outcomeBadge, prose, tiles } from "../dom.js";
import { count } from "../format.js";
import { t } from "../labels.js";
import { sqlBlock } from "../sql.js";
import { resultTable } from "../table.js";

// A run goes on, and its results stay, while other pages are visited.
const results = new Map();
const rows = new Map();
const totals = h("div", { role: "status" });
const outcome = h("div");
const runAll = action("button.primary.end", "Run all", outcome, () => run([]));

export async function checksPage() {
  const { cases, withheld } = await get("checks");
  rows.clear();
  for (const each of cases) rows.set(each.id, { ...each, element: h("details.case") });
  for (const id of rows.keys()) draw(id);
  drawTotals();
  runAll.hidden = cases.length === 0;
  return h(
    "div.stack.page",
    h("div.row", h("h1", t("Checks")), runAll),
    h(
      "p.muted",
      t("Each canned question is asked afresh, and its rows are compared with its expected SQL's."),
    ),
    withheld > 0 &&
      h("p.muted", t("Left out, as their SQL reads what this role may not: {0}.", count(withheld))),
    outcome,
    totals,
    cases.length > 0
      ? h(
          "div.card.stack.cases",
          [...rows.values()].map((row) => row.element),
        )
      : nothing("Ask a question, then choose “Save as a canned question”."),
  );
}

async function run(ids) {
  for (const id of ids.length > 0 ? ids : rows.keys()) {
    results.delete(id);
    draw(id);
  }
  drawTotals();
  for await (const { result } of stream("checks", { ids })) {
    results.set(result.id, result);
    draw(result.id);
    drawTotals();
  }
}

function drawTotals() {
  const grades = [...rows.keys()].map((id) => results.get(id)?.grade);
  const share = (grade) => count(grades.filter((given) => given === grade).length);
  const figures = {
    Correct: share("correct"),
    Partial: share("partial"),
    Incorrect: share("incorrect"),
    "Not run": share(),
  };
  fill(totals, rows.size > 0 && tiles(figures));
}

function draw(id) {
  if (!rows.has(id)) return;
  const { question, element } = rows.get(id);
  const result = results.get(id);
  const runOne = action("button", "Run this one", outcome, () =>
    run([id]).then(() => element.querySelector("summary").focus()),
  );
  fill(
    element,
    h(
      "summary",
      outcomeBadge(result?.grade ?? "not run"),
      h("span", question || t("SQL that the gate must stop")),
      h("code.muted", id),
    ),
    h("div.stack", result && comparison(result), h("div.row", runOne)),
  );
}

function comparison(result) {
  return [
    facts({ Difference: result.difference, Stage: result.stage, Mend: result.mend && prose(result.mend) }),
    h(
      "div.sides",
      side(t("Expected"), result.expected, t("Outcome: {0}", t(result.expect ?? "unknown"))),
      side(t("Generated"), result.answer, t("It was not asked.")),
    ),
  ];
}

function side(title, answer, otherwise) {
  const said = (tone, text) => h("p.notice", { "data-tone": tone }, text);
  if (!answer) return h("section", h("h3", title), h("div", said("plain", otherwise)));
  const outcomeOf = succeeded(answer) ? resultTable(answer) : said(answer.status, answer.summary);
  return h(
    "section",
    h("h3", title),
    h("div.stack", outcomeOf),
    h("div", answer.sql && sqlBlock(answer.sql)),
  );
}
