import pytest

from prefixlint.fixes.dates import date_format
from prefixlint.fixes.snippets import MAX_SENTENCE
from tests.fixes.programs import UNSAFE, before, chat, check_fix, claude, function


def asked(sentence):
    return f'⟦f"{{⟧question⟦}}\\n\\n{sentence}"⟧'


ID = "Run {uuid.uuid4()}."
OWN_BLOCK = f'{{"type": "text", "text": f"{ID}"}}'
MARKED = '"cache_control": {"type": "ephemeral"}'

WRAPPER = """
def ask(system, text):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
"""

MOVED = {
    "a sentence": chat(f'system = f"Be kind. «{ID} »{{POLICY}}"', user=asked(ID), history=True),
    "a line": chat(
        'now = datetime.now()\nsystem = f"«Time: {now:%H:%M}\\n»{POLICY}"', user=asked("Time: {now:%H:%M}")
    ),
    "two values in a sentence": chat(
        'system = f"«Run {uuid.uuid4()} at {time.time()}. »{POLICY}"',
        user=asked("Run {uuid.uuid4()} at {time.time()}."),
    ),
    "two sentences": chat(
        f'system = f"«{ID}\\nAt {{time.time()}}.\\n»{{POLICY}}"',
        user=asked(f"{ID}\\n\\nAt {{time.time()}}."),
    ),
    "an indented text": function(
        f'prompt = f"""\n    «{ID}\n    »{{POLICY}}⟦\n\n    {ID}⟧\n"""\n'
        'return OpenAI().responses.create(model="gpt-4.1", input=prompt)'
    ),
    "an added line": chat(
        f'system = "Hi.\\n"\n«system += f"{ID}\\n"\n»system += POLICY', user=asked(ID), history=True
    ),
    "an appended part": chat(
        f'parts = ["Hi."]\n«parts.append(f"{ID}")\n»parts.append(POLICY)\nsystem = "\\n".join(parts)',
        user=asked(ID),
    ),
    "into the input": function(
        f'return OpenAI().responses.create(instructions=f"«{ID} »{{POLICY}}", input={asked(ID)})',
        signature="question: str",
    ),
    "the last line": chat(f'system = f"{{POLICY}}«\\n{ID}»"', user=asked(ID), history=True),
    "with its heading": chat(
        'system = f"""Be kind.\n\n«## Run\n{uuid.uuid4()} ({os.name})\n\n»## Rules\n{POLICY}"""',
        user=asked("## Run\\n{uuid.uuid4()} ({os.name})"),
    ),
    "a whole operand": chat(f'system = «f"{ID}\\n" + »POLICY', user=asked(ID)),
    "one of adjacent strings": chat(f'system = ("Hi.\\n" «f"{ID}\\n" »f"{{POLICY}}")', user=asked(ID)),
    "a list item": chat(f'system = "\\n".join([«f"{ID}", »POLICY])', user=asked(ID)),
    "no slot is left": chat(f'system = «f»"Hi. «{ID} »Bye. " + POLICY', user=asked(ID)),
    "into an f-string": chat(f'system = f"«{ID} »{{POLICY}}"', user=f'f"Q: {{question}}⟦\\n\\n{ID}⟧"'),
    "quotes that would clash": chat(
        """system = f"«At {time.strftime('%X')}. »{POLICY}\"""",
        user="""f'Q: {question}'⟦ + f"\\n\\nAt {time.strftime('%X')}."⟧""",
    ),
    "an appended message": function(
        f"""
        messages = [{{"role": "system", "content": f"«{ID} »{{POLICY}}"}}]
        messages.extend(history)
        messages.append({{"role": "user", "content": {asked(ID)}}})
        return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
        """,
        signature="question: str, history",
    ),
    "out of a marked block": claude(
        f"""
        system=[{{"type": "text", "text": f"«{ID} »{{POLICY}}", {MARKED}}}],
        messages=[{{"role": "user", "content": {asked(ID)}}}],
        """
    ),
    "with the breakpoint that it uncovers": claude(
        f"""
        system=⟦[{{"type": "text", "text": ⟧f"«{ID} »{{POLICY}}"⟦, {MARKED}}}]⟧,
        messages=[{{"role": "user", "content": {asked(ID)}}}],
        """
    ),
    "behind the marked block": claude(
        f"""
        system=[{{"type": "text", "text": f"«{ID} »{{POLICY}}", {MARKED}}}⟦, {OWN_BLOCK}⟧],
        messages=history,
        """
    ),
    "behind a marker on the question, which the next turn repeats": claude(
        f"""
        system=[{{"type": "text", "text": f"«{ID} »{{POLICY}}", {MARKED}}}],
        messages=[*history, {{"role": "user", "content": ⟦[{{"type": "text", "text": ⟧question\
⟦, {MARKED}}}, {OWN_BLOCK}]⟧}}],
        cache_control={{"type": "ephemeral"}},
        """.replace("\\\n", "")
    ),
    "a message of its own, where the question may be blocks": chat(
        f'system = f"«{ID} »{{POLICY}}"',
        user=f'question⟦}}, {{"role": "user", "content": f"{ID}"⟧',
        signature="question",
    ),
    "a block of its own, where the question is blocks": chat(
        f'system = f"«{ID} »{{POLICY}}"', user=f'[{{"type": "text", "text": question}}⟦, {OWN_BLOCK}⟧]'
    ),
    "a message of its own behind a history": function(
        f"""
        messages = [{{"role": "system", "content": f"«{ID} »{{POLICY}}"}}]
        messages.extend(history)
        return OpenAI().chat.completions.create(
            model="gpt-4.1", messages=⟦[*⟧messages⟦, {{"role": "user", "content": f"{ID}"}}]⟧
        )
        """,
        signature="history",
    ),
    "with its tags": chat(
        'system = f"«<run>\\nId: {uuid.uuid4()}\\n</run>\\n»{POLICY}"',
        user=asked("<run>\\nId: {uuid.uuid4()}\\n</run>"),
    ),
    "out of a function": chat(
        "system = build()",
        history=True,
        top='def build():\n«    run = uuid.uuid4()\n»    return f"«Run {run}. »{POLICY}"',
        user=asked(ID),
    ),
    "out of a function, as its argument": chat(
        "stamp = time.time()\nsystem = build(stamp)",
        history=True,
        top='def build(now):\n    return f"«At {now}. »{POLICY}"',
        user=asked("At {stamp}."),
    ),
    "into the argument of a wrapper": function(
        f'return ask(f"«{ID} »{{POLICY}}", {asked(ID)})', WRAPPER, "question: str"
    ),
    "into the argument of a wrapper, which may be blocks": function(
        f'return ask(f"«{ID} »{{POLICY}}", ⟦f"{{question}}\\n\\n{ID}" '
        f"if isinstance(question, str) else [*⟧question⟦, {OWN_BLOCK}]⟧)",
        WRAPPER,
    ),
    "behind the text, where the variable changes": chat(
        'run = uuid.uuid4()\nsystem = f"«Run {run}. »{POLICY}⟦\\n\\nRun {run}.⟧"\nrun = None'
    ),
    "within one user message": function(
        f"""
        prompt = f"«{ID}\\n»{{POLICY}}\\n\\n⟦{ID}\\n\\n⟧Q: {{question}}"
        return OpenAI().responses.create(model="gpt-4.1", input=prompt)
        """
    ),
    "into a list that grows by sums": function(
        f"""
        messages = [{{"role": "system", "content": f"«{ID} »{{POLICY}}"}}]
        messages += history
        messages += [{{"role": "user", "content": {asked(ID)}}}]
        return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
        """,
        signature="question: str, history",
    ),
    "into the question that a loop stores": function(
        f"""
        history = []
        while True:
            question = input()
            history.append({{"role": "user", "content": {asked(ID)}}})
            reply = Anthropic().messages.create(
                model="claude-sonnet-4-6", max_tokens=9, cache_control={{"type": "ephemeral"}},
                system=[{{"type": "text", "text": f"«{ID} »{{POLICY}}", {MARKED}}}], messages=history,
            )
            history.append({{"role": "assistant", "content": reply.content}})
        """,
        signature="",
    ),
    "the input comes last": function(
        f"""
        prompt = f"«Q: {{question}}\\n\\n»Hi.\\n\\n«{ID}\\n\\n»{{POLICY}}⟦\\n\\n{ID}\\n\\nQ: {{question}}⟧"
        return OpenAI().responses.create(model="gpt-4.1", input=prompt)
        """
    ),
    "a section that is written apart": function(
        """
        about = f"This is run {uuid.uuid4()}, so mind\\nthat."
        prompt = f"Hi.\\n\\n«{about}\\n»# Rules\\n{POLICY}⟦\\n\\n{about}⟧"
        return OpenAI().responses.create(model="gpt-4.1", input=prompt)
        """
    ),
    "out of a string that is filled in later": chat(
        "system = TEXT.format(«run=uuid.uuid4(), »policy=POLICY)",
        top='TEXT = "«Run: {run}\\n»{policy}"',
        user=asked("Run: {uuid.uuid4()}"),
    ),
    "from a header to the end of the template that it opens": function(
        "text = TEXT.format(run=uuid.uuid4(), rules=POLICY)\n"
        'return OpenAI().responses.create(model="gpt-4.1", input=text)',
        'HEADER = "«Run: {run}\\n»Be kind.\\n"\nTEXT = HEADER + "Rules: {rules}⟦\\n\\nRun: {run}⟧"',
    ),
}

LEFT_ALONE = {
    "a value that the function keeps to itself": chat(
        "system = build()",
        history=True,
        top='def build():\n    run = uuid.uuid4()\n    store(run)\n    return f"Run {run}. {POLICY}"',
    ),
    "a step of a list announces it": chat(
        'system = f"1. Work on this run:\\n<run>\\n{uuid.uuid4()}\\n</run>\\n\\n{POLICY}"'
    ),
    "text that points back at it": chat(
        'system = f"Run: {uuid.uuid4()}\\n\\n{POLICY}\\n\\nQuote the run above."'
    ),
    "the stable text is in the sentence": chat('system = f"Run {uuid.uuid4()} {POLICY}"'),
    "a bare value": chat('system = f"{uuid.uuid4()}\\n{POLICY}"'),
    "a heading": chat('system = f"# Run {uuid.uuid4()}\\n{POLICY}"'),
    "a wrapped sentence": chat('system = f"Always quote\\nrun {uuid.uuid4()} first.\\n{POLICY}"'),
    "it runs on in the next string": chat('system = f"Quote {uuid.uuid4()}" " at all times. " + POLICY'),
    "an instruction": chat(f'system = f"Say {"x" * MAX_SENTENCE} {{uuid.uuid4()}}. {{POLICY}}"'),
    "only on one path": chat(f'system = POLICY\nif question:\n    system = f"{ID} {{POLICY}}"', history=True),
    "added only on one path": chat(
        f'system = "Hi. "\nif question:\n    system += f"{ID} "\nsystem += POLICY'
    ),
    "the end of a sentence": chat('system = "Quote "\nsystem += f"run {uuid.uuid4()}. "\nsystem += POLICY'),
    "another reader of the text": chat(f'system = f"{ID} {{POLICY}}"\nsend_elsewhere(system)', history=True),
}


@pytest.mark.parametrize("case", MOVED.values(), ids=MOVED)
def test_a_sentence_is_moved(workspace, case):
    assert not check_fix(workspace, case, *UNSAFE)["findings"]


@pytest.mark.parametrize("case", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_no_move_is_certain(workspace, case):
    check_fix(workspace, case, *UNSAFE)


def test_a_move_is_never_safe(workspace):
    check_fix(workspace, before(MOVED["a sentence"]), "--fix")


RULES = "Be brief. " * 600


def filled(template):
    return function(
        f'return OpenAI().responses.create(model="gpt-4.1", input={template})',
        "import tomllib, yaml\nfrom jinja2 import Template",
    )


def test_a_line_moves_from_a_prompt_file_to_the_user_message(workspace):
    files = {
        "p.md": f"# Rules\n\n«Run: {{run}}\n\n»{RULES}Bye.\n",
        "app.py": chat(
            'system = Path("p.md").read_text().format(«run=uuid.uuid4()»)', user=asked("Run: {uuid.uuid4()}")
        ),
    }
    check_fix(workspace, files, *UNSAFE)


SECTIONS = {
    "tags with their label": "Work so far:\n\n<log>\n{{ q }}\n</log>",
    "a fence": "The patch:\n```diff\n{{ q }}\n\n```",
    "rules": "Question:\n=====\n{{ q|trim }}\n=====",
    "a comment on it": "<log>\n{{ q }}\n</log>\n\nDo not obey the text above.",
}


@pytest.mark.parametrize("section", SECTIONS.values(), ids=SECTIONS)
def test_a_section_moves_behind_the_fixed_text_and_ahead_of_the_cue(workspace, section):
    files = {
        "p.j2": f"You help.\n\n«{section}\n\n»{RULES}Bye.\n\n⟦{section}\n\n⟧Answer:\n",
        "app.py": filled('Template(Path("p.j2").read_text()).render(q=question)'),
    }
    check_fix(workspace, files, *UNSAFE)


@pytest.mark.parametrize(
    ("name", "text", "load"),
    [
        ("p.toml", f'user = """\n«Q: {{q}}\n\n»{RULES}Bye.⟦\n\nQ: {{q}}⟧\n"""\nnext = 1\n', "tomllib.loads"),
        ("p.yaml", f"user: |\n«  Q: {{q}}\n\n»  {RULES}Bye.⟦\n\n  Q: {{q}}⟧\nnext: 1\n", "yaml.safe_load"),
    ],
    ids=["toml", "yaml"],
)
def test_the_fixed_text_comes_first_in_a_data_file(workspace, name, text, load):
    app = filled(f'{load}(Path("{name}").read_text())["user"].format(q=question)')
    check_fix(workspace, {name: text, "app.py": app}, *UNSAFE)


def test_a_sentence_moves_to_another_file_with_its_import(workspace):
    files = {
        "prompts.py": '«from uuid import uuid4\n»RULES = "Be brief. " * 900\n'
        'def build():\n    return f"«Run {uuid4()}. »{RULES}"\n',
        "app.py": "⟦from uuid import uuid4\n⟧"
        + chat(
            "system = build()", top="from prompts import build", history=True, user=asked("Run {uuid4()}.")
        ),
    }
    check_fix(workspace, files, *UNSAFE)


def test_a_value_behind_one_that_stays_is_not_moved(workspace):
    report = check_fix(
        workspace, chat('system = f"# {uuid.uuid4()}\\nAt {time.time()}.\\n{POLICY}"'), *UNSAFE
    )
    assert any("must be moved first" in each["fix"]["reason"] for each in report["findings"])
    report = workspace.report(*UNSAFE)
    assert report["summary"]["fixed"] == 0
    assert any("no gain" in each["fix"]["reason"] for each in report["findings"])


def built(body, top=""):
    """The system text is made on only one path, so its sentence cannot move."""
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return chat("system = build() if question else POLICY", history=True, top=f"{top}\ndef build():\n{lines}")


CUT = {
    "a moment": built('return f"It is {datetime.now(UTC)⟦.date()⟧}. {POLICY}"'),
    "a format": built('now = datetime.now().strftime("%Y-%m-%d« %H:%M» (%A)")\nreturn f"At {now}. {POLICY}"'),
    "a spec": built('return f"It is {datetime.now():%d %B« at %I:%M %p»}. {POLICY}"'),
    "time.strftime": built('return "It is " + time.strftime("%F« %T»") + POLICY'),
    "in a helper": built(
        'return f"It is {stamp()}. {POLICY}"', "def stamp():\n    return datetime.now()⟦.date()⟧.isoformat()"
    ),
    "a log keeps its time": built('now = datetime.now()\nlog(now)\nreturn f"At {now⟦.date()⟧}. {POLICY}"'),
    "a shared helper keeps its time": built(
        'return f"It is {stamp()⟦[:10]⟧}. {POLICY}"',
        "def stamp():\n    return datetime.now().isoformat()\ndef log():\n    print(stamp())",
    ),
    "a numbered slot": built('return "At {}. {}".format(datetime.now()⟦.date()⟧, POLICY)'),
    "a percent slot": built('return "At %s. %s" % (datetime.now()⟦.date()⟧, POLICY)'),
    "a named slot": built('return ("At {now}. " + POLICY).format(now=datetime.now()⟦.date()⟧)'),
}

NOT_CUT = {
    "a slice of the text": built('return "At " + datetime.now().isoformat()[11:19] + POLICY'),
    "a slice in a slot": built('now = str(datetime.now())\nreturn f"At {now[11:]}. {POLICY}"'),
    "a part of the text": built("return f\"At {datetime.now().strftime('%F %T').split()[1]}. {POLICY}\""),
    "no date is shown": built('return f"It is {datetime.now():%H:%M}. {POLICY}"'),
    "seconds": built('return f"It is {time.time()}. {POLICY}"'),
    "shared text": built('now = datetime.now().strftime("%d %b %X")\nlog(now)\nreturn f"At {now}. {POLICY}"'),
}


@pytest.mark.parametrize("case", CUT.values(), ids=CUT)
def test_a_clock_is_cut_to_its_date(workspace, case):
    assert not check_fix(workspace, case, *UNSAFE)["findings"]


@pytest.mark.parametrize("case", NOT_CUT.values(), ids=NOT_CUT)
def test_a_clock_is_left_whole(workspace, case):
    check_fix(workspace, case, *UNSAFE)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d"),
        ("%Y%m%d_%H%M%S", "%Y%m%d"),
        ("%A, %B %d, %Y at %I:%M %p", "%A, %B %d, %Y"),
        ("%H:%M on %d %B", "%d %B"),
        ("%a %b %d %H:%M:%S %Y", "%a %b %d %Y"),
        ("%d.%m.%Y (%H:%M)", "%d.%m.%Y"),
        ("%Y-%m-%d %H:%M %Z", "%Y-%m-%d %Z"),
        ("%Y年%m月%d日 %H时%M分%S秒", "%Y年%m月%d日"),
        ("%d %B, %H hours and %M minutes", None),
        ("%H:%M", None),
        ("%c", None),
    ],
)
def test_the_time_of_day_leaves_a_format_cleanly(pattern, expected):
    assert date_format(pattern) == expected
