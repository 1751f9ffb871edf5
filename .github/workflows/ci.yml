name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - name: Make room for the drivers and the cross builds
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: scripts/test

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - name: Keep line endings as committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.96.0 --profile minimal --component clippy && rustup default 1.96.0
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace
      - run: cargo build --locked --package clrr

      # Of the hosted Macs, only the Intel one has an OpenCL device.
      - name: Record, replay and bisect on Apple's driver
        if: matrix.os == 'macos-15-intel'
        run: |
          mkdir "$RUNNER_TEMP/CL"
          echo '#include <OpenCL/opencl.h>' >"$RUNNER_TEMP/CL/cl.h"
          CFLAGS="-I$RUNNER_TEMP" LIBS='-framework OpenCL' scripts/smoke target/debug/clrr

      - if: runner.os == 'Windows'
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: opencl
          create-args: --channel conda-forge intel-opencl-rt khronos-opencl-icd-loader opencl-headers
          init-shell: bash
      - name: Record, replay and bisect on Intel's driver
        if: runner.os == 'Windows'
        shell: bash -el {0}
        run: |
          library=$(cygpath -m "$CONDA_PREFIX/Library")
          # The runner is elevated, so the loader takes drivers only from the registry.
          driver=$(cygpath -w "$(find "$library" -name intelocl64.dll -print -quit)")
          MSYS_NO_PATHCONV=1 reg add 'HKLM\SOFTWARE\Khronos\OpenCL\Vendors' /v "$driver" /t REG_DWORD /d 0 /f
          CC=gcc CFLAGS="-I$library/include" LIBS="$library/bin/OpenCL.dll" scripts/smoke target/debug/clrr.exe

  archive:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - if: runner.os != 'Linux'
        run: rustup toolchain install 1.96.0 --profile minimal && rustup default 1.96.0
      - name: Need no Visual C++ runtime on the user's PC
        if: runner.os == 'Windows'
        run: echo 'RUSTFLAGS=-Ctarget-feature=+crt-static' >>"$GITHUB_ENV"
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: [linux, native, archive]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
