#!/usr/bin/env bash
# Packs the program for this machine, with its completions and docs, as target/dist/kwitness-VERSION-TARGET.tar.gz.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --workspace --release --locked
program=target/release/kwitness
name=$("$program" --version | tr ' ' -)-$(rustc --print host-tuple)
stage=target/dist/$name
rm -rf "$stage"
mkdir -p "$stage/completions"
cp -R "$program" README.md LICENSE docs "$stage"
for shell in bash zsh fish; do "$program" completions $shell >"$stage/completions/kwitness.$shell"; done
cd target/dist
tar -czf "$name.tar.gz" "$name"
if command -v sha256sum >/dev/null; then sha256sum "$name.tar.gz"; else shasum -a 256 "$name.tar.gz"; fi >"$name.tar.gz.sha256"
echo "target/dist/$name.tar.gz"
