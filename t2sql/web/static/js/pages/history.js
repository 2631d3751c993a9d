import { get, request } from "../api.js";
import { codeBadge, named } from "../codes.js";
import { action, button, download, facts, h, latestInto, nothing, prose } from "../dom.js";
import { filterBar, filtersIn } from "../filters.js";
import { count, duration, moment } from "../format.js";
import { t } from "../labels.js";
import { link } from "../place.js";
import { saveButton } from "../save.js";
import { sqlBlock } from "../sql.js";
import { numeric, table } from "../table.js";
import { askNow } from "./ask.js";

const COLUMNS = [
  "Question",
  "Outcome",
  "When",
  "Domain",
  "User",
  "Asked through",
  numeric("Rows"),
  numeric("Time"),
];

/** `before` has the id that each page so far began before. */
export async function historyPage({ id, before, ...parameters }) {
  if (id) return tracePage(await get(`history/${Number(id)}`));
  const filters = filtersIn(parameters);
  const [results, outcome] = [h("div.stack"), h("div")];
  const show = latestInto(results);
  const load = (starts = []) => show(() => listing(filters, starts));
  const exporter = action("button.end", "Export CSV", outcome, async () => {
    const response = await request(`history.csv?${new URLSearchParams(filters)}`);
    download("t2sql-history.csv", await response.blob());
  });
  const [bar] = await Promise.all([filterBar("history", filters, load), load(before?.split(","))]);
  return h("div.stack.page", h("div.row", h("h1", t("History")), exporter), outcome, bar, results);
}

async function listing(filters, starts) {
  const start = starts.length > 0 && { before: starts.at(-1) };
  const { entries, more, total } = await get("history", { ...filters, ...start });
  if (entries.length === 0) return nothing("No questions to show.");
  const turn = (label, to) => h("a", { href: link("history", { ...filters, before: to.join(",") }) }, label);
  return [
    h("p.muted.total", total === 1 ? t("1 question") : t("{0} questions", count(total))),
    table(COLUMNS, entries.map(row)),
    h(
      "div.row.pages",
      start && turn(t("Newer"), starts.slice(0, -1)),
      more && turn(t("Older"), [...starts, entries.at(-1).id]),
    ),
  ];
}

export const traceLink = (id, question) =>
  h("a.question", { href: link("history", { id }) }, question.trim().slice(0, 300) || t("(no text)"));

function row(entry) {
  return [
    [traceLink(entry.id, entry.question), entry.whole_question && h("div.muted.small", entry.whole_question)],
    codeBadge("outcome", entry.failure === "cancelled" ? entry.failure : entry.status),
    h("td.muted.nowrap", moment(entry.at)),
    entry.domains.join(", "),
    entry.user,
    named("interface", entry.interface),
    count(entry.row_count),
    duration(entry.seconds),
  ];
}

function tracePage(entry) {
  const outcome = h("div");
  const { Question: question = "", ...given } = Object.fromEntries(entry.trace);
  const shown = (label, text) => (["SQL", "Fix"].includes(label) ? sqlBlock(text) : prose(text));
  const steps = Object.fromEntries(Object.entries(given).map(([label, text]) => [label, shown(label, text)]));
  steps.Asked = [moment(entry.at), entry.user, named("interface", entry.interface)].join(" · ");
  steps.Outcome = [codeBadge("outcome", entry.status), " ", entry.failure && named("outcome", entry.failure)];
  steps.Route &&= given.Route.replace(entry.route, named("route", entry.route));
  const actions = [
    button("button", "Ask it again", () => askNow(entry.question, entry.turns.slice(0, -1))),
    entry.status !== "error" && saveButton(entry, outcome),
    h("a.end", { href: link("ask", { turns: entry.turns.join(",") }) }, t("Open the conversation")),
  ];
  const asked = entry.route && question !== entry.checked_sql;
  return h(
    "div.stack.page",
    h("a", { href: document.querySelector(".bar [data-page=history]").hash }, "← ", t("History")),
    h(
      "article.card.stack.trace",
      h("h2", question),
      facts(steps),
      asked && h("div.row.actions", actions),
      outcome,
    ),
  );
}
