"""`rules/recording/`, as prefixlint hands it to the recorded process."""

from __future__ import annotations

import json
from typing import Any

from .environment import FACTS as _VARIABLE
from .environment import SETTINGS

FACTS: dict[str, Any] = json.loads(SETTINGS[_VARIABLE])
