// The parts of an answer that explain it.

import { named } from "./codes.js";
import { badge, facts, h, list, prose, section } from "./dom.js";
import { count, dollars, duration, percent } from "./format.js";
import { t } from "./labels.js";
import { sqlBlock } from "./sql.js";

// The answer to "what can I ask?" has no SQL, and is shown as a notice.
export const succeeded = ({ status, sql }) => ["answered", "empty"].includes(status) && Boolean(sql);

const spent = (usage) =>
  t("{0} tokens, {1}", count(usage.input_tokens + usage.output_tokens), dollars(usage.cost_usd));

/** Whether it is proved, and how the question was read: by which route, and with which parameters. */
export function badges(answer) {
  const { attempts, confidence, usage } = answer;
  const plain = [
    answer.sql && confidence != null && confidence < 1 && t("Confidence {0}", percent(confidence)),
    ...Object.entries(answer.parameters).map(([name, value]) => `${name.replaceAll("_", " ")}: ${value}`),
    attempts.length > 1 && t("{0} attempts", attempts.length),
    usage.llm_calls > 0 && spent(usage),
  ];
  return h(
    "div.row",
    answer.proved && badge(t("✓ Proved"), "answered"),
    answer.assurance && !answer.proved && badge(t("Not proved"), "warning"),
    answer.sql && badge(named("route", answer.route), "accent"),
    plain.filter(Boolean).map((text) => badge(text, "plain")),
  );
}

/** The message says what is wrong. What to do about it is for whoever edits the project. */
export const findingNotice = ({ severity, message, code }, ...more) =>
  h("div.notice", { "data-tone": severity, title: code }, h("p", prose(message)), more);

export const findingAdvice = ({ notes, help }) => [...notes, help].filter(Boolean).map(prose);

/** The SQL, what its proof rests on, and what it cost. */
export function workings(answer) {
  const { usage, estimate } = answer;
  const steps = Object.entries(usage.seconds).map(
    ([at, seconds]) => `${named("stage", at)} ${duration(seconds)}`,
  );
  return [
    answer.sql && sqlBlock(answer.sql),
    section("Proof", answer.assurance && [h("p", prose(answer.assurance)), list(answer.proof.map(prose))]),
    section("This rewrite counts each row once", answer.fix && sqlBlock(answer.fix)),
    section(
      "The LLM's attempts",
      answer.attempts.length > 1 && h("ol.attempts", answer.attempts.map(attempt)),
    ),
    facts({
      "Verified question": answer.source,
      Models: answer.models.join(", "),
      "Rows to scan": estimate?.scan_rows != null && t("about {0}", count(estimate.scan_rows)),
      "Bytes to scan": estimate?.scan_bytes != null && t("about {0}", count(estimate.scan_bytes)),
      "Warehouse price": estimate?.price_usd != null && dollars(estimate.price_usd),
      Time: steps.join(" · "),
    }),
  ];
}

function attempt(each) {
  const outcome = each.failure
    ? badge(named("outcome", each.failure), "warning")
    : badge(t("Passed"), "answered");
  return h(
    "li",
    h("div.row", outcome, h("span.muted.small", spent(each))),
    each.failure && [h("p.small", prose(each.message)), each.sql && sqlBlock(each.sql)],
  );
}
