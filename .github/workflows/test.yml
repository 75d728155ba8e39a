name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install the grader's sandbox
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Put Chrome on PATH (macOS)
        if: runner.os == 'macOS'
        run: echo "/Applications/Google Chrome.app/Contents/MacOS" >> "$GITHUB_PATH"
      - name: Put Chrome on PATH (Windows)
        if: runner.os == 'Windows'
        shell: pwsh
        run: Add-Content $env:GITHUB_PATH "C:\Program Files\Google\Chrome\Application"
      - name: Drop the pins, to meet the newest dependencies
        if: github.event_name == 'schedule'
        shell: bash
        run: ": > pins.txt"
      - run: python start.py test
