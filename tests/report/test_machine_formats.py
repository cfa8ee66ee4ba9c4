import json
import os
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace

from prefixlint.catalog.rules import load_rules
from prefixlint.model.report import Report, Skipped
from prefixlint.report import render
from tests.report.samples import (
    CLOCK,
    COMPARISON,
    PLACED,
    REPORT,
    SENT,
    at,
    large_report,
    report_full_of,
    report_with,
)

NOTEBOOK = report_with(locations=(at("placed", 7, "x = y", "y", path="a.ipynb", cell=3),))


def parsed(report, format):
    return json.loads(render(report, format))


def has(document, **expected):
    return {key: document[key] for key in expected} == expected


def sarif_run(report):
    return parsed(report, "sarif")["runs"][0]


def start_line(location):
    return location["physicalLocation"]["region"]["startLine"]


def test_json_has_the_public_keys():
    document = parsed(replace(REPORT, skipped=(Skipped("old.py", "syntax"),)), "json")
    (finding,), (prompt,) = document["findings"], document["prompts"]
    assert has(document, schema=1, comparison=None)
    assert has(finding, rule="clock-in-prefix", severity="error", confidence="high", fingerprint="clock")
    assert has(finding, message=CLOCK.message, help=CLOCK.help)
    assert has(finding["locations"][0], role="placed", path="app/context.py", line=93, column=1, cell=None)
    assert has(finding["locations"][1], role="made", line=77, column=11, label="made here")
    assert has(finding["cost"], model="gpt-4.1", model_assumed=False, tokens_lost=5570, at_least=False)
    assert has(finding["cost"], usd_per_1k_requests=11.355, usd_per_month=None)
    assert finding["cost"]["assumptions"] == ["every request falls in a new minute"]
    assert has(prompt, path="app/llm.py", line=153, model="gpt-4.1", complete=False)
    assert has(prompt, stable_prefix_tokens=72, minimum_tokens=1024)
    assert has(document["summary"], files=212, prompts=1, skipped=[{"path": "old.py", "reason": "syntax"}])
    assert has(document["summary"], errors=1, warnings=0, notes_hidden=2, prompts_partly_seen=1)
    assert has(document["summary"]["total"], usd_per_1k_requests=11.355, at_least=False)


def test_json_has_the_comparison():
    comparison = parsed(replace(REPORT, comparison=COMPARISON), "json")["comparison"]
    assert has(comparison, ref="origin/main", new=1, unchanged=3)
    assert [finding["rule"] for finding in comparison["fixed"]] == ["unstable-order"]
    assert has(
        comparison["prompts"][0], line=153, stable_before=5642, stable_after=72, usd_per_1k_after=8.355
    )


@pytest.mark.parametrize(
    "report",
    [
        Report((), (), 0),
        REPORT,
        NOTEBOOK,
        large_report(4),
        report_full_of("a b\n{0}é"),
        report_with(rule="own"),
    ],
)
def test_sarif_passes_its_schema(report):
    if not (schema := os.environ.get("SARIF_SCHEMA")):
        pytest.skip("set SARIF_SCHEMA to a copy of sarif-schema-2.1.0.json")
    jsonschema.validate(parsed(report, "sarif"), json.loads(Path(schema).read_bytes()))


def test_sarif_has_help_fingerprint_and_related_locations():
    run = sarif_run(REPORT)
    (result,) = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == "clock-in-prefix"
    assert load_rules()["clock-in-prefix"].bad in rule["help"]["markdown"]
    assert has(
        result,
        level="error",
        partialFingerprints={"prefixlint/v1": "clock", "primaryLocationLineHash": "clock"},
    )
    assert [start_line(each) for each in result["locations"] + result["relatedLocations"]] == [
        93,
        77,
        40,
        1,
        153,
    ]


def test_sarif_flows_from_made_to_sent_along_one_branch():
    branch = [replace(each, site=replace(each.site, line=999, end_line=999)) for each in (PLACED, SENT)]
    (result,) = sarif_run(report_with(locations=(*CLOCK.locations, *branch)))["results"]
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [start_line(step["location"]) for step in steps] == [77, 40, 93, 153]


def test_a_step_behind_the_placement_follows_it_in_the_flow():
    returned = [at("via", 120, "return [text]", span) for span in ("text", "[text]")]
    (result,) = sarif_run(report_with(locations=(*CLOCK.locations, *returned)))["results"]
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [start_line(step["location"]) for step in steps] == [77, 40, 93, 120, 153]


def test_sarif_describes_a_rule_of_the_users_own():
    run = sarif_run(report_with(rule="own-rule"))
    rule = run["tool"]["driver"]["rules"][run["results"][0]["ruleIndex"]]
    assert rule["id"] == "own-rule" and CLOCK.help in rule["help"]["text"]


def test_sarif_escapes_uris_placeholders_and_links():
    run = sarif_run(report_full_of("a b#{0}[x](1)"))
    (result,), (skipped,) = run["results"], run["invocations"][0]["toolExecutionNotifications"]
    assert result["message"]["text"].startswith("a b#{{0}}[x]\\(1)\n")
    for entry in (result, skipped):
        uri = entry["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert uri == "a%20b%23%7B0%7D%5Bx%5D%281%29"


def test_github_annotates_the_line_to_edit():
    assert render(REPORT, "github").startswith(
        "::error file=app/context.py,line=93,endLine=93,col=1,endColumn=6,"
        f"title=prefixlint (clock-in-prefix)::{CLOCK.message}%0Amade: app/context.py:77%0A"
    )


def test_github_calls_a_note_a_notice():
    commands = [line.split()[0] for line in render(large_report(4), "github").splitlines()[:4]]
    assert commands == ["::error", "::error", "::warning", "::notice"]


def test_github_gives_no_columns_for_several_lines():
    location = replace(PLACED, site=replace(PLACED.site, end_line=95))
    assert "line=93,endLine=95,title=" in render(report_with(locations=(location,)), "github")


def test_github_escapes_its_separators():
    output = render(report_full_of("a,b::%0A"), "github")
    assert output.startswith("::error file=a%2Cb%3A%3A%250A,line=3,") and ")::a,b::%250A%0A" in output


def test_gitlab():
    (issue,) = parsed(REPORT, "gitlab")
    assert has(issue, check_name="clock-in-prefix", severity="major", fingerprint="clock")
    assert issue["description"] == f"{CLOCK.message}; $11.36 per 1,000 requests; {CLOCK.help}"
    assert issue["location"] == {"path": "app/context.py", "lines": {"begin": 93, "end": 93}}
    assert parsed(Report((), (), 0), "gitlab") == []


def test_a_notebook_line_is_never_passed_off_as_a_line_of_the_file():
    assert start_line(sarif_run(NOTEBOOK)["results"][0]["locations"][0]) == 1
    assert parsed(NOTEBOOK, "gitlab")[0]["location"]["lines"]["begin"] == 1
    assert "file=a.ipynb,line=1," in render(NOTEBOOK, "github")
    for format in ("sarif", "gitlab", "github"):
        assert "cell 3, line 7: the time" in render(NOTEBOOK, format)
    assert has(parsed(NOTEBOOK, "json")["findings"][0]["locations"][0], cell=3, line=7)
