"""The schema that is read from the source of a model is the one that pydantic makes of it."""

import json

import pytest

from tests.projects.analysis import report_on, write_files

IMPORTS = """
from datetime import datetime
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal, Optional
from pydantic import BaseModel, Field
"""

SENDS = """
from openai import OpenAI
def answer():
    OpenAI().responses.parse(model="gpt-4.1", instructions="Fill it in.", text_format=Form)
"""

MODELS = {
    "scalars": '''
class Form(BaseModel):
    """An order.

    It is for one shop.
    """
    shop_name: str
    count: int = 3
    price: float = Field(..., ge=0, description="In cents")
    urgent: bool = Field(False, description="Today")
    due: datetime
    anything: Any
''',
    "collections": """
class Form(BaseModel):
    tags: list[str] = Field(default_factory=list, max_length=4)
    sizes: dict[str, int]
    extra: dict
    unique: set[int]
    note: Optional[str] = None
    either: int | str
""",
    "choices": """
Speed = Literal["slow", "fast"]
class Colour(str, Enum):
    RED = "red"
    BLUE = "blue"
class Level(IntEnum):
    LOW = 1
    HIGH = 2
class Form(BaseModel):
    kind: Literal["form"]
    speed: Speed
    colour: Colour = Colour.RED
    level: Level | None = None
""",
    "nested and inherited": """
class Part(BaseModel):
    label: Annotated[str, Field(description="Short", min_length=1)]
    parts: list["Part"] = []
class Base(BaseModel):
    id: int = Field(json_schema_extra={"unit": "none"})
class Form(Base):
    main: Part
    spares: list[Part]
""",
}


@pytest.mark.parametrize("source", MODELS.values(), ids=MODELS)
def test_the_schema_is_that_of_pydantic(source, tmp_path):
    write_files(tmp_path, {"app.py": IMPORTS + source + SENDS})
    (prompt,) = report_on(tmp_path).prompts
    read = "".join(segment.text for segment in prompt.segments if segment.part == "schema")
    scope = {}
    exec(IMPORTS + source, scope)
    assert read == json.dumps(scope["Form"].model_json_schema())
