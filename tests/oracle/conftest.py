import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

HASH_SEEDS = ("1", "2", "3")


@pytest.fixture(scope="module")
def workers():
    command = [sys.executable, str(Path(__file__).with_name("worker.py"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        yield [
            stack.enter_context(subprocess.Popen(command, env=os.environ | {"PYTHONHASHSEED": one}, **pipes))
            for one in HASH_SEEDS
        ]
