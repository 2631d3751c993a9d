// The parts of an answer that explain it.

import { post } from "./api.js";
import { badge, facts, fill, h, list, problem, prose, section } from "./dom.js";
import { count, dollars, duration, percent } from "./format.js";
import { t } from "./labels.js";
import { sqlBlock } from "./sql.js";

const ROUTES = { verified: "Verified question", builtin: "Built-in planner", llm: "LLM" };

// The answer to "what can I ask?" has no SQL, and is shown as a notice.
export const succeeded = ({ status, sql }) => ["answered", "empty"].includes(status) && Boolean(sql);

/** How the question was read: by which route, how surely, and with which parameters. */
export function readingBadges(answer) {
  return [
    answer.sql && badge([t(ROUTES[answer.route]), answer.source].filter(Boolean).join(": "), "accent"),
    answer.sql &&
      answer.confidence != null &&
      badge(t("Confidence {0}", percent(answer.confidence)), "plain"),
    Object.entries(answer.parameters).map(([name, value]) => badge(`${name}: ${value}`, "plain")),
  ];
}

export function findings(answer) {
  return answer.findings.map((finding) =>
    h(
      "div.notice",
      { "data-tone": finding.severity },
      h("p", finding.message, " ", h("code.muted", finding.code)),
      list([...(finding.notes ?? []), finding.help].filter(Boolean).map(prose)),
    ),
  );
}

/** The SQL, what its proof rests on, and what it cost. */
export function workings(answer) {
  const { usage, estimate } = answer;
  const steps = Object.entries(usage.seconds).map(([stage, seconds]) => `${stage} ${duration(seconds)}`);
  const tokens = count(usage.input_tokens + usage.output_tokens);
  return [
    answer.sql && sqlBlock(answer.sql),
    section("Proof", answer.assurance && [h("p", answer.assurance), list(answer.proof)]),
    section("This rewrite counts each row once", answer.fix && sqlBlock(answer.fix)),
    facts({
      Models: answer.models.join(", "),
      "Rows to scan": estimate?.scan_rows != null && t("about {0}", count(estimate.scan_rows)),
      "Bytes to scan": estimate?.scan_bytes != null && t("about {0}", count(estimate.scan_bytes)),
      "Warehouse price": estimate?.price_usd != null && dollars(estimate.price_usd),
      LLM: usage.llm_calls > 0 && t("{0} tokens, {1}", tokens, dollars(usage.cost_usd)),
      Time: steps.join(" · "),
    }),
  ];
}

/** Opens a form in `place`. The wording can be changed, since a follow-up's own does not say it all. */
export function saveButton(answer, place) {
  const wording = h("input", { value: answer.question, required: true });
  const outcome = h("div");
  const form = h(
    "form.stack.save",
    { onsubmit: save, onkeydown: (event) => event.key === "Escape" && close() },
    h(
      "div.row",
      h("label", t("The whole question, as someone would ask it afresh"), wording),
      h("button.primary", t("Save")),
      h("button.quiet", { type: "button", onclick: close }, t("Cancel")),
    ),
    outcome,
  );
  const button = h("button", { type: "button", onclick: open }, t("Save as a canned question"));

  function open() {
    fill(place, form);
    wording.focus();
    form.scrollIntoView({ block: "nearest" });
  }

  function close() {
    fill(place);
    button.focus();
  }

  async function save(event) {
    event.preventDefault();
    try {
      const { id, paths } = await post(`history/${answer.id}/save`, { question: wording.value });
      const checks = h("a", { href: "#checks" }, t("See the checks"));
      const where = [prose(t("Saved as `{0}` in `{1}`.", id, paths.join(", "))), " "];
      fill(place, h("p.notice", { role: "status", "data-tone": "answered" }, where, checks));
      button.disabled = true;
      checks.focus();
    } catch (error) {
      fill(outcome, problem(error));
    }
  }

  return button;
}
