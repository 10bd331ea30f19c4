name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux on offer: the app needs a C library as new as its builder's.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    env:
      PROGRAMS: ${{ matrix.os == 'windows-latest' && '.venv/Scripts' || '.venv/bin' }}
      APP: build/app/frozen/fireside/fireside${{ matrix.os == 'windows-latest' && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the app
        run: python packaging/environment.py build
      - name: Tell it a fact, and have it recall it
        run: '"$PROGRAMS/python" packaging/check_install.py --app "$APP"'
      - name: Keep only one platform's copy of the wheel
        if: runner.os != 'Linux'
        run: rm dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*
          compression-level: 0
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum fireside-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes SHA256SUMS fireside-*
