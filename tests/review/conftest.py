"""Models that need no dbt: their SQL names each parent by its relation, and only the catalog knows them."""

import re
from dataclasses import replace

import pytest

from t2sql.catalog.types import Column, Digests, Key
from t2sql.files import digest
from t2sql.review.changes import changes_between
from t2sql.review.reviewer import Reviewer
from t2sql.workspace import Workspace
from tests.check.sample import catalog_of, model
from tests.conftest import PROJECT_FILES, write_files


def table(name, columns, key=None):
    typed = [Column(*each.split(":")) for each in columns.split()]
    return model(name, typed, key=key, kind="seed")


TABLES = (
    table("loans", "branch:varchar loan_id:int member_id:int lent_on:date amount:double", "branch loan_id"),
    table("members", "member_id:int town:varchar", "member_id"),
    table(
        "repayments", "repayment_id:int branch:varchar loan_id:int paid:double kind:varchar", "repayment_id"
    ),
    table("rates", "member_id:int starts_on:date ends_on:date rate:double", "member_id starts_on"),
    # Nothing is declared of these.
    table("notes", "note_id:int member_id:int author:varchar written_on:date"),
    table("shifts", "branch:varchar opens:int closes:int"),
)


def catalog_with(**definitions):
    """Each is a model's SQL, or its SQL and its key."""
    models, digests = list(TABLES), {}
    for name, definition in definitions.items():
        sql, key = (definition, None) if isinstance(definition, str) else definition
        parents = tuple(each.name for each in models if re.search(rf"(from|join) {each.name}\b", sql))
        built = model(name, sql=sql, parents=parents, columns_complete=False, path=f"models/{name}.sql")
        keys = (Key(frozenset(key.split()), f"test unique_{name}"),) if key else ()
        models.append(replace(built, keys=keys))
        digests[name] = Digests(sql, {}, str(key))
    return catalog_of(*models, digests=digests, fingerprint=digest(definitions))


@pytest.fixture
def reviewer_of(tmp_path):
    def build(**definitions):
        workspace = Workspace.open(write_files(tmp_path, PROJECT_FILES))
        workspace.catalog = catalog_with(**definitions)
        return Reviewer(workspace)

    return build


@pytest.fixture
def review_change(reviewer_of):
    def review(before, after):
        reviewer = reviewer_of(**before | after)
        changes = changes_between(catalog_with(**before), reviewer.catalog)
        return {each.model: each for each in reviewer.review_change(changes)}

    return review


def errors(review):
    return [problem.finding.code for problem in review.problems if problem.is_error]
