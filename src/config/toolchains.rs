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

/// Variables that decide which programs and packages the servers find, and how they compile.
const VARIABLES: &str = "VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYTHONHOME NODE_OPTIONS NODE_PATH JAVA_HOME \
    CC CXX CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH \
    GOROOT GOPATH GOBIN GOFLAGS GOOS GOARCH GOWORK GOTOOLCHAIN GO111MODULE GOENV \
    GOEXPERIMENT GOPROXY GOPRIVATE GOCACHE GOMODCACHE GOPACKAGESDRIVER \
    CGO_ENABLED CGO_CFLAGS CGO_CPPFLAGS CGO_LDFLAGS \
    CARGO_HOME CARGO_BUILD_TARGET CARGO_BUILD_RUSTFLAGS CARGO_ENCODED_RUSTFLAGS \
    RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUSTC RUSTC_WRAPPER RUSTC_BOOTSTRAP RUST_SRC_PATH";

pub fn toolchain_variables() -> impl Iterator<Item = &'static str> {
    VARIABLES.split_whitespace()
}
