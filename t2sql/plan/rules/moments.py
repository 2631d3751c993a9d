"""Words that ask how things stand at one moment: "currently" and "as of"."""

from dataclasses import replace

from t2sql.language.forms import has_word, name_words
from t2sql.plan.parts import EDGE, Reading, with_inner
from t2sql.plan.rules.frame import Frame
from t2sql.query.types import Period


def take_now(reading: Reading, frame: Frame) -> None:
    """ "Currently" changes nothing only where rows hold no history, or a condition picks the current ones."""
    schema = reading.schema
    for now in frame.take("now"):
        subject = next(iter(frame.find("measure") or frame.head or frame.shown), EDGE)
        metric = schema.metric(subject.measure)
        if metric and any(measure.non_additive_over for measure in metric.measures):
            continue
        stated = any(
            p.tag == "not"
            or "false" in p.traits
            or reading.is_flag(p)
            or (p.tag == "condition" and has_word(name_words(p.column), "endings"))
            for p in with_inner(frame.parts)
        )
        if not (stated or (subject.model and _is_timeless(reading, subject.model))):
            raise reading.unfit(now)


def _is_timeless(reading: Reading, model: str) -> bool:
    """Nothing in its rows can say that they ended. A second date may, whatever it is called."""
    columns = reading.schema.model(model).columns
    dates = [name for name in reading.schema.dates(model) if "birth" not in name_words(name)]
    ends = any(has_word(name_words(name), "endings") for name in columns)
    return reading.schema.is_entity(model) and len(dates) < 2 and not ends


def take_as_of(reading: Reading, frame: Frame) -> None:
    """A balance "as of" a date is the last one until then. For other measures that is unclear."""
    for as_of in frame.find("as_of"):
        period = frame.following(as_of)
        metrics = [reading.schema.metric(part.measure) for part in frame.find("measure")]
        balances = [
            m and (m.type == "cumulative" or any(x.non_additive_over for x in m.measures)) for m in metrics
        ]
        if not (period.period and period.period.unit and balances and all(balances)):
            raise reading.unfit(as_of)
        phrase = period.period
        if phrase.unit == "day" and all(m and m.type != "cumulative" for m in metrics):
            phrase = replace(phrase, readings=tuple(Period(end=day.end) for day in phrase.readings))
        frame.swap(period, period.but("as_of", period=phrase))
        frame.parts.remove(as_of)
