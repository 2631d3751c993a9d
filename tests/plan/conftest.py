import pytest

import t2sql
from tests.conftest import TODAY
from tests.plan.clinic import FILES


@pytest.fixture(scope="session")
def clinic(build_project):
    return t2sql.load(build_project(FILES, "run"), settings={"today": TODAY})
