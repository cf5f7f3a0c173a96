#!/usr/bin/env bash
# Installs what is missing for the given jobs: build, test, lint. Programs that need no root go in target/tools.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/target/tools
PATH=$HOME/.cargo/bin:$tools/bin:$PATH:/usr/sbin:/sbin

has() { command -v "$1" >/dev/null; }

# Takes PROGRAM:PACKAGE pairs, and installs the packages of the programs that are missing.
from_distribution() {
  local pair missing=() sudo=()
  for pair; do has "${pair%%:*}" || missing+=("${pair#*:}"); done
  [ ${#missing[@]} -gt 0 ] || return 0
  has apt-get || { echo "please install: ${missing[*]}" >&2; exit 1; }
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Installs a program from conda-forge where micromamba is at hand, and otherwise by the command that follows.
prebuilt_or() {
  local program=$1
  shift
  has "$program" && return
  mkdir -p "$tools/bin"
  if has micromamba && micromamba create -q -y -p "$tools/$program" -c conda-forge "$program"; then
    ln -sf "../$program/bin/$program" "$tools/bin/"
  else
    "$@"
  fi
}

build_actionlint() {
  from_distribution go:golang-go
  GOBIN=$tools/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
}

for job; do
  case $job in
  build)
    from_distribution cc:build-essential
    has cargo || { from_distribution rustup:rustup && rustup default stable; }
    [ "$(uname)" != Linux ] || from_distribution ip:iproute2 nft:nftables iptables:iptables newuidmap:uidmap
    ;;
  test)
    prebuilt_or cargo-nextest cargo install --locked --root "$tools" cargo-nextest
    has google-chrome || from_distribution chromium:chromium
    ;;
  lint)
    from_distribution shellcheck:shellcheck
    prebuilt_or actionlint build_actionlint
    { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || rustup component add rustfmt clippy
    ;;
  *) echo "usage: $0 [build] [test] [lint]" >&2 && exit 2 ;;
  esac
done
