import pytest

import t2sql
from tests.conftest import TODAY
from tests.plan.choir import FILES as CHOIR
from tests.plan.clinic import FILES
from tests.plan.marina import FILES as MARINA


@pytest.fixture(scope="session")
def clinic(build_project):
    return t2sql.load(build_project(FILES, "run"), settings={"today": TODAY})


@pytest.fixture(scope="session")
def marina(build_project):
    return t2sql.load(build_project(MARINA, "run"), settings={"today": TODAY})


@pytest.fixture(scope="session")
def choir(build_project):
    return t2sql.load(build_project(CHOIR, "run"), settings={"today": TODAY})
