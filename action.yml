name: prefixlint
description: Fail a pull request that breaks LLM prompt caching, and say what the break costs.
branding:
  icon: zap
  color: orange

inputs:
  paths:
    description: The files and folders to report on, one to a line.
    default: .
  base:
    description: >-
      Report only what is new since the merge base with this ref. The default is the pull request's target
      branch, and `none` reports everything. It needs a checkout with fetch-depth 0.
    default: ""
  fail-on:
    description: >-
      The lowest severity that fails the step, one of error, warning, note and never. The default is
      `fail-on` in the config, or warning.
    default: ""
  config:
    description: A TOML or YAML file to read the settings from, in place of the project's own.
    default: ""
  sarif-file:
    description: Where to write a SARIF report as well.
    default: ""
  python-version:
    description: The Python that runs prefixlint, 3.11 or later. It need not be the project's.
    default: "3.12"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # -I keeps a venv.py or pip.py in the pull request from being run.
    - name: Install prefixlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/prefixlint"
        "$RUNNER_TEMP/prefixlint/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Check prompts
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: PATH="$RUNNER_TEMP/prefixlint/bin:$PATH" bash "$GITHUB_ACTION_PATH/scripts/action.sh"
