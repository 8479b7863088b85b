# What the scripts in this folder share. Source it from the repository's root.
# shellcheck shell=bash

# Toolchains and test programs are kept here between runs. The folder can be deleted at any time.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tandem-ci

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs these Debian packages, unless all of them are there.
install_packages() {
    local installed
    installed=$(dpkg-query -W -f='${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed || true)
    if [ "$installed" -ne "$#" ]; then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
    fi
}

# Installs conda-forge's Rust, with the standard libraries of other systems and the source of its own, and two linters.
install_tools() {
    local rust=1.96.0
    tools=$cache/tools-$rust
    [ -e "$tools/is-complete" ] && return
    if ! command -v micromamba >/dev/null; then
        echo "this needs micromamba on the PATH, to install from conda-forge" >&2
        exit 1
    fi
    rm -rf "$tools"
    micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
        "rust=$rust" "rust-src=$rust" "rust-std-aarch64-apple-darwin=$rust" "rust-std-x86_64-pc-windows-msvc=$rust" \
        actionlint shellcheck
    touch "$tools/is-complete"
}

# Runs the cargo of `install_tools`, with a build folder of its own.
cross_cargo() {
    PATH=$tools/bin:$PATH CARGO_TARGET_DIR=target/cross cargo "$@"
}
