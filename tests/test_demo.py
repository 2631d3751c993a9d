import pytest

from t2sql import demo


@pytest.fixture
def source(tmp_path, monkeypatch):
    """An installed example. A stand-in for dbt writes the database, since only the files matter here."""

    def build(project, *_, **__):
        (project.root / "shop.duckdb").open("x").close()

    source = demo.copy_example(tmp_path / "installed").parent
    monkeypatch.setenv("T2SQL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(demo, "_source", lambda: source)
    monkeypatch.setattr("t2sql.project.dbt.run_dbt", build)
    return source


def test_saved_questions_outlast_a_new_install(source):
    metrics = demo.demo_project(print).root.parent / "metrics"
    saved = (metrics / "questions.yml").read_text() + "# mine\n"
    (metrics / "questions.yml").write_text(saved)
    (metrics / "questions_2.yml").write_text("questions: []")
    (source / "metrics/verified.yml").write_text("questions: []")
    (source / "metrics/visits.yml").unlink()
    for _ in range(2):
        (source / "metrics/orders.yml").touch()
        demo.demo_project(print)
        assert (metrics / "questions.yml").read_text() == saved
        assert (metrics / "questions_2.yml").exists()
        assert (metrics / "verified.yml").read_text() == "questions: []"
        assert not (metrics / "visits.yml").exists()


@pytest.mark.usefixtures("source")
def test_a_damaged_database_is_built_again():
    builds = []
    database = demo.demo_project(builds.append).root / "shop.duckdb"
    demo.demo_project(builds.append)
    assert len(builds) == 1
    database.write_text("damaged")
    demo.demo_project(builds.append)
    assert (len(builds), database.read_text()) == (2, "")
