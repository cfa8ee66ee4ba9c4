import pytest

from prefixlint.fixes.dates import date_format
from prefixlint.fixes.sentences import MAX_SENTENCE
from tests.fixes.programs import UNSAFE, before, chat, check_fix, claude, function


def asked(sentence):
    return f'⟦f"{{⟧question⟦}}\\n\\n{sentence}"⟧'


ID = "Run {uuid.uuid4()}."
OWN_BLOCK = f'{{"type": "text", "text": f"{ID}"}}'
MARKED = '"cache_control": {"type": "ephemeral"}'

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
    "an indented text": chat(
        f'system = f"""\n    «{ID}\n    »{{POLICY}}⟦\n\n    {ID}⟧\n"""', signature="question: list"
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
        signature="question, history",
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
    "behind the text, where the question may be blocks": chat(
        f'system = f"«{ID} »{{POLICY}}⟦\\n\\n{ID}⟧"', signature="question: list"
    ),
    "behind the text, where the variable changes": chat(
        'run = uuid.uuid4()\nsystem = f"«Run {run}. »{POLICY}⟦\\n\\nRun {run}.⟧"\nrun = None'
    ),
    "within one user message": function(
        f"""
        prompt = f"«{ID}\\n»{{POLICY}}\\n{{question}}⟦\\n\\n{ID}⟧"
        return OpenAI().responses.create(model="gpt-4.1", input=prompt)
        """
    ),
    "in a string that is filled in later": chat(
        "system = TEXT.format(run=uuid.uuid4(), policy=POLICY)",
        top='TEXT = "«Run: {run}\\n»{policy}⟦\\n\\nRun: {run}⟧"',
    ),
}

LEFT_ALONE = {
    "the history would still be lost": chat(
        "system = build()", history=True, top=f'def build():\n    return f"{ID} {{POLICY}}"'
    ),
    "the stable text is in the sentence": chat('system = f"Run {uuid.uuid4()} {POLICY}"'),
    "a bare value": chat('system = f"{uuid.uuid4()}\\n{POLICY}"'),
    "a heading": chat('system = f"# Run {uuid.uuid4()}\\n{POLICY}"'),
    "in tags": chat('system = f"<run>\\nId: {uuid.uuid4()}\\n</run>\\n{POLICY}"'),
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


def test_a_line_moves_to_the_end_of_a_prompt_file(workspace):
    files = {
        "p.md": "# Rules\n\n«Run: {run}\n\n»" + "Be brief. " * 600 + "Bye.⟦\n\nRun: {run}⟧\n",
        "app.py": chat('system = Path("p.md").read_text().format(run=uuid.uuid4())'),
    }
    check_fix(workspace, files, *UNSAFE)


def built(body, top=""):
    """The system text is made far from the user's message, so nothing can move there."""
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return chat("system = build()", history=True, top=f"{top}\ndef build():\n{lines}")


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
