import re

from tests.conftest import ROOT

SCRIPTS = ROOT / "t2sql/web/static/js"


def test_each_label_has_its_korean_with_the_same_values():
    korean = dict(re.findall(r'(?m)^  "?(.+?)"?:\s+"(.+)",$', (SCRIPTS / "korean.js").read_text("utf-8")))
    code = "".join(path.read_text("utf-8") for path in SCRIPTS.rglob("*.js"))
    used = re.findall(r'\b(?:t|nothing|section|fold)\(\s*"(.+?)"', code)
    assert len(used) > 50
    assert set(used) - korean.keys() == set()
    for english, translated in korean.items():
        assert sorted(re.findall(r"{\d}", english)) == sorted(re.findall(r"{\d}", translated))
