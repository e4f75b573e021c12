# Untested: this has been checked with actionlint, but has not yet run on GitHub.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archives:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [win64, win32, aarch64, linux, source]
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # linux and win64 also make and test their wheels, and source the sdist.
      - name: Build, package and test
        run: |
          git config --global --add safe.directory "$PWD"
          ./run test ${{ matrix.target }}
      - name: Install the sdist and the repository with pip
        if: matrix.target == 'source'
        run: ./run installs
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/tensorling-*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: archives
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Check that the tag is the version of the archives and the wheels
        shell: bash
        run: ls "tensorling-${GITHUB_REF_NAME#v}"{-win64.zip,.tar.gz,-cp311-abi3-{manylinux_2_28_x86_64,win_amd64}.whl}
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum tensorling-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes tensorling-* SHA256SUMS

  # The archives do not come from this job, so they do not wait for it.
  msvc:
    runs-on: windows-2022
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        preset: [msvc-x64, msvc-x86]
    steps:
      - uses: actions/checkout@v4
      - run: cmake --preset ${{ matrix.preset }}
      - run: cmake --build --preset ${{ matrix.preset }} --parallel
      - run: cmake --build --preset ${{ matrix.preset }} --parallel --target unit_tests
      - run: ctest --preset ${{ matrix.preset }}
