# A tag such as v0.2.0 builds and tests the packages on each machine, and attaches them to a draft release.
name: Release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
jobs:
  packages:
    strategy:
      matrix:
        # The oldest Linux, since a binary needs the C library that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: make dist
      - name: Check that the tag is the version
        run: test "$(target/release/lspipe --version)" = "lspipe ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/
  release:
    needs: packages
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: parts
      # Each machine has made the npm launcher, so one copy replaces another.
      - run: mkdir dist && for part in parts/*; do cp "$part"/* dist; done
      - run: sha256sum lspipe-* >SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
