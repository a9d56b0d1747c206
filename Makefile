.PHONY: demo test test-servers test-harnesses lint lint-elsewhere dist bench

# The main tools, on a scratch copy of testdata/demo.
demo:
	cargo build --locked
	tests/install-servers tsc
	tests/demo target/debug/lspipe

test: lint
	tests/install-servers
	cargo test --locked

# The same scenarios on the servers that are slow to install.
test-servers:
	tests/install-servers --all
	cargo test --locked -- --ignored --skip agents::

# The real coding agents, offline, against a scripted model.
test-harnesses:
	tests/install-servers ty
	tests/install-harnesses
	cargo test --locked --test suite -- --ignored agents::

lint:
	@cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --check -- src/tools/*.rs
	cargo clippy --locked --all-targets -- -D warnings

# Clippy for macOS, and actionlint.
lint-elsewhere:
	tests/lint-elsewhere

# This machine's packages, in target/dist, each installed and tried. `make dist BINARY=PATH` packs another build.
dist:
	$(if $(BINARY),,cargo build --locked --release)
	rm -rf target/dist
	packaging/build $(or $(BINARY),target/release/lspipe) target/dist
	packaging/test target/dist

# `make bench SECTIONS=overhead` runs one part.
bench:
	tests/install-servers
	tests/fetch-projects
	cargo build --locked --release --bins --example bench
	target/release/examples/bench target/release/lspipe $(SECTIONS)
