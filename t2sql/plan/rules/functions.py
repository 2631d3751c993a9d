"""Sums, averages and extremes that the question names: "total", "average", "lowest and highest"."""

from t2sql.catalog.roles import naming
from t2sql.plan.parts import EDGE, NONE, Part, Reading, Rewrite, at
from t2sql.plan.rules.measures import OPERANDS, aggregate_of, as_rows, count_of, names_rows, summed
from t2sql.plan.rules.money import check_no_metric, is_money_noun, money_measure


def function(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """One or more functions, then one or more operands: "min and max of price and weight"."""
    if parts[index].tag != "function":
        return None
    end = index + 1
    while at(parts, end).tag == "function" and parts[end].has("and", "comma"):
        end += 1
    functions, every = parts[index:end], at(parts, end) if at(parts, end).tag == "every" else None
    end += bool(every)
    total = at(parts, end).tag == "function" and parts[end].arg == "sum"  # "average total price"
    end += total
    noun = at(parts, end).flagged(totalled=total)
    if noun.tag not in OPERANDS or not noun.only("of", "all", "their", "topic", "object", "be", "combined"):
        return None
    nouns = [noun]
    while _shares_function(reading, at(parts, end + len(nouns))):
        nouns.append(parts[end + len(nouns)])
    if every and all(part.arg == "sum" for part in functions):
        return [every.but(marks=parts[index].marks), *functions, *nouns], end - index + len(nouns)
    found = [_applied(reading, parts, part, operand, every) for operand in nouns for part in functions]
    found = [part.but(marks=frozenset({"and"})) for part in found]
    found[0] = found[0].over(parts[index], noun)
    return found, end - index + len(nouns)


def _shares_function(reading: Reading, part: Part) -> bool:
    return part.has("and", "comma") and part.only("and", "comma") and reading.is_quantity(part)


def _applied(reading: Reading, parts: list[Part], operator: Part, noun: Part, every: Part | None) -> Part:
    """`every` is the "monthly" of "average monthly revenue"."""
    name = operator.arg
    per = every or next((p for p in parts if p.tag == "by" and p.arg in ("per", "each", "every")), None)
    noun = _operand(reading, parts, operator, noun, bool(per))
    unit = at(parts, parts.index(per) + 1) if per and not every and per.arg == "per" else EDGE
    # "Average units per order" adds up the units of each order first.
    summed_first = unit.tag == "model" and unit.model != noun.model and name != "sum"
    if "tally" in noun.traits and not (summed_first or unit.tag == "unit" or every):
        noun = noun.but(tag="column", measure=None)
    elif noun.tag == "column" and summed_first:
        of_event = not reading.schema.is_entity(unit.model) and reading.adds_up(noun)
        noun = summed(noun) if of_event or "totalled" in noun.traits else noun
    grain = (every.arg,) if every else ()
    if noun.tag == "column":
        ordered = name in ("min", "max") and reading.column(noun).kind != "text" and not reading.is_flag(noun)
        if not (ordered or reading.is_quantity(noun)):
            raise reading.unfit(noun)
        if name == "sum" or not (every and reading.adds_up(noun)):
            return aggregate_of(noun, name).but(options=grain).flagged(every=every and name != "sum")
        noun = summed(noun)
    metric = reading.schema.metric(noun.measure)
    averaged = metric and (metric.type == "ratio" or metric.measures[0].agg == "average")
    if name == "sum" or (name == "avg" and averaged and not every):
        return noun.but("total")
    return noun.but("rollup", arg=name, options=grain)


def _operand(reading: Reading, parts: list[Part], operator: Part, noun: Part, per: bool) -> Part:
    """The column or measure that the noun stands for after a function."""
    schema, sums = reading.schema, operator.arg == "sum"
    if noun.tag in ("money", "spend"):
        return money_measure(reading, parts, noun)
    if noun.tag == "condition" and is_money_noun(reading, noun) and names_rows(reading, noun):
        return _money_of(reading, as_rows(noun))  # "total deposits", where that is a kind of transaction
    if sums and reading.said(operator).lower().startswith("sum") and noun.tag in ("model", "condition"):
        return _money_of(reading, as_rows(noun) if noun.tag == "condition" else noun)
    if noun.tag == "model" and not (per and not sums and "plural" in noun.traits):
        amount = sums and reading.said(operator).lower().endswith(" of") and schema.money_columns(noun.model)
        return _money_of(reading, noun) if amount else _measure_of_model(reading, noun, operator.arg)
    if noun.tag == "verb" and "whole" in noun.traits and naming.is_money_model(schema.model(noun.model)):
        return _money_of(reading, noun.but(traits=NONE))  # "the total paid"
    return count_of(reading, noun, False) if noun.tag in ("model", "verb", "condition") else noun


def _measure_of_model(reading: Reading, noun: Part, name: str) -> Part:
    """ "Total visits" counts them, but "total payments" and "the average order" are about money."""
    if name == "sum" and not is_money_noun(reading, noun):
        if not ("plural" in noun.traits or reading.head_final or reading.schema.is_entity(noun.model)):
            raise reading.unfit(noun)
        return count_of(reading, noun, False)
    return _money_of(reading, noun)


def _money_of(reading: Reading, noun: Part) -> Part:
    columns = reading.schema.money_columns(noun.model)
    if len(columns) != 1 or reading.schema.is_entity(noun.model):
        raise reading.unfit(noun)
    check_no_metric(reading, noun, columns[0])
    return noun.but(tag="column", column=columns[0])


def extremes(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Beside another, as in "the lowest and highest price", a superlative is a function."""
    first, second = parts[index], at(parts, index + 1)
    names = [
        {"most": "max", "least": "min"}.get(p.arg, p.arg * (p.tag == "function")) for p in (first, second)
    ]
    if all(names) and second.has("and", "comma") and "rank" in (first.tag, second.tag):
        return [first.but(tag="function", arg=names[0]), second.but(tag="function", arg=names[1])], 2
    return None


def totalling(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Fines that add up to more than 20" are "total fines over 20"."""
    noun, verb, limit = (at(parts, index + step) for step in range(3))
    sums = verb.tag == "totalling" or (verb.tag, verb.arg) == ("function", "sum")
    if not sums or limit.tag != "limit" or reading.head_final or not verb.only("that"):
        return None
    if noun.tag == "model" and (is_money_noun(reading, noun) or "currency" in limit.traits):
        noun = _money_of(reading, noun)
    return ([summed(noun).but("total")], 2) if reading.is_quantity(noun) else None


def implicit_sum(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "The combined budget" and "how much budget" ask for a total."""
    part, before = parts[index], at(parts, index - 1)
    if not reading.is_quantity(part) or before.tag in ("function", "limit", "count"):
        return None
    told = reading.text[: part.start].lower().rstrip().endswith(tuple(reading.words.phrases("summing")))
    asked = part.touches("combined") or "much" in part.traits
    return ([summed(part).but("total")], 1) if told or (asked and reading.adds_up(part)) else None
