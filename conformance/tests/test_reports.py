"""Report files, baselines and differences."""

import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from harness import FAULTY, HERE, REFERENCE, harness, run, run_defect

BROKEN = "runtime.buffer.delete"
SELECTION = ["--exact", "--filter", BROKEN, "--filter", "op.add.f32"]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_a_plugins_text_stays_text(tmp_path):
    xml, html = tmp_path / "report.xml", tmp_path / "report.html"
    result = run_defect("markup", *SELECTION, "--junit", xml, "--html", html)
    markup = '<script>alert(1)</script>]]>"&'
    assert markup in result.checks["op.add.f32"]["message"] and "\x1b" not in result.text

    suite = ElementTree.parse(xml).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert markup in suite.find("testcase[@name='op.add.f32']/failure").get("message")

    page = Page(html.read_text())
    assert markup in page.text
    assert not [
        tag for tag, attributes in page.tags if tag in ("script", "link") or "src" in attributes
    ]
    assert ("td", {"class": "fail", "title": "op.add.f32: fail"}) in page.tags


@pytest.fixture
def broken_report(tmp_path):
    harness("run", FAULTY, *SELECTION, "--json", tmp_path / "broken.json", defect=BROKEN)
    return tmp_path / "broken.json"


def test_a_baseline_excuses_known_failures_only(broken_report):
    arguments = [*SELECTION, "--baseline", broken_report]
    known = run_defect(BROKEN, *arguments)
    assert (known.status, known.checks[BROKEN]["status"], known.checks[BROKEN]["known"]) == (
        0,
        "fail",
        True,
    )
    assert run_defect("markup", *arguments).status == 1
    fixed = run(REFERENCE, *arguments)
    assert (fixed.status, fixed.report["fixed"]) == (0, [BROKEN]) and "Fixed" in fixed.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_baseline_may_be_a_list_from_any_editor(tmp_path, encoding):
    baseline = tmp_path / "known.txt"
    baseline.write_bytes(f"# café\r\n\r\n  {BROKEN}\t# why\r\nop.gone.f32".encode(encoding))
    result = run_defect(BROKEN, *SELECTION, "--baseline", baseline)
    assert result.status == 0 and "op.gone.f32, and there is no such check" in result.text


@pytest.mark.parametrize(
    ("contents", "words"),
    [("a.b\nc.d, e.f", "line 2"), ('{"format": 2}', "format 2"), ('{"checks": [', "not a report")],
)
def test_a_bad_baseline_is_refused(tmp_path, contents, words):
    (tmp_path / "bad").write_text(contents)
    done = harness("run", REFERENCE, "--baseline", tmp_path / "bad")
    assert done.returncode == 2 and words in done.stderr


def test_diff(broken_report, tmp_path):
    good = tmp_path / "good.json"
    good.write_text(json.dumps(run(REFERENCE, *SELECTION).report))
    worse, better = harness("diff", good, broken_report), harness("diff", broken_report, good)
    assert (worse.returncode, worse.stdout) == (
        1,
        f"Regressed (1)\n  {BROKEN}: pass -> fail\nUnchanged (1)\n",
    )
    assert (better.returncode, better.stdout) == (
        0,
        f"Fixed (1)\n  {BROKEN}: fail -> pass\nUnchanged (1)\n",
    )


@pytest.mark.parametrize("name", ["report-format-1.json", "baseline.txt"])
def test_what_earlier_versions_wrote_still_opens(name):
    fixed = run(REFERENCE, *SELECTION, "--baseline", HERE / "fixtures" / name)
    assert (fixed.status, fixed.report["fixed"]) == (0, [BROKEN])
