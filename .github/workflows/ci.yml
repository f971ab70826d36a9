# Runs every check of the project, as `.ci/run` does on a developer's machine.
name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    # Later Ubuntus block the user namespaces that the local sandbox needs.
    runs-on: ubuntu-22.04
    timeout-minutes: 90
    container:
      # The tests install Debian's packages, and Ubuntu has Chromium only as a snap.
      image: rust:1.95-bookworm
      # bubblewrap cannot make a jail in an ordinary container, and the tests need ended processes to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - name: Run the checks
        run: |
          git config --global --add safe.directory "$PWD"
          .ci/run
