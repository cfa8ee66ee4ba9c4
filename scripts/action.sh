#!/usr/bin/env bash
# The last step of action.yml. Inputs arrive as variables, so that none is ever read as shell code.
set -euo pipefail

base=${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
arguments=()
if [ -n "$base" ] && [ "$base" != none ]; then
    # Against a base the notes are few: those of this change, and its edits to cached prefixes.
    arguments+=("--base=$base" --notes)
fi
if [ -n "${INPUT_CONFIG:-}" ]; then
    arguments+=("--config=$INPUT_CONFIG")
fi
arguments+=(--)
while read -r path; do
    if [ -n "$path" ]; then
        arguments+=("$path")
    fi
done <<<"${INPUT_PATHS:-.}"

prefixlint check --fail-on never --format markdown "${arguments[@]}" >>"$GITHUB_STEP_SUMMARY"
if [ -n "${INPUT_SARIF_FILE:-}" ]; then
    prefixlint check --fail-on never --format sarif "--output=$INPUT_SARIF_FILE" "${arguments[@]}"
fi
prefixlint check ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} --format github "${arguments[@]}"
