//! Every real server that is tested, and what it is put through.

use super::samples::{data, further, main, web};
use super::scenarios::Scenario::{self, *};
use super::scenarios::{DEPENDING, DIAGNOSING, EVERYTHING, NAVIGATING, RENAMING};
use super::trial::{Row, run};

/// Makes a test of each row, and lists their servers in `SERVERS`. `USUAL` fills in missing fields.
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

/// Their code is in scripts that TypeScript checks.
const COMPONENTS: &[&[Scenario]] = &[NAVIGATING, DIAGNOSING, DEPENDING, RENAMING];
const LINTING: &[&[Scenario]] = &[DIAGNOSING, &[CodeAction]];
const DOCUMENTS: &[&[Scenario]] = &[DIAGNOSING, &[Outline, Format]];

table! {
    typescript_language_server "typescript-language-server" { sample: &main::TYPESCRIPT }
    tsc "tsc" { sample: &main::TYPESCRIPT }
    pyright "pyright" {
        sample: &main::PYTHON,
        lacks: &[Implementation, Format],
        // Its one action writes stubs for a library.
        except: &[CodeAction],
    }
    ty "ty" { sample: &main::PYTHON, lacks: &[Format] }
    pylsp "pylsp" {
        sample: &main::PYTHON,
        runs: &[NAVIGATING, DIAGNOSING, RENAMING, &[TypeDefinition, MoveFile]],
        lacks: &[WorkspaceSymbols, Implementation, Callers],
    }
    ruff "ruff" {
        sample: &main::PYTHON_WITH_RUFF,
        beside: Some("ty"),
        runs: &[DIAGNOSING, &[CodeAction, Format]],
    }
    gopls "gopls" { sample: &main::GO }
    rust_analyzer "rust-analyzer" { sample: &main::RUST }
    clangd "clangd" {
        sample: &main::C,
        // It depends on the version, which the platform chooses.
        except: &[Callees],
    }

    // The rest need `tests/install-servers --all`.
    #[ignore] jdtls "jdtls" {
        sample: &further::JAVA,
        // It places a caller at the call, not at its name.
        except: &[Callers],
    }
    #[ignore] basedpyright "basedpyright" {
        sample: &main::PYTHON_FOR_BASEDPYRIGHT,
        lacks: &[Format],
        except: &[CodeAction],
    }
    #[ignore] pyrefly "pyrefly" {
        sample: &main::PYTHON,
        lacks: &[Format],
        // It lists no callees here, words its fixes otherwise than the sample expects, and in a move
        // miscounts a byte order mark, so that the move is refused.
        except: &[Callees, CodeAction, MoveFile],
    }
    #[ignore] dart "dart" { sample: &further::DART }
    #[ignore] lua "lua-language-server" {
        sample: &further::LUA,
        runs: &[NAVIGATING, DIAGNOSING, RENAMING, &[Breakage, Format]],
        reticent: true,
    }
    #[ignore] bash "bash-language-server" {
        sample: &further::BASH,
        runs: &[NAVIGATING, DIAGNOSING, RENAMING],
        lacks: &[Implementation, TypeDefinition, Callers],
    }
    #[ignore] intelephense "intelephense" {
        sample: &further::PHP,
        runs: &[NAVIGATING, DIAGNOSING, DEPENDING, &[Format]],
        // Without a licence.
        lacks: &[PrepareRename, Rename, Implementation, TypeDefinition, Callers, CodeAction, MoveFile],
    }
    #[ignore] gleam "gleam" {
        sample: &further::GLEAM,
        runs: &[NAVIGATING, DIAGNOSING, DEPENDING, RENAMING, &[Format, CodeAction]],
        lacks: &[WorkspaceSymbols, Implementation, Callers, MoveFile],
        // It does not recompile the users of a deleted module.
        except: &[ColdDependency],
        reticent: true,
    }
    #[ignore] fortls "fortls" {
        sample: &further::FORTRAN,
        runs: &[NAVIGATING, DIAGNOSING, RENAMING],
        lacks: &[TypeDefinition, Callers, Format, MoveFile],
        // Its ranges stop before a definition's last line.
        except: &[ReadSymbol],
    }

    #[ignore] deno "deno" { sample: &web::DENO }
    #[ignore] vtsls "vtsls" { sample: &main::TYPESCRIPT }
    #[ignore] svelte "svelte-language-server" {
        sample: &web::SVELTE,
        runs: COMPONENTS,
        // Until it restarts, it does not find a deleted component that has come back.
        except: &[ColdDependency],
    }
    #[ignore] vue "vue-language-server" { sample: &web::VUE, runs: COMPONENTS }
    #[ignore] vue_typescript "vue-typescript" { sample: &web::VUE, runs: COMPONENTS }
    #[ignore] astro "astro-ls" { sample: &web::ASTRO, runs: COMPONENTS }
    #[ignore] svelte_typescript "svelte-typescript" { sample: &web::SCRIPTS_OF_SVELTE }
    #[ignore] astro_typescript "astro-typescript" { sample: &web::SCRIPTS_OF_ASTRO }
    #[ignore] eslint "eslint" { sample: &web::ESLINT, beside: Some("tsc"), runs: LINTING }
    #[ignore] biome "biome" { sample: &web::BIOME, beside: Some("tsc"), runs: LINTING }
    #[ignore] oxlint "oxlint" { sample: &web::OXLINT, beside: Some("tsc"), runs: LINTING }

    #[ignore] html "vscode-html-language-server" {
        sample: &data::HTML,
        runs: DOCUMENTS,
        lacks: &[WorkspaceSymbols, Callers],
    }
    #[ignore] css "vscode-css-language-server" {
        sample: &data::CSS,
        runs: &[DIAGNOSING, &[ColdDefinition, ColdReferences, Outline, PrepareRename, Rename, Format]],
        lacks: &[WorkspaceSymbols, Callers],
    }
    #[ignore] json "vscode-json-language-server" {
        sample: &data::JSON,
        runs: DOCUMENTS,
        lacks: &[ColdReferences, Rename],
    }
    #[ignore] yaml "yaml-language-server" { sample: &data::YAML, runs: DOCUMENTS, lacks: &[ColdReferences] }
    #[ignore] taplo "taplo" {
        sample: &data::TOML,
        runs: DOCUMENTS,
        lacks: &[ColdDefinition, ColdReferences],
        // It places a key at its value.
        except: &[Outline],
    }
    #[ignore] tombi "tombi" {
        sample: &data::TOML,
        runs: DOCUMENTS,
        // It places a key at its value.
        except: &[Outline],
    }
    #[ignore] buf "buf" {
        sample: &data::PROTOBUF,
        runs: &[DIAGNOSING, &[ColdDefinition, ColdReferences, Outline, PrepareRename, Rename, Format]],
    }
    #[ignore] marksman "marksman" {
        sample: &data::MARKDOWN,
        runs: &[DIAGNOSING, DEPENDING, &[ColdDefinition, Outline, WorkspaceSymbols]],
        lacks: &[Format],
        reticent: true,
    }
    #[ignore] docker "docker-langserver" {
        sample: &data::DOCKERFILE,
        runs: &[DIAGNOSING, &[ColdDefinition, PrepareRename, Rename, Format]],
        lacks: &[ColdReferences],
    }
    #[ignore] prisma "prisma-language-server" {
        sample: &data::PRISMA,
        runs: &[DIAGNOSING, &[ColdDefinition, ColdReferences, Outline, Format]],
        lacks: &[Callers],
    }
}
