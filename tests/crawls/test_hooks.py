import re

from crawls.models import Record
from crawls.options import rule_checks
from tests.support.crawling import crawl, outcomes, visit
from tests.support.product import ROOT
from tests.support.server import page


def test_the_manuals_hooks_work_and_one_that_raises_fails_its_visit_alone(
    db, serve, settings, tmp_path, monkeypatch, capsys
):
    manual = (ROOT / "docs/scrapy.md").read_text()
    (tmp_path / "myhooks.py").write_text(re.search(r"```python\n(.*?)```", manual, re.S)[1])
    monkeypatch.syspath_prepend(tmp_path)
    settings.WEBCRAWL_HOOKS = re.search(r"WEBCRAWL_HOOKS=(\S+)", manual)[1].split(",")
    site = serve({"/": page("tea[ad]", "/print/a", "/m/a", "/gone", "/odd"), "/a": page("cup"), "/odd": "<b>x</b>"})
    done = crawl(site.url, rules=rule_checks.check([{"fields": {"name": "p", "other": "b"}}]))
    assert outcomes(done) == {
        "/": "stored",
        "/print/a": "excluded",
        "/a": "stored",
        "/gone": "http_error",
        "/odd": "error",
    }
    assert sorted(record.values["name"] for record in Record.objects.all()) == ["CUP", "TEA"]
    assert site.requests[-1].headers["X-Team"] == "library"
    assert "hook record raised KeyError" in visit(done, "/odd").reason
    assert f"{site.url}gone http_error" in capsys.readouterr().out
