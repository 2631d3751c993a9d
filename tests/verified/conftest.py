import pytest
import yaml

import t2sql
from tests.conftest import TODAY


@pytest.fixture(scope="session")
def with_entries(shop, tmp_path_factory):
    """A pipeline on the shop whose verified file holds these entries, and that file."""

    def load(*entries, **settings):
        path = tmp_path_factory.mktemp("verified") / "verified.yml"
        path.write_text(yaml.safe_dump({"questions": list(entries)}, allow_unicode=True), "utf-8")
        return t2sql.load(shop, settings={"today": TODAY, "verified": [str(path)], **settings}), path

    return load
