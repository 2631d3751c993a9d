// The filters that History and Statistics share. They are in the address, and carry over between the two.

import { get } from "./api.js";
import { named } from "./codes.js";
import { field, h, typed } from "./dom.js";
import { t } from "./labels.js";
import { link, pointTab, updatePlace } from "./place.js";

const NAMES = [
  "search",
  "user",
  "domain",
  "outcome",
  "interface",
  "since",
  "until",
  "gap_term",
  "gap_failure",
];

export const filtersIn = (parameters) =>
  Object.fromEntries(NAMES.map((name) => [name, parameters[name] ?? ""]));

/** It edits `filters` in place, and then calls `onChange`. */
export async function filterBar(page, filters, onChange) {
  const choices = await get("history/choices");
  const pointTabs = () => ["history", "statistics"].forEach((each) => pointTab(each, filters));
  pointTabs();

  function bound(label, name, control) {
    control.value = filters[name];
    control.addEventListener("input", () => {
      filters[name] = control.value;
      updatePlace(page, filters);
      pointTabs();
    });
    return field(label, typed(control, onChange));
  }

  function select(name) {
    const offered = new Set([...choices[name], filters[name]].filter(Boolean));
    const all = name === "interface" ? t("All questions") : t("All");
    const options = [...offered].map((value) => h("option", { value }, named(name, value)));
    return h("select", h("option", { value: "" }, all), options);
  }

  const text = h("input", { type: "search", placeholder: t("Contains…"), "data-search": true });
  const gap = filters.gap_term
    ? `“${filters.gap_term}”`
    : filters.gap_failure && named("outcome", filters.gap_failure);
  return [
    h(
      "search.filters",
      bound("Question", "search", text),
      bound("User", "user", h("input", { placeholder: t("Anyone") })),
      bound("Domain", "domain", select("domain")),
      bound("Outcome", "outcome", select("outcome")),
      bound("Asked through", "interface", select("interface")),
      bound("From", "since", h("input", { type: "date" })),
      bound("To", "until", h("input", { type: "date" })),
    ),
    gap &&
      h(
        "p",
        t("Only the questions that stopped at: {0}.", gap),
        " ",
        h("a", { href: link(page) }, t("Show all")),
      ),
  ];
}
