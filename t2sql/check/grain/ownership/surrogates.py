"""A hash of columns, or their texts with a separator between them, is a key exactly when those columns are.

That is what `generate_surrogate_key` relies on: no two values have one hash, and no value holds the separator
or the mark for NULL.
"""

from itertools import pairwise

from sqlglot import exp

from t2sql.check.grain.algebra.ranges import bare, constant

HASHES = (exp.MD5, exp.MD5Digest, exp.SHA, exp.SHA2, exp.SHA1Digest, exp.SHA2Digest, exp.Hex)
_HASH_NAMES = {"md5_binary", "md5_hex", "sha1", "sha256", "sha2_binary", "sha2_hex", "to_hex", "to_utf8"}


def ingredients(node: exp.Expr) -> list[exp.Expr] | None:
    """What two rows agree on if they have the same value of it, and that is not NULL."""
    if inner := _hashed(node):
        return ingredients(inner) or [_without_null_mark(inner)]
    if isinstance(node, exp.ConcatWs):  # It skips a NULL, and the separator with it.
        separator, *parts = map(bare, node.expressions)
        are_filled = all(part.is_string or _without_null_mark(part) is not part for part in parts)
        return [*map(_without_null_mark, parts)] if _separates(separator) and are_filled else None
    if not isinstance(node, exp.DPipe | exp.Concat):
        return None
    parts = _joined(node)
    values = [part for part in parts if _separates(part) or not part.is_string]
    if not all(_separates(one) or _separates(other) for one, other in pairwise(values)):
        return None
    return [_without_null_mark(part) for part in parts]


def binary_digits(node: exp.Expr) -> list[exp.Expr]:
    """The columns of `a * power(2, 0) + b * power(2, 1) + 1`, which is how dbt_utils counts out a series."""
    if not isinstance(node, exp.Add) or isinstance(node.parent, exp.Add):
        return []
    digits = {}
    for term in (each for each in node.flatten() if not each.is_int):
        power = term.expression if isinstance(term, exp.Mul) else None
        if not (isinstance(power, exp.Pow) and constant(power.this) == 2 and power.expression.is_int):
            return []
        if constant(power.expression) in digits or not 0 <= constant(power.expression) < 52:
            return []
        digits[constant(power.expression)] = term.this
    return list(digits.values())


def _hashed(node: exp.Expr) -> exp.Expr | None:
    inner = None
    if isinstance(node, HASHES):
        inner = node.this
    elif isinstance(node, exp.Anonymous) and node.name.lower() in _HASH_NAMES and node.expressions:
        inner = node.expressions[0]
    return _without_text_cast(inner) if inner else None


def _joined(node: exp.Expr) -> list[exp.Expr]:
    node = _without_text_cast(node)
    if not isinstance(node, exp.DPipe | exp.Concat):
        return [node]
    return [part for each in node.iter_expressions() for part in _joined(each)]


def _separates(node: exp.Expr) -> bool:
    return node.is_string and not (node.name.isalnum() or node.name == "")


def _without_text_cast(node: exp.Expr) -> exp.Expr:
    node = bare(node)
    while type(node) is exp.Cast and node.to.is_type(*exp.DataType.TEXT_TYPES) and not node.to.expressions:
        node = bare(node.this)
    return node


def _without_null_mark(node: exp.Expr) -> exp.Expr:
    is_marked = isinstance(node, exp.Coalesce) and [bare(each).is_string for each in node.expressions] == [
        True
    ]
    return bare(node.this) if is_marked else node
