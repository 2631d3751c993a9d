import { h } from "./dom.js";
import { t } from "./labels.js";

const KEYWORDS =
  "all and as asc between by case cast cross desc distinct else end exists false filter from full group having " +
  "in inner interval is join left like limit not null nulls on or order outer over partition qualify right " +
  "select then true union using when where with";
const TOKENS = new RegExp(
  String.raw`(?<comment>--.*)|(?<string>'[^']*')|(?<name>"[^"]*")|(?<literal>\b\d+(?:\.\d+)?\b)|` +
    String.raw`(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)|\w+|\s+|[^]`,
  "gi",
);

export function sqlBlock(sql) {
  const parts = [...sql.matchAll(TOKENS)].map((token) => {
    const kind = Object.keys(token.groups).find((name) => token.groups[name]);
    return kind ? h(`span.${kind}`, token[0]) : token[0];
  });
  const copy = h("button.copy", { type: "button", "aria-live": "polite" }, t("Copy"));
  copy.addEventListener("click", async () => {
    await navigator.clipboard.writeText(sql);
    copy.textContent = t("Copied");
    setTimeout(() => (copy.textContent = t("Copy")), 1500);
  });
  return h("div.sql", h("pre", h("code", parts)), copy);
}
