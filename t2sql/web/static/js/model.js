// One model's card in the catalog.

import { findingAdvice, findingNotice } from "./answer.js";
import { get, post } from "./api.js";
import { codeBadge } from "./codes.js";
import { action, badge, commas, facts, h, latestInto, list, prose, section, words } from "./dom.js";
import { count } from "./format.js";
import { t } from "./labels.js";
import { link } from "./place.js";
import { resultTable, table } from "./table.js";

export const modelLink = (name) => h("a", { href: link("catalog", { model: name }) }, name);

const askLink = (question, text) => h("a", { href: link("ask", { question }) }, text || question);

export const metricLink = ({ name, label }) => askLink(name.replaceAll("_", " "), label);

export function modelCard(model) {
  const rows = h("div.stack");
  const preview = action("button.end", "Preview rows", rows, async () => {
    const answer = await post("catalog/preview", { name: model.name });
    if (answer.status === "answered") return resultTable(answer);
    return h("p.notice", { "data-tone": answer.status }, prose(answer.summary));
  });
  const grain = h("div.stack.grain", h("p.muted", t("Checking")));
  latestInto(grain)(async () => grainOf(await get("catalog/grain", { name: model.name })));
  return h(
    "article.card.stack",
    h("div.row", h("h2", model.name), badge(model.materialized, "plain"), preview),
    model.description && h("p", prose(model.description)),
    rows,
    facts({
      ...(model.entity && entityFacts(model.name, model.entity)),
      "Its own date": ownDates(model.dates),
      "Also called": words(model.synonyms),
      Metrics: commas(model.metrics.map(metricLink)),
    }),
    section("What one row is", grain),
    section("Joins", model.joins.length > 0 && table(["Model", "On", "Matches"], model.joins.map(joinRow))),
    section(
      "Columns ({0})",
      table(["Name", "Type", "Description"], model.columns.map(columnRow)),
      count(model.columns.length),
    ),
  );
}

function entityFacts(model, { name, home, key, key_basis: basis }) {
  if (home !== model) return { "Questions go to": [modelLink(home), ` (${name})`] };
  return { "Home of": name, Key: key && [h("code", key), basis === "name" && byName()] };
}

const byName = () => h("span.muted", " ", t("(by name)"));

function ownDates(dates) {
  const several = dates.length > 1 && h("span.muted", " ", t("(a question must say which)"));
  return dates.length > 0 && [commas(dates.map((date) => h("code", date))), several];
}

/** Its declared keys; or else what its SQL gives. */
function grainOf({ keys, grain, findings }) {
  const derived = (grain?.keys ?? [])
    .slice(0, 1)
    .map((columns) => ({ columns, status: "proved", assumes: [] }));
  const known = keys.length > 0 ? keys : derived;
  const unknown = t("Nothing says what one row is. Add a unique test, so that joins to it can be proved.");
  const withoutKey =
    grain?.rows_of.length > 0 ? [h("p", grain.text), assumptions(grain.assumes)] : h("p", unknown);
  return [
    known.length > 0 ? known.map(keyLine) : withoutKey,
    findings.map((finding) => findingNotice(finding, list(findingAdvice(finding)))),
  ];
}

function keyLine({ columns, where, status, assumes }) {
  const each = where
    ? t("One row for each `{0}` where `{1}`", columns.join(", "), where)
    : t("One row for each `{0}`", columns.join(", "));
  const text = columns.length > 0 ? each : t("A single row");
  return h("div", h("p", prose(text), " ", codeBadge("key", status)), assumptions(assumes));
}

const assumptions = (assumes) =>
  assumes.length > 0 && h("div.muted.small", t("It holds if:"), list(assumes.map(({ text }) => prose(text))));

function joinRow(join) {
  const toOne = join.inferred ? badge(t("probably one"), "plain") : badge(t("at most one: safe"), "answered");
  return [
    modelLink(join.model),
    [h("code", join.on), join.inferred && byName()],
    join.to_one ? toOne : badge(t("many: repeats rows"), "warning"),
  ];
}

function columnRow({ name, type, unit, description, synonyms, values, is_found: isFound }) {
  const inUnit = unit && (unit.is_certain ? t("in {0}", unit.name) : t("perhaps in {0}", unit.name));
  return [
    h(isFound ? "mark" : "span", h("code", name)),
    [h("code.muted", type), inUnit && h("div.small", inUnit)],
    [
      prose(description),
      " ",
      words(synonyms),
      values.length > 0 && h("div.muted.small", t("Values: {0}", values.join(", "))),
    ],
  ];
}
