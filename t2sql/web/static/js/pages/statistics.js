import { get } from "../api.js";
import { badge, h, latestInto, link, nothing, prose, tiles } from "../dom.js";
import { filterBar, filters } from "../filters.js";
import { count, dollars, duration, percent } from "../format.js";
import { table } from "../table.js";

const FIGURES = {
  Questions: (figures) => count(figures.questions),
  Answered: (figures) => percent(figures.share_answered),
  "Mean confidence": (figures) => percent(figures.mean_confidence),
  "Mean time": (figures) => duration(figures.mean_seconds),
  "P95 time": (figures) => duration(figures.p95_seconds),
  Tokens: (figures) => count(figures.tokens),
  Cost: (figures) =>
    dollars(figures.cost_usd) + (figures.unpriced ? ` + ${count(figures.unpriced)} unpriced` : ""),
};

export async function statisticsPage() {
  const results = h("div.stack");
  const show = latestInto(results);
  const load = () => show(async () => report(await get("statistics", filters)));
  const [bar] = await Promise.all([filterBar(load), load()]);
  return h("div.stack.page", h("h1", "Statistics"), bar, results);
}

function report({ total, domains, gaps }) {
  if (total.questions === 0) return nothing("No questions to count.");
  const figures = Object.entries(FIGURES);
  return [
    tiles(Object.fromEntries(figures.map(([name, text]) => [name, text(total)]))),
    h("h2", "By domain"),
    table(
      ["Domain", ...figures.map(([name]) => ({ name, numeric: true }))],
      domains.map(([domain, own]) => [domain, ...figures.map(([, text]) => text(own))]),
    ),
    gaps.length > 0 && [
      h("h2", "Unanswered, and what would mend it"),
      table(["Missing term", { name: "Questions", numeric: true }, "Latest", "Mend"], gaps.map(gapRow)),
    ],
  ];
}

function gapRow(gap) {
  return [
    gap.term ? h("strong", gap.term) : badge(gap.failure, "plain"),
    count(gap.questions),
    h("a.question", { href: link("history", { id: gap.example_id }) }, gap.example.slice(0, 300)),
    prose(gap.mend.advice),
  ];
}
