import { saveButton } from "../answer.js";
import { get, request } from "../api.js";
import { action, badge, download, facts, h, latestInto, link, nothing, outcomeBadge } from "../dom.js";
import { filterBar, filters } from "../filters.js";
import { count, duration, moment } from "../format.js";
import { t } from "../labels.js";
import { sqlBlock } from "../sql.js";
import { table } from "../table.js";

const COLUMNS = [
  "When",
  "Question",
  "Outcome",
  "Domain",
  "User",
  "Interface",
  ...["Rows", "Time"].map((name) => ({ name: t(name), numeric: true })),
];

export async function historyPage({ id }) {
  if (id) return tracePage(await get(`history/${Number(id)}`));
  const [results, outcome] = [h("div.stack"), h("div")];
  const show = latestInto(results);

  // `starts` holds the id that each page so far began before.
  function load(starts = []) {
    return show(async () => {
      const { entries, more } = await get("history", {
        ...filters,
        ...(starts.length && { before: starts.at(-1) }),
      });
      if (entries.length === 0) return nothing("No questions to show.");
      const turn = (label, to) =>
        h("button", { onclick: () => load(to).then(() => results.querySelector("a")?.focus()) }, t(label));
      const pages = [
        starts.length > 0 && turn("Newer", starts.slice(0, -1)),
        more && turn("Older", [...starts, entries.at(-1).id]),
      ];
      return [table(COLUMNS, entries.map(row)), h("div.row", pages)];
    });
  }

  const exporter = action("button.end", "Export CSV", outcome, async () => {
    const response = await request(`history.csv?${new URLSearchParams(filters)}`);
    download("t2sql-history.csv", await response.blob());
  });
  const [bar] = await Promise.all([filterBar(load), load()]);
  return h("div.stack.page", h("div.row", h("h1", t("History")), exporter), outcome, bar, results);
}

export const traceLink = (id, question) =>
  h("a.question", { href: link("history", { id }) }, question.trim().slice(0, 300) || t("(no text)"));

function row(entry) {
  return [
    h("td.muted.nowrap", moment(entry.at)),
    traceLink(entry.id, entry.question),
    outcomeBadge(entry.status),
    entry.domains.join(", "),
    entry.user,
    entry.interface,
    count(entry.row_count),
    duration(entry.seconds),
  ];
}

function tracePage(entry) {
  const outcome = h("div");
  const { Question: question, ...steps } = Object.fromEntries(entry.trace);
  for (const label of ["SQL", "Fix"]) steps[label] &&= sqlBlock(steps[label]);
  steps.Outcome = badge(t(steps.Outcome), entry.status);
  const actions = [
    entry.status !== "error" && saveButton(entry, outcome),
    h("a.end", { href: link("ask", { question }) }, t("Ask it again")),
  ];
  const asked = entry.route && question !== entry.checked_sql;
  return h(
    "div.stack.page",
    h("a", { href: "#history" }, "← ", t("History")),
    h(
      "article.card.stack.trace",
      h("h2", question),
      facts(steps),
      asked && h("div.row.actions", actions),
      outcome,
    ),
  );
}
