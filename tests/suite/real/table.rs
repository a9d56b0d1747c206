//! Every real server that is tested, and what it is put through.

use super::samples::main;
use super::scenarios::Scenario::*;
use super::scenarios::{DIAGNOSING, EVERYTHING};
use super::trial::{Row, run};

/// Makes a test of each row, and lists their servers in `SERVERS`.
macro_rules! table {
    ($($(#[$attribute:meta])* $test:ident $server:literal { $($field:ident: $value:expr),* $(,)? })*) => {
        pub const SERVERS: &[&str] = &[$($server),*];
        $(
            #[test]
            $(#[$attribute])*
            fn $test() {
                run($server, &Row { $($field: $value,)* ..USUAL });
            }
        )*
    };
}

const USUAL: Row = Row { sample: &main::C, runs: EVERYTHING, lacks: &[], except: &[], reticent: false };

table! {
    typescript_language_server "typescript-language-server" { sample: &main::TYPESCRIPT }
    tsc "tsc" { sample: &main::TYPESCRIPT }
    pyright "pyright" { sample: &main::PYTHON, lacks: &[Implementation, Format] }
    ty "ty" { sample: &main::PYTHON, lacks: &[Format] }
    pylsp "pylsp" {
        sample: &main::PYTHON,
        lacks: &[WorkspaceSymbols, Implementation, Calls, MoveFile],
        // Pyflakes sees one file at a time. Fixes and formatting are claimed, but come only from plugins.
        except: &[Breakage, CodeAction, Format],
    }
    ruff "ruff" {
        sample: &main::PYTHON_WITH_RUFF,
        runs: &[DIAGNOSING, &[CodeAction, Format]],
    }
    gopls "gopls" { sample: &main::GO, lacks: &[MoveFile] }
    rust_analyzer "rust-analyzer" { sample: &main::RUST }
    clangd "clangd" { sample: &main::C, lacks: &[MoveFile] }
}
