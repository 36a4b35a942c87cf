# Test on all three systems. docs/confinement.md says what has been run where.
name: tests

on: [push, pull_request]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  installed:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --constraint constraints.txt .
      - name: Start the course, check an answer, and grade a class
        run: python .ci/try_install.py
      - name: Test what differs between the systems
        run: >-
          python run.py pytest -k "not forked"
          tests/test_windows.py tests/autograder/grading/test_limits.py tests/autograder/grading/test_damaged.py
