//! Every real server that is tested, and what it is put through.

use super::samples::{data, further, main, web};
use super::scenarios::Scenario::*;
use super::scenarios::{DIAGNOSING, EVERYTHING, NAVIGATING, RENAMING};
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

const USUAL: Row =
    Row { sample: &main::C, beside: None, runs: EVERYTHING, lacks: &[], except: &[], reticent: false };

table! {
    typescript_language_server "typescript-language-server" { sample: &main::TYPESCRIPT }
    tsc "tsc" { sample: &main::TYPESCRIPT }
    pyright "pyright" {
        sample: &main::PYTHON,
        lacks: &[Implementation, Format, MoveFile],
        // Its one action writes stubs for a library.
        except: &[CodeAction],
    }
    ty "ty" { sample: &main::PYTHON, lacks: &[Format] }
    pylsp "pylsp" {
        sample: &main::PYTHON,
        lacks: &[WorkspaceSymbols, Implementation, Calls, MoveFile],
        // Pyflakes sees one file at a time, and only warns of a second definition.
        // Fixes and formatting are claimed, but come only from plugins.
        except: &[Breakage, Collision, CodeAction, Format],
    }
    ruff "ruff" { sample: &main::PYTHON_WITH_RUFF, beside: Some("ty"), runs: &[DIAGNOSING, &[CodeAction, Format]] }
    gopls "gopls" { sample: &main::GO, lacks: &[MoveFile] }
    rust_analyzer "rust-analyzer" { sample: &main::RUST }
    clangd "clangd" { sample: &main::C, lacks: &[MoveFile] }

    #[ignore] jdtls "jdtls" { sample: &further::JAVA }
    #[ignore] lua "lua-language-server" { sample: &further::LUA, runs: &[NAVIGATING, DIAGNOSING, RENAMING, &[Breakage, Format]], reticent: true }
    #[ignore] bash "bash-language-server" { sample: &further::BASH, runs: &[NAVIGATING, DIAGNOSING, RENAMING], lacks: &[Implementation, TypeDefinition, Calls, MoveFile] }
    #[ignore] intelephense "intelephense" { sample: &further::PHP, runs: &[NAVIGATING, DIAGNOSING, &[Breakage, Format]], lacks: &[PrepareRename, Rename, Implementation, TypeDefinition, Calls, CodeAction, MoveFile] }
    #[ignore] gleam "gleam" { sample: &further::GLEAM, runs: &[NAVIGATING, DIAGNOSING, RENAMING, &[Breakage, Format, CodeAction]], lacks: &[WorkspaceSymbols, Implementation, Calls, MoveFile], reticent: true }
    #[ignore] fortls "fortls" { sample: &further::FORTRAN, runs: &[NAVIGATING, DIAGNOSING, RENAMING], lacks: &[TypeDefinition, Calls, Format, MoveFile] }

    #[ignore] deno "deno" { sample: &web::DENO }
    #[ignore] svelte "svelte-language-server" { sample: &web::SVELTE, runs: &[NAVIGATING, DIAGNOSING, RENAMING, &[Breakage]] }
    #[ignore] vue "vue-language-server" { sample: &web::VUE, runs: &[NAVIGATING, DIAGNOSING, RENAMING, &[Breakage]] }
    #[ignore] astro "astro-ls" { sample: &web::ASTRO, runs: &[NAVIGATING, DIAGNOSING, RENAMING, &[Breakage]] }
    #[ignore] eslint "eslint" { sample: &web::ESLINT, beside: Some("tsc"), runs: &[DIAGNOSING, &[CodeAction]] }
    #[ignore] biome "biome" { sample: &web::BIOME, beside: Some("tsc"), runs: &[DIAGNOSING, &[CodeAction]] }
    #[ignore] oxlint "oxlint" { sample: &web::OXLINT, beside: Some("tsc"), runs: &[DIAGNOSING, &[CodeAction]] }

    #[ignore] html "vscode-html-language-server" { sample: &data::HTML, runs: &[DIAGNOSING, &[Outline, Format]], lacks: &[WorkspaceSymbols, Calls] }
    #[ignore] css "vscode-css-language-server" { sample: &data::CSS, runs: &[DIAGNOSING, &[ColdDefinition, ColdReferences, Outline, PrepareRename, Rename, Format]], lacks: &[WorkspaceSymbols, Calls] }
    #[ignore] json "vscode-json-language-server" { sample: &data::JSON, runs: &[DIAGNOSING, &[Outline, Format]], lacks: &[ColdReferences, Rename] }
    #[ignore] yaml "yaml-language-server" { sample: &data::YAML, runs: &[DIAGNOSING, &[Outline, Format]], lacks: &[ColdReferences] }
    #[ignore] taplo "taplo" { sample: &data::TOML, runs: &[DIAGNOSING, &[Outline, Format]], lacks: &[ColdDefinition, ColdReferences] }
    #[ignore] marksman "marksman" { sample: &data::MARKDOWN, runs: &[DIAGNOSING, &[ColdDefinition, Outline, WorkspaceSymbols, Breakage]], lacks: &[Format], reticent: true }
    #[ignore] docker "docker-langserver" { sample: &data::DOCKERFILE, runs: &[DIAGNOSING, &[ColdDefinition, PrepareRename, Rename, Format]], lacks: &[ColdReferences] }
    #[ignore] prisma "prisma-language-server" { sample: &data::PRISMA, runs: &[DIAGNOSING, &[ColdDefinition, ColdReferences, Outline, Format]], lacks: &[Calls] }
}
