"""A prompt is one row however it is sent, and a day's requests are charged once."""

import json

import pytest
from msgspec.structs import replace

from prefixlint.findings.adapters import with_unmarked_calls_noted
from prefixlint.findings.prompt_groups import group_by_prompt, is_scrap
from prefixlint.findings.prompts import merged
from prefixlint.model.evidence import Evidence
from prefixlint.model.report import Prompt, Size
from prefixlint.model.request import Anchor, Piece, Request
from prefixlint.model.site import Site
from tests.cli.workspace import BROKEN, HEADER, THREE_FILES, asker

BUILDER = HEADER + 'def build():\n    return f"It is {datetime.now()}. {POLICY}"\n'


def route(model):
    body = asker(system="build()").replace("gpt-4.1", model)
    return f"from openai import OpenAI\nfrom prompt import build\n{body}"


def month(report):
    return report["summary"]["total"]["usd_per_month"]


def test_three_routes_are_one_row_and_cost_the_dearest(workspace):
    workspace.write({"prompt.py": BUILDER, "a.py": route("gpt-5.4")})
    alone = workspace.report("--requests-per-day", "2000")
    workspace.write({"b.py": route("gpt-5.4"), "c.py": route("gpt-5.4-mini")})
    report = workspace.report("--requests-per-day", "2000")
    (prompt,) = report["prompts"]
    assert [site["path"] for site in prompt["sent"]] == ["a.py", "b.py", "c.py"]
    assert prompt["models"] == ["gpt-5.4", "gpt-5.4-mini"]
    assert month(report) == month(alone) == report["findings"][0]["cost"]["usd_per_month"] > 0


@pytest.mark.parametrize(
    "systems",
    [('"You bill. " + POLICY', '"You ship. " + POLICY'), ("SHORT", "SHORT")],
    ids=["a shared section", "a shared sentence"],
)
def test_prompts_that_only_share_some_text_stay_apart(workspace, systems):
    functions = (asker(name, system) for name, system in zip("ab", systems, strict=True))
    workspace.write({"app.py": HEADER + 'SHORT = "Be kind."\n' + "".join(functions)})
    assert len(workspace.report()["prompts"]) == 2


def test_a_size_is_the_typical_path_with_a_range(workspace):
    system = '"Be kind. " + (POLICY if settings.policy else "")'
    workspace.write({"app.py": f"import settings\n{HEADER}{asker(system=system)}"})
    (prompt,) = workspace.report()["prompts"]
    least, most = prompt["tokens_range"]
    assert least < 10 < 2_800 < prompt["tokens"] == most == prompt["stable_prefix_tokens"]
    assert prompt["tool_tokens"] == 0


@pytest.mark.parametrize(("name", "rows"), [("clock", 1), ("prompt", 1), ("chat", 1), ("maths", 0)])
def test_show_lists_a_prompt_for_each_file_that_has_a_part_in_it(workspace, name, rows):
    workspace.write(THREE_FILES)
    shown = workspace.run("show", f"app/{name}.py", "--format", "json")
    assert len(json.loads(shown.stdout)["prompts"]) == rows


def test_prompts_share_the_traffic_unless_an_override_gives_them_their_own(workspace):
    workspace.write({"a.py": BROKEN, ".prefixlint.yaml": "requests-per-day: 2000"})
    one = month(workspace.report())
    workspace.write({"b.py": BROKEN})
    assert month(workspace.report()) == one
    assert " up to $" in workspace.run("check").stdout
    override = "\noverrides: [{paths: [b.py], requests-per-day: 2000}]"
    workspace.write({".prefixlint.yaml": "requests-per-day: 2000" + override})
    assert month(workspace.report()) == pytest.approx(2 * one)
    assert month(workspace.report("--requests-per-day", "2000")) == one


def test_a_finding_has_its_facts_and_a_note_its_reason(workspace):
    workspace.write({"a.py": BROKEN, "b.py": BROKEN.replace("now()", "now().date()")})
    clock, date = workspace.report("--notes")["findings"]
    assert (clock["facts"]["evidence"], clock["facts"]["use"], clock["reason"]) == (
        "traced",
        "repeated",
        None,
    )
    assert clock["facts"]["gain"]["tokens"] == clock["cost"]["tokens_lost"]
    assert date["reason"]["name"] == "slow"


def test_a_clock_above_an_older_one_does_not_take_its_fingerprint(workspace):
    old = 'old = f"Then {datetime.now()}. "\n'
    workspace.write({"app.py": HEADER + asker(system="old + POLICY", before=old)})
    (before,) = workspace.report()["findings"]
    both = f'new = f"Now {{datetime.now()}}. "\n{old}'
    workspace.write({"app.py": HEADER + asker(system="new + old + POLICY", before=both)})
    added = min(workspace.report()["findings"], key=lambda each: each["locations"][0]["line"])
    assert added["fingerprint"] != before["fingerprint"]


@pytest.mark.parametrize(("is_legacy", "left"), [(True, 0), (False, 1)])
def test_a_baseline_of_the_first_version_accepts_a_line_that_is_now_graded_higher(workspace, is_legacy, left):
    workspace.write({"app.py": BROKEN})
    workspace.run("check", "--write-baseline", "old.json")
    baseline = json.loads((workspace.root / "old.json").read_text())
    ((use,),) = (record["uses"] for record in baseline["findings"].values())
    use["severity"] = "note"
    if is_legacy:
        del use["legacy"]
    workspace.write({"old.json": json.dumps(baseline)})
    assert len(workspace.findings("--baseline", "old.json")) == left


def test_no_text_is_moved_for_a_gain_that_the_cache_model_does_not_show(workspace):
    source = HEADER + asker(system='f"{POLICY}\\nRun {uuid.uuid4()}.\\nAnswer in JSON, and be brief."')
    workspace.write({"app.py": source})
    report = workspace.report("--notes", "--fix", "--unsafe-fixes")
    assert [each["reason"]["name"] for each in report["findings"]] == ["small-gain"]
    assert (workspace.root / "app.py").read_text() == source


def test_a_finding_that_is_left_out_takes_nothing_from_the_total(workspace):
    workspace.write({"app.py": HEADER + asker(system='f"{uuid.uuid4()} {datetime.now():%H:%M}. {POLICY}"')})
    both, clock = workspace.report(), workspace.report("--select", "clock-in-prefix")
    for report in both, clock:
        dearest = report["findings"][0]["cost"]["usd_per_1k_requests"]
        assert report["summary"]["total"]["usd_per_1k_requests"] == pytest.approx(dearest)


def test_what_stands_in_the_way_on_another_route_is_named(workspace):
    workspace.write({"prompt.py": BUILDER.replace("400", "900"), "a.py": route("gpt-5.4")})
    claude = route("claude-haiku-4-5").replace("from openai import OpenAI", "import litellm")
    workspace.write({"b.py": claude.replace("OpenAI().chat.completions.create", "litellm.completion")})
    (clock,) = workspace.report("--select", "clock-in-prefix")["findings"]
    assert any("claude-haiku-4-5" in each for each in clock["cost"]["obstacles"])


def test_a_call_that_sees_only_tools_is_a_route_of_the_longest_text_that_reaches_it():
    call, long, short = (Site("app.py", line, 0, line, 9) for line in (1, 2, 3))
    tools = Piece("text", "tools", 0, 0, "Finds an order. " * 50, call)
    requests = [
        Request(call, Anchor.CALL, (tools, Piece("history", "history", 1, 1, "", call)), sent=(call,)),
        *(
            Request(
                site, Anchor.PART, (Piece("text", "system", 0, 0, "Be kind. " * count, site),), sent=(call,)
            )
            for site, count in ((long, 400), (short, 40))
        ),
    ]
    assert group_by_prompt(requests, lambda site: "") == [[1, 0], [2]]
    unrelated = [requests[0], *(replace(one, sent=()) for one in requests[1:])]
    assert group_by_prompt(unrelated, lambda site: "") == [[0], [1], [2]]


@pytest.mark.parametrize(("most", "size"), [(None, (2_300, 300)), (100, (100, 0))])
def test_a_route_that_is_partly_seen_is_filled_in_from_the_others(most, size):
    def seen(size):
        site = Site("app.py", 1, 0, 1, 9)
        prompt = Prompt("one", site, "", "gpt-4.1", False, True, False, 0, None, (), size=size)
        return replace(prompt, written=4 * (size.tokens - size.tools))

    prompt = merged([seen(Size(100, 0, most)), seen(Size(2_000)), seen(Size(310, tools=300))])
    assert (prompt.size.tokens, prompt.size.tools) == size


def test_a_template_is_no_prompt_beside_the_one_that_fills_it(workspace):
    loader = 'from pathlib import Path\ndef load_prompt():\n    return Path("rules.md").read_text()\n'
    sender = asker(system="load_prompt().format(shop=SHOP)")
    rules = "You sort the mail of a shop. " * 20 + "{shop}" + " Be kind to all." * 20
    workspace.write({"app.py": f'{HEADER}SHOP = "Acme"\n{loader}{sender}', "rules.md": rules})
    assert len(workspace.report()["prompts"]) == 1


def test_a_copy_of_an_agent_does_not_hide_what_the_original_holds(workspace):
    jobs = [f"job{number}" for number in range(30)]
    source = "from langchain.agents import create_agent\n" + "".join(
        f'def {job}(path: str):\n    """Does {job}."""\n' for job in jobs
    )
    made = f'create_agent("openai:gpt-4.1", [{", ".join(jobs)}], system_prompt=POLICY)'
    workspace.write({"app.py": f"{HEADER}{source}def make(config):\n    return {made}.with_config(config)\n"})
    (prompt,) = workspace.report()["prompts"]
    assert prompt["tokens"] - 2_800 >= prompt["tool_tokens"] > 30 * 20


@pytest.mark.parametrize("is_open", [False, True])
def test_a_view_without_its_call_learns_whether_the_call_places_markers(is_open):
    here, there = Site("app.py", 1, 0, 1, 9), Site("app.py", 2, 0, 2, 9)
    view = Request(here, Anchor.MESSAGES, (), sent=(there,), may_be_marked=True)
    call = Request(there, Anchor.CALL, (), sent=(there,), may_be_marked=is_open)
    assert with_unmarked_calls_noted([view, call])[0].calls_lack_markers is not is_open


def test_a_first_message_that_is_chosen_has_the_size_of_its_usual_arm(workspace):
    messages = '[{"role": "user", "content": "Hello."} if brief() else {"role": "user", "content": POLICY}]'
    call = f'OpenAI().chat.completions.create(model="gpt-4.1", messages={messages})'
    workspace.write({"app.py": f"from moods import brief\n{HEADER}def answer():\n    return {call}\n"})
    (prompt,) = workspace.report()["prompts"]
    assert prompt["tokens"] >= 2_800


@pytest.mark.parametrize(
    ("part", "link", "scrap"),
    [
        ("user", Evidence.INFERRED, True),
        ("system", Evidence.INFERRED, False),
        ("user", Evidence.TRACED, False),
    ],
)
def test_a_few_words_that_may_reach_a_call_are_no_prompt(part, link, scrap):
    site = Site("app.py", 1, 0, 1, 9)
    assert (
        is_scrap(Request(site, Anchor.MESSAGES, (Piece("text", part, 0, 0, "Go on.", site),), link=link))
        is scrap
    )


def test_a_system_message_behind_the_history_is_no_part_of_the_size(workspace):
    system = '{"role": "system", "content": POLICY}'
    call = f'OpenAI().chat.completions.create(model="gpt-4.1", messages=[{system}, *history, {system}])'
    workspace.write({"app.py": f"{HEADER}def answer(history):\n    return {call}\n"})
    (prompt,) = workspace.report()["prompts"]
    assert 2_800 <= prompt["tokens"] < 2_900
