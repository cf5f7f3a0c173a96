# Each target installs what it needs. See README.md.
export PATH := $(HOME)/.cargo/bin:$(CURDIR)/target/tools/bin:$(PATH)
export KWITNESS_OUT ?= $(CURDIR)/target/kwitness-out
KWITNESS := target/debug/kwitness

.PHONY: demo test lint ci test-cases test-kind dist build bench

demo: build
	$(KWITNESS) repro gatekeeper-2292 --out "$(KWITNESS_OUT)/demo"

build:
	ci/setup.sh build
	cargo build --workspace --locked

# These use the sandbox unless KWITNESS_BACKEND says otherwise. FILTER is a nextest filter, such as 'test(kyverno)'.
demo test test-cases: export KWITNESS_BACKEND ?= sandbox
test:
	ci/setup.sh build test
	cargo nextest run --workspace --locked $(if $(FILTER),-E '$(FILTER)')

test-cases:
	ci/setup.sh build test
	cargo nextest run --workspace --locked --run-ignored all -E 'test(/^kubernetes::/)'

test-kind:
	ci/setup.sh build test
	ci/test-kind '$(or $(FILTER),all())'

# ONLY names some of the benchmarks. See docs/performance.md.
bench:
	ci/setup.sh build
	cargo bench --workspace --locked --bench performance -- $(ONLY)

lint:
	ci/setup.sh build lint
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	shellcheck .ci/run ci/*.sh ci/test-kind ci/guest/build ci/guest/guest
	actionlint ci/*.yml

ci: lint test

dist:
	ci/setup.sh build
	ci/dist.sh
