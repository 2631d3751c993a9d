import pytest

from t2sql.history.log import History
from t2sql.project import Project


@pytest.fixture
def log(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: sample\nprofile: sample\n")
    return History(Project(tmp_path, tmp_path))
