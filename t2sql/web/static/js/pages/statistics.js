import { get } from "../api.js";
import { named } from "../codes.js";
import { fold, h, latestInto, nothing, prose, tiles } from "../dom.js";
import { filterBar, filtersIn } from "../filters.js";
import { count, dollars, duration, percent } from "../format.js";
import { defineButton, definedNotice } from "../glossary.js";
import { t } from "../labels.js";
import { link } from "../place.js";
import { numeric, table } from "../table.js";
import { traceLink } from "./history.js";

const entriesLink = (filters, text) => h("a", { href: link("history", filters) }, text);

// Each is given the figures, and the filters that select their entries.
const FIGURES = {
  Questions: ({ questions }, filters) => entriesLink(filters, count(questions)),
  Answered: ({ answered, share_answered: share }, filters) => {
    const text = `${count(answered)} (${percent(share)})`;
    return answered ? entriesLink({ ...filters, outcome: filters.outcome || "succeeded" }, text) : text;
  },
  "Mean confidence": (figures) => percent(figures.mean_confidence),
  "Mean time": (figures) => duration(figures.mean_seconds),
  "95% within": (figures) => duration(figures.p95_seconds),
  Tokens: (figures) => count(figures.tokens),
  Cost: (figures) =>
    dollars(figures.cost_usd) + (figures.unpriced ? ` + ${t("{0} unpriced", count(figures.unpriced))}` : ""),
};

export async function statisticsPage(parameters) {
  const filters = filtersIn(parameters);
  const results = h("div.stack");
  const show = latestInto(results);
  const load = (page = 1, note = null) =>
    show(async () => {
      const found = await get("statistics", { ...filters, page });
      if (found.total.questions === 0) return nothing("No questions to count.");
      return [figures(found, filters), unanswered(found, filters, page, note, load)];
    });
  const page = Math.max(1, parseInt(parameters.page) || 1);
  const [bar] = await Promise.all([filterBar("statistics", filters, load), load(page)]);
  return h("div.stack.page", h("h1", t("Statistics")), bar, results);
}

function figures({ total, domains }, filters) {
  const each = Object.entries(FIGURES).filter(
    ([name]) => name !== "Mean confidence" || total.mean_confidence,
  );
  const row = ([domain, own]) => [
    named("domain", domain),
    ...each.map(([, of]) => of(own, { ...filters, domain })),
  ];
  return [
    tiles(Object.fromEntries(each.map(([name, of]) => [name, of(total, filters)]))),
    h("h2", t("By domain")),
    h("p.muted.small", t("A question counts in each domain that it used.")),
    table(["Domain", ...each.map(([name]) => numeric(name))], domains.map(row)),
  ];
}

function unanswered({ gaps, gaps_left: left }, filters, page, note, load) {
  const cells = (gap) => [
    gap.term ? h("strong", gap.term) : named("outcome", gap.failure),
    entriesLink(
      { ...filters, gap_term: gap.term, gap_failure: !gap.term && gap.failure },
      count(gap.questions),
    ),
    traceLink(gap.example_id, gap.example),
  ];
  const mend = (gap) => [...cells(gap), advice(gap, (defined) => load(page, definedNotice(defined)))];
  const columns = ["Stopped at", numeric("Questions"), "Latest"];
  const [open, mended] = [gaps.filter((gap) => gap.mend), gaps.filter((gap) => !gap.mend)];
  const turn = (label, to) => h("a", { href: link("statistics", { ...filters, page: to }) }, label);
  return [
    gaps.length > 0 && h("h2", { "data-scroll": page > 1 }, t("Unanswered, and what would mend it")),
    note,
    open.length > 0 && h("div.gaps", table([...columns, "Mend"], open.map(mend))),
    mended.length > 0 && fold(t("Mended since ({0})", mended.length), table(columns, mended.map(cells))),
    h(
      "div.row.pages",
      page > 1 && turn(t("Previous"), page - 1),
      left > 0 && turn(t("Next ({0} more)", count(left)), page + 1),
    ),
  ];
}

/** A missing word is mended here, with no command to type. */
function advice({ term, failure, reason, mend, lacks_term: lacksTerm }, onDefined) {
  if (mend.kind === "other") return prose(mend.advice);
  if (!lacksTerm) return [prose(reason), " ", h("span.muted", t("A verified question can settle it."))];
  const form = h("div");
  const kind = failure === "unknown_value" ? "value" : undefined;
  const likely =
    mend.entry &&
    Object.values({ ...mend.entry, term: null })
      .filter(Boolean)
      .join(".");
  return h(
    "div.stack",
    h(
      "div.row",
      defineButton(t("Say what it means"), mend.entry ?? { term, kind }, form, onDefined),
      likely && h("span.muted", prose(t("Perhaps `{0}`", likely))),
    ),
    form,
  );
}
