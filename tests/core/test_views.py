import re

from tests.oracle import ROOT


def test_only_the_core_looks_inside_an_array():
    sources = [path for path in (ROOT / "xp_cuda").rglob("*.py") if path.parent.name != "_core"]
    inside = re.compile(r"(?<!self)\._(storage|offset|layout)\b")
    assert sources and not [path for path in sources if inside.search(path.read_text("utf-8"))]
