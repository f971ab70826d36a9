# Builds the archive and the wheel for each system. A tag also drafts a release with them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  profile:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Train a profile for the guided build
        run: |
          rustup toolchain install stable --profile minimal --component llvm-tools
          rustup default stable
          scripts/system-packages nginx wrk postgresql
          scripts/train-profile naftiko-rs.profdata
      - uses: actions/upload-artifact@v4
        with:
          name: profile
          path: naftiko-rs.profdata

  build:
    needs: profile
    strategy:
      fail-fast: false
      matrix:
        # A Linux binary needs the glibc that it was built on, and these images have 2.28.
        include:
          - {os: ubuntu-24.04, image: quay.io/pypa/manylinux_2_28_x86_64, guided: true}
          - {os: ubuntu-24.04-arm, image: quay.io/pypa/manylinux_2_28_aarch64}
          - {os: macos-15}
          - {os: macos-15-intel}
          - {os: windows-2022}
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: ${{ !matrix.image }}
        uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Prepare the image
        if: matrix.image
        run: |
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp312-cp312/bin >>"$GITHUB_PATH"
          git config --global --add safe.directory '*'
      - name: Install the build tools
        run: |
          rustup toolchain install stable --profile minimal
          rustup default stable
          python -m pip install "$(grep '^maturin==' tests/requirements.txt)"
      - if: matrix.guided
        uses: actions/download-artifact@v4
        with:
          name: profile
      - name: Build with the profile
        if: matrix.guided
        # The wheel's build gets these too. A profile fits only a build from a checkout that names its target.
        run: |
          CARGO_BUILD_TARGET=$(rustc --print host-tuple)
          export CARGO_BUILD_TARGET RUSTFLAGS="-Cprofile-use=$PWD/naftiko-rs.profdata"
          printf '%s\n' "CARGO_BUILD_TARGET=$CARGO_BUILD_TARGET" "RUSTFLAGS=$RUSTFLAGS" >>"$GITHUB_ENV"
          cargo build --release --locked --package naftiko-rs
          install -D "target/$CARGO_BUILD_TARGET/release/naftiko-rs" installed/bin/naftiko-rs
      - name: Install from git
        if: ${{ !matrix.guided }}
        run: cargo install --locked --git "file:///$(git rev-parse --show-toplevel)" --root installed --target-dir target naftiko-rs
      - name: Pack the archive
        run: scripts/archive installed/bin/naftiko-rs dist
      - name: Build the wheel
        # With the tag, maturin refuses a binary that needs a newer glibc.
        run: maturin build --release --out dist ${{ matrix.image && '--compatibility manylinux_2_28' || '' }}
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          naftiko-rs test capabilities
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
