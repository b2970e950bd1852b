name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      # Some tests make a user namespace, which Ubuntu forbids by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test
      - run: scripts/test --oldest
        if: matrix.python == '3.11'

  # Many of the other tests need Linux: /proc, namespaces, or its resource limits.
  macos:
    runs-on: macos-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install --editable ".[dev]"
      - run: >-
          python -m pytest -n auto tests/search tests/titling tests/test_masking.py
          tests/test_settings.py tests/test_config_file.py tests/test_protocol_doc.py
          tests/server/test_background_title.py tests/server/test_fed_sessions.py
          tests/server/test_listing.py tests/server/test_protocol.py tests/server/test_rename.py

  windows:
    runs-on: windows-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install ".[dev]"
      - run: python -m pytest -m windows tests/windows
