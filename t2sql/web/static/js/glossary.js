// Keeping a word in the glossary, by picking its meaning from the catalog.

import { get, post } from "./api.js";
import { field, fill, formButton, h, latestInto, prose } from "./dom.js";
import { t } from "./labels.js";

const KINDS = {
  metric: t("A metric"),
  model: t("A model"),
  column: t("A column"),
  value: t("The rows with a certain value"),
  total: t("The total of a column"),
};
const FITS = { value: ["text"], total: ["number"] };

/** Opens a form in `place`. `proposed` is a glossary entry to start from. */
export function defineButton(text, proposed, place, onDefined) {
  return formButton(
    text,
    place,
    () => meaningFields(proposed),
    async (form) => {
      const { kind, ...picked } = Object.fromEntries(new FormData(form));
      const defined = await post("glossary", { ...picked, total: kind === "total" });
      fill(place, definedNotice(defined));
      await onDefined(defined);
    },
  );
}

export const definedNotice = ({ term, meaning }) =>
  h(
    "p.notice",
    { role: "status", "data-tone": "answered" },
    prose(t("From now on, “{0}” means `{1}`.", term, meaning)),
  );

function meaningFields(proposed) {
  const start = proposed.kind ?? ["metric", "column", "model"].find((kind) => proposed[kind]);
  const kinds = picker("It means", "kind", Object.entries(KINDS), start, (kind) =>
    kind === "metric" ? metricPicker(proposed) : modelPicker(kind, proposed),
  );
  return [field("Word", h("input", { name: "term", value: proposed.term, required: true })), kinds];
}

/** A list, followed by whatever `next` gives for the choice made in it. */
function picker(label, name, options, chosen, next) {
  const rest = h("div.fields");
  const show = latestInto(rest);
  const select = h(
    "select",
    { name, required: true, onchange: () => show(async () => select.value && next?.(select.value)) },
    h("option", { value: "" }, options.length > 0 ? t("Choose…") : t("There is none")),
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text || value)),
  );
  select.dispatchEvent(new Event("change"));
  return [field(label, select), rest];
}

async function metricPicker(proposed) {
  const options = (await get("catalog/metrics")).map(({ name, label }) => [name, label]);
  return picker("Metric", "metric", options, proposed.metric);
}

async function modelPicker(kind, proposed) {
  const options = (await get("catalog/models")).map(({ name }) => [name]);
  const next = (model) => kind !== "model" && columnPicker(kind, model, proposed);
  return picker("Model", "model", options, proposed.model, next);
}

async function columnPicker(kind, model, proposed) {
  const { columns } = await get("catalog/model", { name: model });
  const options = columns
    .filter((column) => FITS[kind]?.includes(column.kind) ?? true)
    .map(({ name }) => [name]);
  const next = (column) => kind === "value" && valueField(model, column);
  return picker("Column", "column", options, proposed.column, next);
}

async function valueField(model, column) {
  const values = await get("glossary/values", { model, column });
  const offered = h(
    "datalist",
    { id: crypto.randomUUID() },
    values.map((value) => h("option", { value })),
  );
  return [field("Value", h("input", { name: "value", list: offered.id, required: true })), offered];
}
