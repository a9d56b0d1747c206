//! The programs and variables around a server that shape its answers.

/// Programs that servers run, or that run them.
pub const TOOLCHAINS: [&str; 16] = [
    "node",
    "python",
    "python3",
    "go",
    "cargo",
    "rustc",
    "java",
    "dotnet",
    "ruby",
    "cc",
    "c++",
    "gcc",
    "g++",
    "clang",
    "clang++",
    "shellcheck",
];

/// Variables that decide which programs and packages the servers find. One that ends in `*` is a prefix.
const VARIABLES: [&str; 11] = [
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYTHONPATH*",
    "JAVA_HOME",
    "CPATH",
    "CC",
    "GO*",
    "CGO_*",
    "CARGO_*",
    "RUST*",
    "NODE_*",
];

/// Beginnings of names that look like a toolchain's, but that concern only logs, colours and the network.
const IDLE_VARIABLES: [&str; 9] = [
    "GOOGLE_",
    "GOOSE_",
    "CARGO_HTTP_",
    "CARGO_TERM_",
    "NODE_EXTRA_CA_CERTS",
    "NODE_NO_WARNINGS",
    "NODE_USE_",
    "RUST_BACKTRACE",
    "RUST_LOG",
];

pub fn is_toolchain_variable(name: &str) -> bool {
    let matches = |known: &&str| match known.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == *known,
    };
    VARIABLES.iter().any(matches) && !IDLE_VARIABLES.iter().any(|idle| name.starts_with(idle))
}
