from contextlib import ExitStack

import pytest

import t2sql
from tests.conftest import TODAY
from tests.llm.endpoint import Endpoint


@pytest.fixture
def scripted(shop):
    """`scripted(*replies)` gives a pipeline that sends every question to the model, and its server."""
    with ExitStack() as stack:

        def start(*script, project=shop, **settings):
            endpoint = stack.enter_context(Endpoint(*script))
            given = {key.replace("__", "."): value for key, value in settings.items()}
            pipeline = t2sql.load(project, settings={"today": TODAY, **endpoint.settings, **given})
            pipeline.llm_only = True
            return pipeline, endpoint

        yield start
