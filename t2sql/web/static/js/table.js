import { h } from "./dom.js";
import { count } from "./format.js";
import { t } from "./labels.js";

const PAGE = 200;

export const numeric = (label) => ({ name: t(label), numeric: true });

/** `columns` are English labels or `{name, numeric}`. A cell is text, nodes, or a ready `td`. */
export function table(columns, rows) {
  const heads = columns.map((column) => (typeof column === "string" ? { name: t(column) } : column));
  const body = h("tbody");
  const more = h("button.more", { type: "button", onclick: addPage });

  function cell(content, at) {
    const element = content instanceof HTMLTableCellElement ? content : h("td", content);
    element.classList.toggle("number", Boolean(heads[at].numeric));
    element.dataset.label = heads[at].name; // On a phone, a row is a list of labelled values.
    return element;
  }

  function addPage() {
    const shown = body.rows.length;
    body.append(...rows.slice(shown, shown + PAGE).map((row) => h("tr", row.map(cell))));
    more.textContent = t("Show more ({0} left)", count(rows.length - body.rows.length));
    more.hidden = body.rows.length === rows.length;
  }

  addPage();
  const head = h(
    "tr",
    heads.map((each) => h(each.numeric ? "th.number" : "th", { scope: "col" }, each.name)),
  );
  return h("div.scroll", h("table", h("thead", head), body), more);
}

/** An answer's rows. Where a cell is shown shorter than it is, its tooltip has every digit. */
export function resultTable({ table: { columns, rows, missing }, truncated }) {
  const cell = (value) => {
    if (value === null) return h("td.null", missing);
    return Array.isArray(value) ? h("td", { title: value[1] }, value[0]) : h("td", value);
  };
  const cut = t("Truncated: these are only the first {0} rows. Narrow the question.", count(rows.length));
  return [
    truncated && h("p.notice", { "data-tone": "warning" }, cut),
    h(
      "div.result",
      table(
        columns,
        rows.map((row) => row.map(cell)),
      ),
    ),
  ];
}
