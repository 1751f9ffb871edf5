# shellcheck shell=bash
# Installers that the other scripts share. Each does nothing when its work is done.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
lab=$(realpath -m "${CLRR_LAB:-${XDG_CACHE_HOME:-$HOME/.cache}/clrr-lab}")
export CLRR_LAB=$lab
mkdir -p "$lab"

oldest_rust=1.95
lab_rust=1.96.0

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "sudo is missing. Run this as root, then try again: $*"
    fi
}

# apt_packages NAME...
apt_packages() {
    command -v apt-get >/dev/null || die "this script needs Debian or Ubuntu. Elsewhere, install the equivalents of: $*"
    local missing
    mapfile -t missing < <(comm -23 <(printf '%s\n' "$@" | sort -u) \
        <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
    ((${#missing[@]})) || return 0
    say "Installing with apt: ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# has_packages FOLDER SPEC...: did an install of exactly these finish in the lab's FOLDER?
has_packages() { [[ -f $lab/$1/.packages && $(<"$lab/$1/.packages") == "${*:2}" ]]; }

note_packages() { echo "${*:2}" >"$lab/$1/.packages"; }

# pip_packages FOLDER SPEC...
pip_packages() {
    has_packages "$@" && return
    apt_packages python3-venv ca-certificates
    say "Installing from PyPI into $lab/$1: ${*:2}"
    [[ -x $lab/$1/bin/pip ]] || python3 -m venv "$lab/$1"
    "$lab/$1/bin/pip" install --quiet "${@:2}"
    note_packages "$@"
}

need_micromamba() {
    PATH=$PATH:$lab/micromamba/bin
    command -v micromamba >/dev/null && return
    pip_packages rattler py-rattler==0.30.0
    say "Installing from conda-forge into $lab/micromamba: micromamba"
    RATTLER_CACHE_DIR=$lab/rattler/cache "$lab/rattler/bin/python" scripts/get_micromamba.py "$lab/micromamba"
}

# conda_packages FOLDER SPEC...
conda_packages() {
    has_packages "$@" && return
    need_micromamba
    say "Installing from conda-forge into $lab/$1: ${*:2}"
    local verb=create
    [[ -d $lab/$1/conda-meta ]] && verb=install
    micromamba "$verb" --yes --quiet --root-prefix "$lab/mamba" --prefix "$lab/$1" \
        --override-channels --channel conda-forge "${@:2}" ||
        die "micromamba could not install ${*:2}. Behind a proxy with its own certificate, set REQUESTS_CA_BUNDLE"
    note_packages "$@"
}

# need_rust [CARGO-COMMAND...]: puts a Rust that is new enough, and has those commands, on PATH.
need_rust() {
    apt_packages build-essential ca-certificates
    # Unless its own folder is on PATH, cargo prefers the plug-ins there, whatever their version.
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    has_rust "$@" && return
    conda_packages rust "rust=$lab_rust"
    PATH=$lab/rust/bin:$PATH
}

has_rust() {
    local version tool
    version=$(cargo --version 2>/dev/null | cut -d' ' -f2) || return
    printf '%s\n' "$oldest_rust" "$version" | sort --version-sort --check=quiet || return
    for tool; do
        cargo "$tool" --version &>/dev/null || return
    done
}

# The compilers and linkers for other systems.
need_cross() {
    apt_packages build-essential gcc-mingw-w64-x86-64-win32
    pip_packages zig ziglang==0.17.1 cargo-zigbuild==0.24.1
    # Targets with no standard library here (Windows, x86-64 macOS) build theirs from rust-src.
    conda_packages cross {rust,rust-src,rust-std-aarch64-apple-darwin}"=$lab_rust" actionlint=1.7.12
}
