"""Models whose rows are not one for each thing: they keep old versions, daily states or deleted rows."""

from t2sql.catalog.roles import naming
from t2sql.plan import levels
from t2sql.plan.parts import Decline, Part, Reading
from t2sql.plan.rules.conditions import not_deleted
from t2sql.plan.rules.scopes import Scope, Tree
from t2sql.query.types import MetricRef, Period
from t2sql.query.walk import fields_of


def check_history(tree: Tree, scope: Scope) -> None:
    """A model with a row for each version of a thing says nothing of today unless a version is picked."""
    versions = naming.version_columns(tree.schema.model(scope.model))
    picked = any(field and field.column in versions for c in scope.conditions for field in fields_of(c))
    meant = (scope.many and scope.opener.tag == "model" and scope.opener.cost < 0.1) or isinstance(
        tree.head.measure, MetricRef
    )
    if versions and (scope is tree.root or scope.many) and not (picked or meant):
        raise old_versions(tree.reading, scope.opener, scope.model)


def check_snapshot(tree: Tree, scope: Scope) -> None:
    """ "Accounts with a balance over 100" are not those that had one on any day."""
    dated = any(isinstance(condition, Period) for condition in scope.conditions)
    if (
        scope.many
        and scope.opener.tag != "threshold"
        and not dated
        and levels.is_snapshot(tree.reading, scope.model)
    ):
        raise tree.reading.unfit(scope.opener, "level")


def leave_out_deleted(tree: Tree, scope: Scope) -> None:
    measured = scope is tree.root and not isinstance(tree.head.measure, MetricRef)
    if scope.many or measured or "rebased" in scope.opener.traits:
        scope.conditions += not_deleted(tree.reading, scope.model)


def old_versions(reading: Reading, part: Part, model: str) -> Decline:
    schema = reading.schema
    flags = [
        name
        for name in naming.version_columns(schema.model(model))
        if naming.is_flag(schema.column(model, name))
    ]
    decline = reading.unfit(part, "history", model=reading.name(model))
    decline.questions = tuple(f"{reading.text.rstrip('?. ')}, {reading.name(model, flag)}" for flag in flags)
    return decline
