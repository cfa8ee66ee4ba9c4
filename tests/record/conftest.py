from functools import partial

import pytest

from tests.record.running import run_source
from tests.record.server import Server


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def record(server, tmp_path):
    return partial(run_source, server, tmp_path)
