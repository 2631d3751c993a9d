// A heat map is a table with tinted cells, so its figures can be read, and read out.

import { h } from "./dom.js";

export function heatmap({ title, axis, labels, series }, format) {
  const largest = Math.max(...series.flatMap(({ values }) => values.map((value) => Math.abs(value ?? 0))));

  function cell(value) {
    const element = h("td.number", value === null ? "" : format(value));
    if (value && largest) element.style.setProperty("--heat", `${(45 * Math.abs(value)) / largest}%`);
    return element;
  }

  const head = h(
    "tr",
    h("td"),
    labels.map((label) => h("th.number", { scope: "col" }, label)),
  );
  const rows = series.map(({ name, values }) => h("tr", h("th", { scope: "row" }, name), values.map(cell)));
  return h(
    "figure.part.heatmap",
    h("figcaption.muted.small", h("strong", title), ` · ${axis}`),
    h("div.scroll", { tabindex: 0 }, h("table", h("thead", head), h("tbody", rows))),
  );
}
