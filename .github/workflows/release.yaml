# A tag such as v0.2.0 becomes a release with a binary for each system. docs/install.md tells users how to take one.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          # musl makes a static binary, which runs in any CI image.
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-musl, binary: rollcast}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, binary: rollcast}
          - {os: macos-15, target: aarch64-apple-darwin, binary: rollcast}
          - {os: macos-15-intel, target: x86_64-apple-darwin, binary: rollcast}
          - {os: windows-2025, target: x86_64-pc-windows-msvc, binary: rollcast.exe}
    runs-on: ${{ matrix.os }}
    defaults:
      run: {shell: bash}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: ${{ matrix.binary }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - name: Install musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --locked --release --target "$TARGET"
      - name: Try the binary
        # The stored tree has app names with a slash, so it shows a wrong separator or line end.
        run: |
          rollcast=$PWD/target/$TARGET/release/$BINARY
          test "$("$rollcast" --version)" = "rollcast ${GITHUB_REF_NAME#v}"
          "$rollcast" render --config fixtures/released/rollcast.yaml --out fresh
          diff -r -x README.md fresh fixtures/released/trees/named
      - name: Pack
        run: tar -czf "rollcast-$TARGET.tar.gz" -C "target/$TARGET/release" "$BINARY"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: rollcast-*.tar.gz
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: {merge-multiple: true}
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum rollcast-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes rollcast-*.tar.gz SHA256SUMS
