"""Budgets. They count steps, never seconds, so every machine gets the same result.

Reaching one never drops what was built: the rest becomes an Unknown that names the budget.
"""

STEPS_PER_ROOT = 20_000
"""Expressions evaluated for one anchor, with each line of a definition that it pulls in counted as one."""

STEPS_PER_READING = 6_000
"""What each request or system text of a root may still spend, however much the code around it has taken."""

STEPS_PER_LATE_SLOT = 500
"""What a value in the system text may still spend when the text ahead of it has taken the rest."""

LAST_READING = 40_000
"""From this step on, a root's remaining requests get no share of their own."""

LAST_CLIMB = 5_000
"""From this step on, a call to a model leaves what its callers hand it to their own roots."""

LAST_ADAPTER_CLIMB = 800
"""Likewise in one provider's adapter among several, unless it matters where its markers stand."""

LAST_STEP = 80_000
"""Once its budget is spent, an anchor only finishes what it has begun. At this step it is stopped."""

STEPS_PER_CALLER = 8_000
"""The share of one caller's argument, so that a costly caller cannot starve the others."""

STEPS_PER_SLOT = 1_500
"""The share of one value in the system text in which the index sees no text."""

STEPS_PER_INPUT = 600
"""Likewise in a user message, where such a value is nearly always the input."""

EXPRESSIONS_PER_VALUE = 150
"""For a slot or field in which the index sees no long text or source. Then its provenance stands in."""

STEPS_PER_LOOP = 3_000
"""The share of one loop. Its remaining passes are run as one."""

PATHS_PER_OPERATION = 48
"""One operation is applied on this many paths at the most."""

STEPS_PER_EFFECT = 1_000
"""The share of a call that is followed only for what it changes."""

CONDITION_EXPRESSIONS = 200
"""For telling whether a condition inside the stable prefix is fixed, or whether a value is ever placed."""

RECEIVER_EXPRESSIONS = 120
"""For finding the object that a method is called on, before the method's name is tried in its place."""

PROBED_EXPRESSIONS = 80
"""For deciding any other condition. Most stay open however long they are looked at."""

SHORT_VALUE = 40
PIECES_OF_A_SHORT_VALUE = 8
"""A choice among more texts than this, each of fewer characters than that, is a word such as a language."""

FORKED_PIECES = 2_000
"""Beyond this many pieces in a request, a fork adds one arm and no more."""

FEW_VARIANTS = 6
PIECES_OF_VARIANTS = 200
"""Of more variants, those after this many pieces are left out, so that the first are read whole."""

CALL_DEPTH = 12
"""Calls within calls that are entered. Real faults lie a median of seven calls from their anchor."""

FEW_CALLERS = 2
"""With more, an object of a declared class is read from the class and not from each caller."""

SETTING_CALLERS = 12
SETTING_LEVELS = 3
"""Through how many callers, and how far up, an argument such as a flag is followed."""

NESTED_CHOICES = 8
"""Conditions within conditions that are told apart for whether a dict has a key."""

CHOICE_ARMS = 16
"""Entries of a dict or list that an unknown key may select."""

EDITED_PATHS = 64
"""Paths through the optional members of a list that an edit by position tells apart."""

UNROLLED_ITEMS = 64
"""Longer loops are run once for all items. Prompts have tables of some dozens of sections or slots."""

PROBED_LINES = 6
"""A condition looks only into functions this short, since most conditions stay open anyway."""

TEXT_LENGTH = 4_000_000
"""Characters in one string: about the largest context window."""

DATA_FILE_LENGTH = 300_000
"""Characters of JSON, YAML or TOML that are parsed. A larger file with no slots counts as fixed text."""

PARTS = 20_000
"""Parts of one string or list, and pieces of one request."""

REQUESTS_PER_ANCHOR = 64
"""One for each caller that supplies its own text."""

NESTING = 1_000
"""Texts and blocks inside one another. Content can hold itself."""

DUMP_DEPTH = 24
"""Nesting of a dumped structure. A structure can hold itself."""

OWN_PROMPT_LENGTH = 400
"""Characters. A caller that passes less in the newest message is asking a question, not bringing a prompt."""
