.PHONY: demo test test-servers lint bench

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
	cargo test --locked -- --ignored

lint:
	@cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --check -- src/tools/*.rs
	cargo clippy --locked --all-targets -- -D warnings

# `make bench SECTIONS=overhead` runs one part.
bench:
	tests/install-servers
	tests/fetch-projects
	cargo build --locked --release --bins --example bench
	target/release/examples/bench target/release/lspipe $(SECTIONS)
