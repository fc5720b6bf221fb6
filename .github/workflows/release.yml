# Builds, tests and uploads a binary for each system. A tag such as v0.1.0 also makes a draft release of them.
name: Release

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
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, os: ubuntu-22.04 }
          - { name: macos-arm64, os: macos-15 }
          - { name: windows-x86_64, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    env:
      FEATURES: cluster,gamepad,sound
      FOLDER: enfilade-${{ matrix.name }}
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Install the libraries for sound and gamepads
        if: runner.os == 'Linux'
        run: |
          source app/system-packages.sh
          install_missing "${DEVICE_PACKAGES[@]}"
      - name: Test what needs no browser, window or graphics driver
        run: |
          cargo test --locked --workspace --exclude enfilade --exclude enfilade-explorer --exclude enfilade-render --exclude enfilade-web
          cargo test --locked --test product -- kept::
      - run: cargo build --locked --release --features "$FEATURES"
      - name: Walk and draw the demo
        run: |
          mkdir tour
          target/release/enfilade run demo --script app/tours/demo.json --strict
          target/release/enfilade render demo -o demo.png
      - name: Pack
        run: |
          mkdir "$FOLDER"
          cp -r "target/release/enfilade${{ runner.os == 'Windows' && '.exe' || '' }}" README.md LICENSE-* docs "$FOLDER"
          .ci/notices "$FEATURES" >"$FOLDER/THIRD-PARTY.txt"
          tar -czf "$FOLDER.tar.gz" "$FOLDER"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.FOLDER }}
          path: ${{ env.FOLDER }}.tar.gz

  # Debian 12, since that is where the names of the packages that the tests install are right.
  test:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Install a cluster's servers
        run: |
          source app/system-packages.sh
          source tests/cluster.sh
          install_missing nats-server
          install_mongodb
      - run: .ci/audit
      - run: tests/run

  draft:
    if: github.ref_type == 'tag'
    needs: [build, test]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
