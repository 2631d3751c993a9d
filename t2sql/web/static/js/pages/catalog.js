import { get } from "../api.js";
import { named } from "../codes.js";
import { badge, commas, facts, fold, h, latestInto, list, nothing, prose, typed, words } from "../dom.js";
import { defineButton } from "../glossary.js";
import { t } from "../labels.js";
import { metricLink, modelCard, modelLink } from "../model.js";
import { link, updatePlace } from "../place.js";
import { sqlBlock } from "../sql.js";
import { table } from "../table.js";
import { askNow } from "./ask.js";

const TABS = {
  models: { title: t("Models"), view: models },
  metrics: { title: t("Metrics"), view: metrics },
  terms: { title: t("Terms"), view: terms },
  verified: { title: t("Verified questions"), view: verified },
};
const SLOT = /\{\s*(\w+)\s*\}/g;

export async function catalogPage({ tab, model, search = "" }) {
  const current = Object.hasOwn(TABS, tab) ? tab : "models";
  const body = h("div");
  const show = latestInto(body);
  const box = h("input.end", {
    type: "search",
    value: search,
    "aria-label": t("Search"),
    placeholder: t("Names, columns, descriptions…"),
    "data-search": true,
  });
  const tabs = Object.entries(TABS).map(([name, { title }]) =>
    h("a", { "data-tab": name, "aria-current": name === current && "page" }, title),
  );

  function load(chosen) {
    const wanted = box.value.trim();
    for (const each of tabs) each.href = link("catalog", { tab: each.dataset.tab, search: wanted });
    return show(async () => {
      const found = await get(`catalog/${current}`, { search: wanted });
      return found.length > 0 || chosen
        ? TABS[current].view(found, wanted, chosen)
        : nothing("Nothing to show.");
    });
  }

  box.addEventListener("input", () => updatePlace("catalog", { tab: current, search: box.value.trim() }));
  await load(current === "models" && model);
  const form = h("div");
  return h(
    "div.stack.page",
    h(
      "div.row",
      h("h1", t("Catalog")),
      h(
        "span.end",
        defineButton(t("Add a term"), {}, form, () => load()),
      ),
    ),
    form,
    h("div.row", h("nav.tabs", { "aria-label": t("Catalog") }, tabs), typed(box, load)),
    body,
  );
}

/** The list is one stop for Tab, or the model's card would come after thousands of links. */
async function models(found, search, asked) {
  const chosen = asked || found[0].name;
  const stop = found.some(({ name }) => name === chosen) ? chosen : found[0]?.name;
  const entry = ({ name, columns }) =>
    h(
      "a",
      {
        href: link("catalog", { search, model: name }),
        tabindex: name === stop ? 0 : -1,
        "aria-current": name === chosen && "true",
        "data-focus": name === asked,
      },
      name,
      columns.length > 0 && h("div.muted.small", columns.join(", ")),
    );
  // Search results keep their order, the best first.
  const groups = search
    ? [[t("{0} found", found.length), found]]
    : [...Map.groupBy(found, (model) => model.domain)];
  const index = groups.map(([title, members]) => [h("h3", title), members.map(entry)]);
  const card = h("div");
  await latestInto(card)(async () => modelCard(await get("catalog/model", { name: chosen, search })));
  return h("div.browser", h("nav.index", { "aria-label": t("Models"), onkeydown: moveByArrow }, index), card);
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

function metrics(found) {
  const row = (metric) => [
    [
      metricLink(metric),
      h("div.muted.small", named("metric", metric.type), metric.unit && `, ${t("in {0}", metric.unit)}`),
    ],
    [h("div", prose(metric.description)), words(metric.synonyms)],
    h("code", metric.definition),
    commas(metric.models.map(modelLink)),
  ];
  return table(["Metric", "Meaning", "Definition", "Models"], found.map(row));
}

function terms(found) {
  const row = (term) => [
    h("strong", term.words.join(", ")),
    term.model
      ? h("a", { href: link("catalog", { model: term.model }) }, term.means)
      : metricLink({ name: term.means }),
    [named("term", term.kind), " ", term.in_glossary && badge(t("Glossary"), "accent")],
  ];
  return table(["Terms", "Meaning", "Kind"], found.map(row));
}

function verified(found) {
  const blanks = (text) => text.replace(SLOT, "___");
  const card = (entry) =>
    h(
      "article.card.stack",
      h("h2", blanks(entry.question)),
      entry.description && h("p", prose(entry.description)),
      questionForm(entry),
      facts({
        "Also asked as": list(entry.phrasings.map(blanks)),
        Models: commas(entry.models.map(modelLink)),
      }),
      entry.sql && fold("SQL", sqlBlock(entry.sql)),
    );
  return h("div.stack", found.map(card));
}

/** A field for each blank of the question. */
function questionForm({ question, parameters }) {
  const fields = [...question.matchAll(SLOT)].map(([, name]) =>
    h(
      "label.field",
      name.replaceAll("_", " "),
      h("input", { name, value: parameters[name]?.default, required: true }),
    ),
  );
  const submit = (event) => {
    event.preventDefault();
    const given = new FormData(event.target);
    askNow(question.replace(SLOT, (_, name) => given.get(name).trim()));
  };
  return h("form.row.blanks", { onsubmit: submit }, fields, h("button.primary", t("Ask")));
}
