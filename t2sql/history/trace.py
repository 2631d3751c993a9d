"""One entry's whole trace, in words."""

from typing import Any

from t2sql.history.entry import LogEntry
from t2sql.settings.limits import format_size


def describe_trace(entry: LogEntry) -> list[tuple[str, str]]:
    """(label, text), in the order in which things happened. What does not apply is left out."""
    trace, usage = entry.trace, entry.trace["usage"]
    stages = ", ".join(f"{stage} {seconds:.3f}" for stage, seconds in usage["seconds"].items())
    confidence = None if entry.confidence is None else f"confidence {entry.confidence:.0%}"
    rows = None if entry.row_count is None else f"{entry.row_count:,}" + " (truncated)" * trace["truncated"]
    facts = [
        ("Id", str(entry.id)),
        ("Question", entry.question.strip()),
        ("Whole question", trace.get("whole_question")),
        ("Asked", f"{entry.at.isoformat(' ')} by {entry.user} through {entry.interface}"),
        ("Role", entry.role),
        ("Outcome", entry.outcome + " (dry run)" * trace["dry_run"]),
        ("Reason", trace["reason"]),
        ("Missing", ", ".join(entry.missing)),
        ("Choices", "\n".join(trace["choices"])),
        ("Route", entry.route and _listed(entry.route, trace["source"], confidence)),
        ("Read as", trace["reading"]),
        ("Parameters", "\n".join(f"{name} = {value}" for name, value in trace["parameters"].items())),
        ("Notes", "\n".join(trace["notes"])),
        *((f"Attempt {number}", _attempt(attempt)) for number, attempt in enumerate(trace["attempts"], 1)),
        ("Models", ", ".join(trace["models"])),
        ("Domains", ", ".join(entry.domains)),
        ("SQL", entry.sql or trace["checked_sql"]),
        ("Verdict", trace["verdict"]),
        ("Findings", "\n".join("{severity} {code}: {message}".format_map(it) for it in trace["findings"])),
        ("Fix", trace["fix"]),
        ("Proved", ("yes" if trace["proved"] else "no") if trace["verdict"] and "proved" in trace else None),
        ("Assumed", "\n".join(trace.get("assumed", ()))),
        ("Proof", "\n".join(trace["proof"])),
        ("Estimate", trace["estimate"] and _estimate(trace["estimate"])),
        ("Rows", rows),
        ("Time", f"{entry.seconds:.3f} s" + f" ({stages})" * bool(stages)),
        ("LLM", f"{usage['llm_calls']} calls, {_spent(usage)}" if usage["llm_calls"] else None),
    ]
    return [(label, text) for label, text in facts if text]


def _attempt(attempt: dict[str, Any]) -> str:
    lines = (
        f"{attempt['failure'] or 'passed'}; {attempt['seconds']:.2f} s, {_spent(attempt)}",
        attempt["linked"] and f"models in the prompt: {', '.join(attempt['linked'])}",
        attempt["sql"],
        attempt["difference"] and f"changed: {attempt['difference']}",
        attempt["message"],
    )
    return "\n".join(filter(None, lines))


def _spent(usage: dict[str, Any]) -> str:
    cost = "price unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}"
    return f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out, {cost}"


def _estimate(estimate: dict[str, Any]) -> str:
    forms = {
        "scan_rows": "{:,} rows scanned",
        "join_rows": "largest join {:,} rows",
        "plan_cost": "plan cost {:,.0f}",
        "price_usd": "${:,.4f}",
    }
    size = None if estimate["scan_bytes"] is None else format_size(estimate["scan_bytes"])
    known = _listed(
        size, *(form.format(estimate[it]) for it, form in forms.items() if estimate[it] is not None)
    )
    return "\n".join([known or "unknown", *estimate["unapplied"]])


def _listed(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
