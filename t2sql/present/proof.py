"""The sentence that says whether an answer is proved, and on what."""

from __future__ import annotations

from typing import TYPE_CHECKING

from t2sql.answer import Answer
from t2sql.query.wording import Wording
from t2sql.text import first_few

if TYPE_CHECKING:
    from t2sql.check.claims import Claim

_SHOWN = 4  # keys. JSON and the history have them all.


def proof_line(answer: Answer) -> str:
    say = Wording(answer.language).say
    overlaps = any(finding.code == "several-groups" for finding in answer.findings)
    if answer.assumed:
        assumed = [say(f"proof.{it.status}", claim=_in_words(it, answer)) for it in answer.assumed]
        return say("proof.not_proved", assumed=_first(assumed, answer))
    lead = say("proof.within_groups" if overlaps else "proof.proved")
    keys = [_in_short(claim) for claim in answer.claims if claim.kind == "unique"]
    if keys:
        return f"{lead} {say('proof.confirmed', keys=_first(keys, answer))}"
    return f"{lead} {say('proof.by_probe' if answer.claims else 'proof.without_key')}"


def _in_words(claim: Claim, answer: Answer) -> str:
    if answer.language == "en":
        return str(claim)
    kind = claim.kind if claim.model else claim.status
    return Wording(answer.language).say(f"claim.{kind}", model=claim.model, key=_in_short(claim))


def _in_short(claim: Claim) -> str:
    return f"{claim.model} ({first_few(claim.key, 4)})" if claim.key else claim.model


def _first(items: list[str], answer: Answer) -> str:
    items = list(dict.fromkeys(items))
    more = [Wording(answer.language).say("proof.more", count=len(items) - _SHOWN)] * (len(items) > _SHOWN)
    return "; ".join([*items[:_SHOWN], *more])
