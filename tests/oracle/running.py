"""Handing programs to a worker.

PREFIXLINT_PROGRAMS sets how many are drawn, and PREFIXLINT_SEED draws others.
"""

import json
import os

COUNT = int(os.environ.get("PREFIXLINT_PROGRAMS", "150"))
SEED = int(os.environ.get("PREFIXLINT_SEED", "1"))


def run(worker, root, runs):
    print(json.dumps({"root": str(root), "runs": runs}), file=worker.stdin, flush=True)
    answer = json.loads(worker.stdout.readline())
    assert "error" not in answer, answer["error"]
    return answer["requests"]
