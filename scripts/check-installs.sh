#!/usr/bin/env bash
# Installs prefixlint outside the checkout, from a wheel built from the sdist and from the git URL of the last
# commit. Each install must find and price a clock, which takes the rules and the vocabulary, and must record a
# program in another environment, which takes the files that are injected.
# Usage: scripts/check-installs.sh [PYTHON], where PYTHON has the `build` package.
set -euo pipefail
python=${1:-python3}
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/project"
cat >"$scratch/project/app.py" <<'PYTHON'
from datetime import datetime

from openai import OpenAI

POLICY = "Refunds take five working days. " * 400


def answer(question):
    system = f"It is {datetime.now()}.\n{POLICY}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    return OpenAI().chat.completions.create(model="gpt-5.4", messages=messages)
PYTHON

# Its only peer is a socket of its own that never answers, so the reply can only be a canned one.
cat >"$scratch/ask.py" <<'PYTHON'
import json
import socket
from urllib.request import urlopen

with socket.create_server(("127.0.0.1", 0)) as server:
    url = f"http://127.0.0.1:{server.getsockname()[1]}/v1/chat/completions"
    body = {"model": "gpt-5.4", "messages": [{"role": "user", "content": "Where is my parcel?"}]}
    assert json.load(urlopen(url, json.dumps(body).encode(), timeout=5))["choices"]
PYTHON
"$python" -m venv --without-pip "$scratch/bare"

check_install() {
    local name=$1 requirement=$2 status=0
    "$python" -m venv "$scratch/$name"
    "$scratch/$name/bin/pip" install -q --disable-pip-version-check "$requirement"
    (cd "$scratch/project" && "$scratch/$name/bin/prefixlint" check --format json >"$scratch/$name.json") || status=$?
    "$python" - "$name" "$status" "$scratch/$name.json" <<'PYTHON'
import json
import sys

name, status, path = sys.argv[1:]
assert status == "1", f"exit status {status}"
with open(path) as file:
    (finding,) = json.load(file)["findings"]
assert (finding["rule"], finding["locations"][0]["line"]) == ("clock-in-prefix", 9), finding
assert finding["cost"]["usd_per_1k_requests"] > 0, finding
print(f"The {name} install reports the clock.")
PYTHON
    (cd "$scratch" && "$name/bin/prefixlint" record --offline --output "$name.jsonl" -- bare/bin/python ask.py)
    grep -q "Where is my parcel" "$scratch/$name.jsonl"
    echo "The $name install records a request."
}

# With neither --sdist nor --wheel, build makes the wheel from the sdist.
"$python" -m build --outdir "$scratch/dist" "$checkout" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
check_install wheel "$scratch"/dist/*.whl
check_install git "git+file://$checkout"
