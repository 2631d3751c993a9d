import { get, stream } from "../api.js";
import { field, fill, h, list, nothing, prose, section } from "../dom.js";
import { moment } from "../format.js";
import { t } from "../labels.js";
import { link } from "../place.js";
import { Job } from "../running.js";
import { table } from "../table.js";

const job = new Job();
const report = h("div.stack.impact");

export async function changesPage(parameters) {
  const { target, others, against, impact } = await get("changes", { against: parameters.against ?? "" });
  const select = h(
    "select",
    { onchange: () => (location.hash = link("changes", { against: select.value })) },
    others.map((name) => h("option", { selected: name === against }, name)),
  );
  const submit = (event) => {
    event.preventDefault();
    job.run((signal) => compare(against, signal));
  };
  if (!job.isRunning) fill(report, impact && impactReport(impact));
  return h(
    "div.stack.page",
    h("h1", t("Changes")),
    h(
      "p.muted",
      prose(
        t(
          "What a change did to the numbers: the same questions are asked of `{0}` and of another target.",
          target,
        ),
      ),
    ),
    others.length > 0
      ? h(
          "form.row.compare",
          { onsubmit: submit },
          field("Compare with", select),
          h("button.primary", t("Compare")),
        )
      : nothing("There is no other target to compare with."),
    job.element,
    report,
  );
}

async function compare(against, signal) {
  fill(report);
  for await (const { done, total, impact } of stream("changes", { against }, signal)) {
    if (impact) fill(report, impactReport(impact));
    else job.report(done, total);
  }
}

function impactReport({ passed, verdict, compared_at: at, moved, groups, causes, notes }) {
  const heading = ({ name, numeric }) => ({ name: t(name), numeric });
  const ofGroups = ({ question, by, table: { columns, rows } }) =>
    h("section.part", h("h3", question), table([{ name: by }, ...columns.slice(1).map(heading)], rows));
  const cause = ({ text, findings }) => h("div", h("strong", prose(text)), list(findings.map(prose)));
  return [
    h(
      "p.notice",
      { role: "status", "data-tone": passed ? "answered" : "error" },
      h("strong", passed ? t("No unexpected change") : t("Something needs a look"), "\n"),
      `${verdict} (${moment(at)})`,
    ),
    moved.rows.length > 0 && table(moved.columns.map(heading), moved.rows),
    section("Likely causes", causes.length > 0 && causes.map(cause)),
    groups.map(ofGroups),
    section("Notes", list(notes.map(prose))),
  ];
}
