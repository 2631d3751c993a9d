// The filters that History and Statistics share. They are kept when moving from one to the other.

import { get } from "./api.js";
import { h } from "./dom.js";
import { t } from "./labels.js";

export const filters = { search: "", user: "", domain: "", outcome: "", interface: "", since: "", until: "" };

export async function filterBar(onChange) {
  const choices = await get("history/choices");
  let timer;

  function field(label, name, control) {
    control.value = filters[name];
    control.addEventListener("input", () => {
      filters[name] = control.value;
      clearTimeout(timer);
      timer = setTimeout(onChange, 150);
    });
    return h("label", t(label), control);
  }

  const select = (name) =>
    h(
      "select",
      h("option", { value: "" }, t("All")),
      choices[name].map((choice) => h("option", { value: choice }, name === "outcome" ? t(choice) : choice)),
    );
  return h(
    "search.filters",
    field(
      "Question",
      "search",
      h("input", { type: "search", placeholder: t("Contains…"), "data-search": true }),
    ),
    field("User", "user", h("input", { placeholder: t("Anyone") })),
    field("Domain", "domain", select("domain")),
    field("Outcome", "outcome", select("outcome")),
    field("Interface", "interface", select("interface")),
    field("From", "since", h("input", { type: "date" })),
    field("To", "until", h("input", { type: "date" })),
  );
}
