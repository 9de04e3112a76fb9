# Builds the binaries, the wheels and the source distribution, and checks that each one grades.
# A tag vX.Y.Z also puts them into a draft release. Nothing is published without a person.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST_VERSION: "1.100.1"
  MATURIN_VERSION: "1.17.3"

jobs:
  # Every platform embeds the same guest, so that all have one engine id.
  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: rustup default "$RUST_VERSION"
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "v$(cargo pkgid -p gradebox | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - name: Build the guest
        run: cp -r "$(python3 guests/python/build.py)" guests/python/built
      - name: Build the source distribution
        run: |
          scripts/link-package-page "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_SHA"
          python3 bindings/python/backend/embedded_licenses.py
          pip install "maturin==$MATURIN_VERSION"
          maturin sdist --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: guest
          path: guests/python/built
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist

  build:
    needs: source
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            image: quay.io/pypa/manylinux_2_28_x86_64
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            image: quay.io/pypa/manylinux_2_28_aarch64
          - target: aarch64-apple-darwin
            runner: macos-15
    runs-on: ${{ matrix.runner }}
    # Linking against this image's old glibc lets the results run on most distributions.
    container: ${{ matrix.image }}
    env:
      NAME: gradebox-${{ matrix.target }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: guest
          path: guests/python/built
      - uses: dtolnay/rust-toolchain@v1
        with:
          toolchain: ${{ env.RUST_VERSION }}
      - name: Use the oldest supported Python
        if: matrix.image
        run: echo /opt/python/cp310-cp310/bin >> "$GITHUB_PATH"
      - name: Build the binary
        env:
          CARGO_PROFILE_RELEASE_STRIP: symbols
        run: |
          cargo build --release --locked
          mkdir dist "$NAME"
          python3 bindings/python/backend/embedded_licenses.py
          cp target/release/gradebox LICENSE* README.md "$NAME"
          "$NAME/gradebox" cache export "$NAME/gradebox-precompiled"
          tar czf "dist/$NAME.tar.gz" "$NAME"
      - name: Build the wheel
        env:
          CARGO_PROFILE_RELEASE_STRIP: symbols
        run: |
          scripts/link-package-page "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_SHA"
          python3 -m venv .venv
          .venv/bin/pip install "maturin==$MATURIN_VERSION" "$(grep ^wheel== tests/python/requirements.txt)"
          .venv/bin/maturin build --release --out dist
          .venv/bin/python bindings/python/backend/precompiled.py dist/*.whl
      - name: Check that both give the same results
        run: |
          .venv/bin/pip install dist/*.whl
          "$NAME/gradebox" doctor
          "$NAME/gradebox" grade examples/problems.jsonl examples/samples.jsonl --out "$NAME.jsonl"
          .venv/bin/gradebox grade examples/problems.jsonl examples/samples.jsonl --out wheel.jsonl
          cmp "$NAME.jsonl" wheel.jsonl
          .venv/bin/python -c 'import gradebox; assert gradebox.run("print(6 * 7)").stdout == "42\n"'
      # One bundle serves every platform.
      - name: Build the C and C++ bundle
        if: runner.os == 'macOS'
        run: |
          "$NAME/gradebox" languages install cpp --save dist/gradebox-cpp-toolchain.tar.gz
          "$NAME/gradebox" languages install cpp --from dist/gradebox-cpp-toolchain.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist
      - uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.target }}
          path: ${{ env.NAME }}.jsonl

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          path: results
          merge-multiple: true
      - name: Check that every platform gives the same results
        run: test "$(sha256sum results/* | cut -d' ' -f1 | sort -u | wc -l)" = 1
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - name: Draft the release
        if: github.ref_type == 'tag'
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./* ../SHA256SUMS
