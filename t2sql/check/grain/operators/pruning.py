"""The columns of a model's CTEs that nothing reads. `select * from` a wide model makes hundreds of them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.facts import Facts, all_of
from t2sql.check.grain.algebra.relation import Template
from t2sql.check.grain.operators.summaries import used_bits


class Pruned(NamedTuple):
    items: set[int]  # the ids of select items that only copy a column, which nothing reads
    columns: dict[int, set[str]]  # by the id of a table: names among which are all that are read from it


def pruned(statement: Statement, kept: Collection[str]) -> Pruned:
    """It goes by names alone, and keeps the columns that are named in `kept`."""
    ctes = statement.tree.args.get("with_")
    by_position = any(each.args.get("columns") for each in statement.find(exp.TableAlias))
    if by_position or statement.unexpanded or statement.find(exp.Pivot):
        return Pruned(set(), {})
    read: dict[int, set[str]] = {}  # by the number of the CTE
    unread, columns = found = Pruned(set(), {})
    _note_reads([each for each in statement.tree.iter_expressions() if each is not ctes], read, columns)
    for cte in reversed(ctes.expressions if ctes else ()):
        select, wanted = cte.this, read.get(cte.meta["cte"], ())
        if isinstance(select, exp.Select) and not (select.args.get("distinct") or select.args.get("group")):
            unread.update(
                id(item)
                for item in select.expressions
                if type(item.this) is exp.Column and (name := item.alias) not in wanted and name not in kept
            )
        _note_reads([each for each in select.iter_expressions() if id(each) not in unread], read, columns)
    return found


def for_columns(template: Template, names: Collection[str], bits: dict[str, int]) -> Template:
    """Without the rules that only other columns can set off. `bits` is from `bits_by_column`."""
    facts, relation = template
    unread = ~(bits[""] | all_of([bits[name] for name in names if name in bits]))
    fewer = Facts()
    fewer.size, fewer.periods = facts.size, facts.periods
    fewer.rules = [rule for rule in facts.rules if not rule[0] & unread or rule[1] & relation.row]
    fewer.guesses = [rule for rule in facts.guesses if not rule[0] & unread]
    return Template(fewer, relation)


def bits_by_column(template: Template) -> dict[str, int]:
    """The empty name has those that are of no column, or that hold of any two rows."""
    facts, relation = template
    bits = {name: used_bits(value) for name, value in relation.columns.items()}
    shared = used_bits(relation) | (used_bits(relation.rest) if relation.rest else 0)
    return bits | {"": shared | facts.chase().known | ~all_of(bits.values())}


def _note_reads(nodes: list[exp.Expr], read: dict[int, set[str]], columns: dict[int, set[str]]) -> None:
    names: set[str] = set()
    ctes: list[int] = []
    while nodes:
        node = nodes.pop()
        if type(node) is exp.Column:
            names.add(node.name)
            continue
        if type(node) is exp.Table:
            columns[id(node)] = names
            ctes += filter(None, [node.meta_get("cte")])
        nodes += node.iter_expressions()
    for number in ctes:
        read.setdefault(number, set()).update(names)
