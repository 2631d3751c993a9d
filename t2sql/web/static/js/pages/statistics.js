import { get } from "../api.js";
import { badge, h, latestInto, nothing, prose, tiles } from "../dom.js";
import { filterBar, filters } from "../filters.js";
import { count, dollars, duration, percent } from "../format.js";
import { t } from "../labels.js";
import { table } from "../table.js";
import { traceLink } from "./history.js";

const FIGURES = {
  Questions: (figures) => count(figures.questions),
  Answered: (figures) => percent(figures.share_answered),
  "Mean confidence": (figures) => percent(figures.mean_confidence),
  "Mean time": (figures) => duration(figures.mean_seconds),
  "P95 time": (figures) => duration(figures.p95_seconds),
  Tokens: (figures) => count(figures.tokens),
  Cost: (figures) =>
    dollars(figures.cost_usd) + (figures.unpriced ? ` + ${t("{0} unpriced", count(figures.unpriced))}` : ""),
};

export async function statisticsPage() {
  const results = h("div.stack");
  const show = latestInto(results);
  const load = () => show(async () => report(await get("statistics", filters)));
  const [bar] = await Promise.all([filterBar(load), load()]);
  return h("div.stack.page", h("h1", t("Statistics")), bar, results);
}

function report({ total, domains, gaps }) {
  if (total.questions === 0) return nothing("No questions to count.");
  const figures = Object.entries(FIGURES);
  return [
    tiles(Object.fromEntries(figures.map(([name, text]) => [name, text(total)]))),
    h("h2", t("By domain")),
    table(
      ["Domain", ...figures.map(([name]) => ({ name: t(name), numeric: true }))],
      domains.map(([domain, own]) => [domain, ...figures.map(([, text]) => text(own))]),
    ),
    gaps.length > 0 && [
      h("h2", t("Unanswered, and what would mend it")),
      table(["Missing term", { name: t("Questions"), numeric: true }, "Latest", "Mend"], gaps.map(gapRow)),
    ],
  ];
}

function gapRow(gap) {
  return [
    gap.term ? h("strong", gap.term) : badge(t(gap.failure), "plain"),
    count(gap.questions),
    traceLink(gap.example_id, gap.example),
    prose(gap.mend.advice),
  ];
}
