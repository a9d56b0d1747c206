//! `lspipe check` agrees with each language's own checker about the project as a whole.

use super::*;

const CRATE: &str = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const WRONG_TYPESCRIPT: &str = "//- src/a.ts\nexport const a: number = \"\";";

/// The gate exits with `code`, and says `part`.
fn check(servers: &[&str], fixture: &str, code: i32, part: &str) {
    on_each(servers, fixture, |project| {
        let done = project.run(&["check"]);
        assert!(
            done.code == Some(code) && format!("{}{}", done.stdout, done.stderr).contains(part),
            "{done:?}"
        );
    });
}

#[test]
fn cargo_failing_without_an_error_in_a_source_is_no_pass() {
    let cases = [
        ("//- src/lib.rs\n//- build.rs\nfn main() { std::process::exit(1) }", 2, "could not load"),
        (
            "//- src/lib.rs\ninclude!(\"body.in\");\n//- src/body.in\npub const A: u8 = \"\";",
            1,
            "body.in:1:19",
        ),
    ];
    for (files, code, part) in cases {
        check(&["rust-analyzer"], &format!("//- Cargo.toml\n{CRATE}{files}"), code, part);
    }
}

#[test]
fn a_file_of_no_crate_is_skipped_and_a_syntax_error_only_fails() {
    let fixture = format!(
        "//- Cargo.toml\n{CRATE}//- src/lib.rs\nmod used;\n//- src/used.rs\n//- src/stray.rs\nnonsense"
    );
    check(&["rust-analyzer"], &fixture, 0, "checked 2 files");
    check(&["rust-analyzer"], &fixture.replace("mod used;", "mod used; fn ("), 1, "src/lib.rs:1:");
}

#[test]
fn typescript_fails_on_what_its_compiler_fails_on() {
    let both = ["tsc", "typescript-language-server"];
    let unused = "//- tsconfig.json\n{ \"compilerOptions\": { \"noUnusedLocals\": true } }
//- a.ts\nexport function f() { const idle = 1; }";
    check(&both, unused, 1, "a.ts:1:29: error");
    let outer = "//- tsconfig.json\n{ \"include\": [\"src\"] }\n//- src/tsconfig.json\n{ \"files\": [\"b.ts\"] }\n//- src/b.ts\nexport {};";
    check(&both, &format!("{outer}\n{WRONG_TYPESCRIPT}"), 1, "src/a.ts:1:14");
}

#[test]
fn a_script_too_large_for_tsserver_to_read_is_checked() {
    let padding = format!("// {}\n", "x".repeat(1020)).repeat(4200);
    let fixture = format!(
        "//- jsconfig.json\n{{ \"compilerOptions\": {{ \"checkJs\": true }} }}\n//- a.js\nexport {{}};\n//- big.js\nnowhere();\n{padding}"
    );
    check(&["typescript-language-server"], &fixture, 1, "big.js:1:1");
}

#[test]
fn what_ty_leaves_out_is_not_counted_as_checked() {
    let fixture =
        "//- pyproject.toml\n[tool.ty.src]\ninclude = [\"src\"]\nexclude = [\"src/gen\", \"!src/venv/\"]
//- src/a.py\n//- src/venv/b.py\n//- src/gen/c.py\nmissing\n//- src/dist/d.py\nmissing\n//- e.py\nmissing";
    check(&["ty"], fixture, 0, "checked 2 files");
    on_each(&["ty"], fixture, |project| assert_eq!(project.run(&["check", "e.py"]).code, Some(2)));
}

#[test]
fn pyright_s_patterns_may_climb_and_hold_backslashes() {
    let fixture = "//- pyrightconfig.json\n{ \"extends\": \"config/base.json\" }
//- config/base.json\n{ \"include\": [\"../src/../tests\\\\\"] }\n//- src/a.py\n//- tests/b.py\nmissing";
    check(&["pyright"], fixture, 1, "tests/b.py:1:1");
}

#[test]
#[ignore = "needs Biome"]
fn what_biome_leaves_out_is_not_waited_for() {
    let fixture =
        "//- biome.json\n{ \"files\": { \"includes\": [\"**\", \"!**/made.ts\"] } }\n//- tsconfig.json\n{}
//- a.ts\nexport {};\n//- made.ts\nexport {};";
    let Some(project) = installed::project(&["tsc", "biome"], fixture) else { return };
    let done = project.run(&["check"]);
    assert_eq!(done.code, Some(0), "{done:?}");
}

#[test]
fn errors_in_one_crate_hide_only_the_crates_that_use_it() {
    let member = |name: &str, more: &str| {
        format!("//- {name}/Cargo.toml\n{}{more}\n//- {name}/src/lib.rs\n", CRATE.replace("app", name))
    };
    let members = [
        member("user", "[dependencies]\nbroken = { path = \"../broken\" }"),
        member("apart", ""),
        member("broken", ""),
    ];
    let fixture = format!(
        "//- Cargo.toml\n[workspace]\nmembers = [\"user\", \"apart\", \"broken\"]\n{}pub const A: u8 = \"\";",
        members.concat()
    );
    on_each(&["rust-analyzer"], &fixture, |project| {
        assert_eq!(["apart", "user"].map(|folder| project.run(&["check", folder]).code), [Some(0), Some(2)]);
    });
}

#[test]
fn a_tsconfig_that_the_compiler_rejects_is_no_pass() {
    let with_config =
        |config: &str| format!("//- tsconfig.json\n{config}\n{WRONG_TYPESCRIPT}\n//- src/b.ts\nexport {{}};");
    let both = ["tsc", "typescript-language-server"];
    check(&both, &with_config(r#"{ "include": ["scr"] }"#), 2, "includes none");
    check(&both, &with_config(r#"{ "files": ["src/b.ts", "gone.ts"] }"#), 2, "gone.ts");
    check(
        &both[1..],
        &with_config(r#"{ "files": ["src/b.ts"], "compilerOptions": { "lib": ["dom"] } }"#),
        2,
        "global type",
    );
}

#[test]
fn disabling_one_language_leaves_its_server_to_the_others() {
    let fixture = format!(
        "//- .opencode/lsp.json\n{{ \"javascript\": {{ \"disabled\": true }} }}\n//- tsconfig.json\n{{}}\n{WRONG_TYPESCRIPT}"
    );
    check(&["tsc"], &fixture, 1, "a.ts:1:14");
}

#[test]
fn what_go_leaves_out_is_skipped_and_go_mod_may_be_mapped() {
    let fixture = "//- .aura/config/lsp/go.yaml\ngopls:\n  command: gopls\n  file_types: [go, mod]\n  root_markers: [go.mod]
//- go.mod\nmodule app\n\ngo 1.21\n//- sub/a.go\npackage sub\n//- generate.go\n//go:build ignore\n\npackage main\n\nvar _ int = \"\"
//- testdata/bad/go.mod\nnonsense\n//- testdata/bad/a.go\nnonsense";
    check(&["gopls"], fixture, 0, "checked 2 files");
    on_each(&["gopls"], fixture, |project| {
        assert_eq!(project.run(&["check", "--root", "sub"]).code, Some(0))
    });
}

#[test]
fn what_pyright_leaves_out_is_skipped() {
    let fixture = "//- pyrightconfig.json\n{ \"exclude\": [\"examples\"] }\n//- a.py\n//- b.py\n//- .hidden/a.py\nmissing
//- examples/demo/setup.py\nmissing\n//- examples/binary.py\n\0";
    check(&["pyright"], fixture, 0, "checked 2 files");
}

#[test]
fn cargo_is_asked_without_a_language_server() {
    let fixture = format!("//- Cargo.toml\n{CRATE}//- src/lib.rs\npub const A: u8 = \"\";");
    on_each(&["rust-analyzer"], &fixture, |project| {
        let mut client = project.serve(&[]);
        assert_error(&mut client, "src/lib.rs", "mismatched types");
        assert_eq!(running(project, &mut client), [""; 0]);
    });
}

#[test]
fn a_warm_gate_asks_only_about_the_files_that_a_change_can_reach() {
    let fixture = "//- pyproject.toml\n//- lib.py\ndef price() -> int:\n    return 1
//- user.py\nfrom lib import price\ntotal: int = price()\n//- other.py\nwrong: int = ''";
    on_each(&["ty", "pyright"], fixture, |project| {
        let log = project.base.join("traffic.log");
        let mut client = project.serve(&["--log", log.to_str().unwrap()]);
        let mut gate = |body: &str| {
            let earlier = fs::read_to_string(&log).unwrap_or_default().len();
            project.write("lib.py", body);
            let reply = client.ok("lsp_check", json!({ "paths": ["."] }));
            let traffic = fs::read_to_string(&log).unwrap();
            let asks = |line: &&str| line.contains("\"textDocument/diagnostic\"") && line.contains("->");
            let asked = |file| traffic[earlier..].lines().filter(asks).any(|line| line.contains(file));
            (reply["data"]["total"].as_u64().unwrap(), ["lib.py", "user.py", "other.py"].map(asked))
        };
        assert_eq!(gate("def price() -> int:\n    return 2\n"), (1, [true, true, true]));
        assert_eq!(gate("def price() -> int:\n    return 3\n"), (1, [true, false, false]));
        assert_eq!(gate("def price() -> str:\n    return ''\n"), (2, [true, true, false]));
    });
}
