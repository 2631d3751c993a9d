"""Whether an answer shows nothing, so that agreeing with it proves nothing."""

from t2sql.answer import Answer
from t2sql.pipeline import Pipeline
from t2sql.query.types import Aggregate, Query


def shows_nothing(answer: Answer, pipeline: Pipeline) -> bool:
    """It is empty; or it is only zeros, as a count is, and a model that it reads has no rows at all."""
    if answer.status == "empty":
        return True
    measures = [at for at, output in enumerate(answer.outputs) if output.role == "measure"]
    if any(row[at] not in (0, None) for row in answer.rows for at in measures or range(len(row))):
        return False
    counter = Pipeline(pipeline.workspace, pipeline.interface, prove_grain=False)
    return any(counter.run(Query((Aggregate("count", name),))).rows == [(0,)] for name in answer.models)
