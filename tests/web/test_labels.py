import re

from tests.conftest import ROOT

STATIC = ROOT / "t2sql/web/static"
KOREAN = dict(re.findall(r'(?m)^  "?(.+?)"?:\s+"(.+)",$', (STATIC / "js/korean.js").read_text("utf-8")))
CODE = "".join(path.read_text("utf-8") for path in STATIC.rglob("js/**/*.js") if path.name != "korean.js")


def test_each_label_has_its_korean_with_the_same_values():
    first = r"\b(?:t|nothing|section|field|numeric|picker)\(\s*"
    second = r'\b(?:button|action)\(\s*"[\w.]+",\s*'
    used = re.findall(rf'(?:{first}|{second})"(.+?)"', CODE)
    assert len(used) > 150
    assert set(used) - KOREAN.keys() == set()
    for english, translated in KOREAN.items():
        assert sorted(re.findall(r"{\d}", english)) == sorted(re.findall(r"{\d}", translated))
