import { succeeded } from "../answer.js";
import { get, stream } from "../api.js";
import { codeBadge, named } from "../codes.js";
import { badge, button, facts, fill, h, nothing, problem, prose, tiles } from "../dom.js";
import { count, moment } from "../format.js";
import { t } from "../labels.js";
import { Job } from "../running.js";
import { sqlBlock } from "../sql.js";
import { resultTable } from "../table.js";

// The server sends the cases with their grades, and has none for a case that has changed since.
let cases = [];
const job = new Job();
const totals = h("div", { role: "status" });
const rows = h("div.card.stack.cases");

export async function checksPage() {
  const listed = await get("checks");
  if (!job.isRunning) show(listed.cases);
  const runAll = listed.cases.length > 0 && button("button.primary.end", "Run all", () => run([]));
  return h(
    "div.stack.page",
    h("div.row", h("h1", t("Checks")), runAll),
    h(
      "p.muted",
      t("Each canned question is asked afresh, and its rows are compared with its expected SQL's."),
    ),
    listed.withheld > 0 &&
      h("p.muted", t("Left out, as their SQL reads what this role may not: {0}.", count(listed.withheld))),
    job.element,
    totals,
    rows,
    listed.cases.length === 0 && nothing("Ask a question, then choose “Save as a canned question”."),
  );
}

// Whoever comes back from another window may have edited the questions there.
addEventListener("focus", async () => {
  if (!rows.isConnected || job.isRunning) return;
  try {
    const listed = await get("checks");
    if (!job.isRunning && outline(listed.cases) !== outline(cases)) show(listed.cases);
  } catch (error) {
    show([]);
    fill(rows, problem(error));
  }
});

const outline = (listed) =>
  JSON.stringify(listed.map(({ id, question, result }) => [id, question, result?.graded_at]));

function show(listed) {
  const open = cases.filter(({ element }) => element.open).map(({ id }) => id);
  cases = listed.map((each) => ({ ...each, element: h("details.case", { open: open.includes(each.id) }) }));
  cases.forEach(draw);
  fill(
    rows,
    cases.map(({ element }) => element),
  );
  drawTotals();
}

function run(ids) {
  return job.run(async (signal) => {
    const withoutGrades = (listed, isRun) =>
      listed.map((each, at) => (isRun(at) ? { ...each, result: null } : each));
    let [done, total] = [0, 0];
    show(withoutGrades(cases, (at) => ids.length === 0 || ids.includes(cases[at].id)));
    for await (const { cases: listed, running, at, result } of stream("checks", { ids }, signal)) {
      if (listed) {
        total = running.length;
        show(withoutGrades(listed, (place) => running.includes(place)));
      } else {
        done += 1;
        draw(Object.assign(cases[at], { result }));
        drawTotals();
      }
      job.report(done, total);
    }
    cases.find(({ id }) => ids.includes(id))?.element.firstChild.focus();
  });
}

function drawTotals() {
  const share = (grade) => count(cases.filter(({ result }) => result?.grade === grade).length);
  const figures = {
    Correct: share("correct"),
    Partial: share("partial"),
    Incorrect: share("incorrect"),
    "Not run": share(),
  };
  fill(totals, cases.length > 0 && tiles(figures));
}

function draw({ id, question, result, element }) {
  const runOne = button("button", "Run this one", () => run([id]));
  fill(
    element,
    h(
      "summary",
      result ? codeBadge("grade", result.grade) : badge(t("Not run"), "plain"),
      h("span", question || t("SQL that must be blocked")),
      h("code.muted", id),
    ),
    h("div.stack", result && comparison(result), h("div.row", runOne)),
  );
}

function comparison(result) {
  const expected = result.expect
    ? named("outcome", result.expect)
    : t("There is no expected result to show.");
  return [
    facts({
      Difference: result.difference && prose(result.difference),
      "Went wrong at": result.stage && named("fault", result.stage),
      Mend: result.mend && prose(result.mend),
      Graded: moment(result.graded_at),
    }),
    h(
      "div.sides",
      side(t("Expected"), result.expected, expected),
      side(t("Generated"), result.answer, t("It was not asked.")),
    ),
  ];
}

function side(title, answer, otherwise) {
  const said = (tone, text) => h("p.notice", { "data-tone": tone }, prose(text));
  if (!answer) return h("section", h("h3", title), h("div", said("plain", otherwise)));
  const outcomeOf = succeeded(answer) ? resultTable(answer) : said(answer.status, answer.summary);
  return h(
    "section",
    h("h3", title),
    h("div.stack", outcomeOf),
    h("div", answer.sql && sqlBlock(answer.sql)),
  );
}
