name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt

      - if: runner.os == 'Linux'
        run: |
          .ci/linux
          .ci/python

      - if: runner.os == 'Windows'
        run: choco install ffmpeg --no-progress
      - if: runner.os == 'macOS'
        run: brew install ffmpeg
      # Windows has the software adapter WARP, and macOS a virtual Metal device.
      - if: runner.os != 'Linux'
        env:
          TANDEM_REQUIRE_GPU: "1"
        run: |
          cargo clippy --locked --release --all-targets -- -D warnings
          cargo run --locked --release -- devices
          cargo test --locked --release --no-fail-fast

  package:
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, so that the program runs with an older C library.
        system: [ubuntu-22.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .ci/package
      - uses: actions/upload-artifact@v4
        with:
          name: tandem-${{ runner.os }}
          if-no-files-found: error
          path: |
            target/package/*.zip
            target/package/*.tar.gz

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./tandem-*
        env:
          GH_TOKEN: ${{ github.token }}
