import { get, post } from "../api.js";
import { action, badge, facts, fill, h, latestInto, link, list, nothing, prose, section } from "../dom.js";
import { count } from "../format.js";
import { t } from "../labels.js";
import { sqlBlock } from "../sql.js";
import { resultTable, table } from "../table.js";

const TABS = {
  models: { title: "Models", view: models },
  metrics: { title: "Metrics", view: metrics },
  terms: { title: "Terms", view: terms },
  verified: { title: "Verified questions", view: verified },
};

const search = h("input.end", {
  type: "search",
  "aria-label": t("Filter"),
  placeholder: t("Filter…"),
  "data-search": true,
});

const modelLink = (name) => h("a", { href: link("catalog", { model: name }) }, name);
const askLink = (question, text = question) => h("a", { href: link("ask", { question }) }, text);
const words = (items) =>
  items.length > 0 &&
  h(
    "span.words",
    items.map((item) => badge(item, "plain")),
  );
const commas = (nodes) => nodes.flatMap((node, at) => (at ? [", ", node] : [node]));
const textOf = (item) => Object.values(item).flat().join(" ").toLowerCase();

export async function catalogPage({ tab, model }) {
  const current = Object.hasOwn(TABS, tab) ? tab : "models";
  const items = await get(`catalog/${current}`);
  const body = h("div");
  const detail = h("div");
  if (current === "models" && items.length > 0) {
    model ??= items[0].name;
    await latestInto(detail)(async () => modelCard(await get("catalog/model", { name: model })));
  }

  search.oninput = () => {
    const found = items.filter((item) => textOf(item).includes(search.value.trim().toLowerCase()));
    fill(body, found.length > 0 ? TABS[current].view(found, model, detail) : nothing("Nothing to show."));
  };
  search.oninput();
  const tabs = Object.entries(TABS).map(([name, { title }]) =>
    h("a", { href: link("catalog", { tab: name }), "aria-current": name === current && "page" }, t(title)),
  );
  return h(
    "div.stack.page",
    h("h1", t("Catalog")),
    h("div.row", h("nav.tabs", { "aria-label": t("Catalog") }, tabs), search),
    body,
  );
}

/** The list is one stop for Tab, or the model's card would come after thousands of links. */
function models(found, chosen, detail) {
  const stop = found.some(({ name }) => name === chosen) ? chosen : found[0].name;
  const entry = ({ name }) =>
    h(
      "a",
      {
        href: link("catalog", { model: name }),
        title: name,
        tabindex: name === stop ? 0 : -1,
        "aria-current": name === chosen && "true",
        "data-focus": name === chosen,
      },
      name,
    );
  const domains = [...Map.groupBy(found, (model) => model.domain)];
  const index = domains.map(([domain, members]) => [h("h3", domain), members.map(entry)]);
  return h(
    "div.browser",
    h("nav.index", { "aria-label": t("Models"), onkeydown: moveByArrow }, index),
    detail,
  );
}

function moveByArrow(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const links = [...event.currentTarget.querySelectorAll("a")];
  const next = links[links.indexOf(event.target) + step];
  if (!next) return;
  event.preventDefault();
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

function modelCard(model) {
  const rows = h("div.stack");
  const preview = action("button.end", "Preview rows", rows, async () => {
    const answer = await post("catalog/preview", { name: model.name });
    if (answer.status === "answered") return resultTable(answer);
    return h("p.notice", { "data-tone": answer.status }, answer.summary);
  });
  const key = ({ columns, where, source }) => [
    prose(
      t(where ? "One row for each `{0}` where `{1}`" : "One row for each `{0}`", columns.join(", "), where),
    ),
    h("span.muted", ` (${source})`),
  ];
  return h(
    "article.card.stack",
    h("div.row", h("h2", model.name), badge(model.materialized, "plain"), preview),
    model.description && h("p", model.description),
    rows,
    facts({
      Grain: model.keys.map((each) => h("div", key(each))),
      "No grain":
        model.keys.length === 0 &&
        t("Nothing says what one row is. Add a unique test, so that joins to it can be proved."),
      "Also called": words(model.synonyms),
      Metrics: commas(model.metrics.map((name) => askLink(name))),
    }),
    section("Joins", model.joins.length > 0 && table(["Model", "On", "Matches"], model.joins.map(joinRow))),
    section(
      "Columns ({0})",
      table(["Name", "Type", "Description"], model.columns.map(columnRow)),
      count(model.columns.length),
    ),
  );
}

function joinRow(join) {
  return [
    modelLink(join.model),
    [h("code", join.on), join.inferred && h("span.muted", " ", t("(by name)"))],
    join.to_one ? badge(t("at most one: safe"), "answered") : badge(t("many: repeats rows"), "warning"),
  ];
}

function columnRow(column) {
  const values = column.values.length > 0 && h("div.muted.small", t("Values: {0}", column.values.join(", ")));
  return [
    h("td.nowrap", h("code", column.name)),
    h("code.muted", column.type),
    [column.description, " ", words(column.synonyms), values],
  ];
}

function metrics(found) {
  const row = (metric) => [
    h("td.nowrap", askLink(metric.name, metric.label || metric.name), h("div.muted.small", metric.type)),
    [h("div", metric.description), words(metric.synonyms)],
    h("code", metric.definition),
    commas(metric.models.map(modelLink)),
  ];
  return table(["Metric", "Meaning", "Definition", "Models"], found.map(row));
}

function terms(found) {
  const row = ({ synonyms, kind, name, model }) => [
    model ? h("a", { href: link("catalog", { model }) }, name) : askLink(name),
    h("span.muted", t(kind)),
    words(synonyms),
  ];
  return table(["Name", "Kind", "Terms"], found.map(row));
}

function verified(found) {
  const card = (entry) =>
    h(
      "article.card.stack",
      h("div.row", h("h2", askLink(entry.question)), h("code.muted.end", entry.id)),
      entry.description && h("p", entry.description),
      facts({ "Also asked as": list(entry.phrasings), Models: commas(entry.models.map(modelLink)) }),
      entry.sql && sqlBlock(entry.sql),
    );
  return h("div.stack", found.map(card));
}
