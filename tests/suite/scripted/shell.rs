//! The command line: what each subcommand prints, and its exit status.

use std::process::Stdio;

use serde_json::json;

use super::lab::{GREETING, Lab, assert_has, parse, span};
use crate::support::{Finished, LSPIPE};

const SUBCOMMANDS: &str = "definition references implementation type-definition hover read-symbol calls symbols \
    diagnostics after-edit check prepare-rename rename code-actions format move-file change-signature \
    delete-symbol apply-edit status restart stop doctor trust serve mcp hook tools";

#[test]
fn results_read_like_a_compiler_s() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("sub/bad.tiny", "  missing\n!hint slight\n");
    let error = "sub/bad.tiny:1:3: error: `missing` is not declared [E2]\n";
    let cases = [
        ("definition main.tiny:3:3", "lib.tiny:1:4: fn greet\n"),
        ("definition main.tiny:greet", "lib.tiny:1:4: fn greet\n"),
        ("definition main.tiny:4:parse", "lib.tiny:3:6: fn parse\n"),
        ("definition --root=sub ../lib.tiny:4:5", "lib.tiny:1:4: fn greet\n"),
        ("references Parser::parse", "lib.tiny:3:6: fn parse\nmain.tiny:4:10: Parser.parse\n"),
        ("references Parser.parse --no-declaration", "main.tiny:4:10: Parser.parse\n"),
        ("implementation main.tiny:4:10", "lib.tiny:3:6: fn parse\n"),
        ("type-definition main.tiny:4:10", "lib.tiny:2:7: class Parser\n"),
        ("hover greet", "About greet\n"),
        ("read-symbol parse", "lib.tiny:3:1\n3   fn parse\n4     greet\n"),
        ("calls parse", "main.tiny:2:4: function main\n"),
        ("calls parse --direction=outgoing", "lib.tiny:1:4: function greet\n"),
        ("symbols main.tiny", "main.tiny:2:4: function main: fn main\n"),
        ("symbols --query gree", "lib.tiny:1:4: function greet\n"),
        ("prepare-rename main.tiny:3:3", "Rename allowed: \"greet\" at 3:3-3:8\n"),
        ("diagnostics sub lib.tiny", &format!("{error}sub/bad.tiny:2:1: hint: slight [7]\n")),
        ("diagnostics --severity error", error),
        ("diagnostics lib.tiny", ""),
        ("after-edit sub/bad.tiny", "sub/bad.tiny:1:3: new error: `missing` is not declared\n"),
        ("after-edit lib.tiny", ""),
        ("code-actions sub/bad.tiny --kind quickfix", "Declare missing\n"),
    ];
    for (line, expected) in cases {
        let done = lab.exits(0, line);
        assert_eq!((done.stdout.as_str(), done.stderr.as_str()), (expected, ""), "{line}");
    }
}

#[test]
fn paths_are_relative_to_the_current_directory() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("sub/a:1.tiny", "greet\n");
    let done = Finished::run(
        lab.command(LSPIPE).current_dir(lab.root.join("sub")).args(["references", "a:1.tiny:1:1"]),
        b"",
    );
    assert_has(&done.stdout, &["../lib.tiny:1:4: fn greet\n", "\na:1.tiny:1:1: greet\n"]);
}

#[test]
fn nothing_found_is_1_and_could_not_is_2() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("empty.tiny", "");
    let cases = [
        (1, "definition main.tiny:3:1", "No definition found"),
        (1, "references main.tiny:3:1", "No references found"),
        (1, "hover main.tiny:3:1", "No hover"),
        (1, "calls main", "No calls"),
        (1, "symbols empty.tiny", "No symbols found"),
        (1, "symbols --query zebra", "No symbols found"),
        (1, "prepare-rename main.tiny:3:1", "not allowed"),
        (2, "definition gone.tiny:1:1", "gone.tiny"),
        (2, "definition main.tiny:99:1", "99"),
        (2, "definition main.tiny:1:0", "from 1"),
        (2, "definition main.tiny:3", "FILE:LINE:COL"),
        (2, "definition zebra", "zebra"),
        (2, "diagnostics gone.tiny", "gone.tiny"),
        (2, "rename greet main", "declared twice"),
        (2, "apply-edit", "WorkspaceEdit"),
        (2, "definition", "target"),
        (2, "rename greet", "new"),
        (2, "symbols", "--query"),
        (2, "dance", "dance"),
        (2, "status --loudly", "--loudly"),
        (2, "status --timeout=soon", "--timeout"),
        (2, "status --root gone", "gone"),
        (2, "check --format=pdf", "--format"),
        (2, "check --fail-on=all", "--fail-on"),
        (2, "check --shard=3/2", "3/2"),
        (2, "serve --tools=dance", "dance"),
    ];
    for (code, line, said) in cases {
        let done = lab.exits(code, line);
        assert_eq!(done.stdout, "", "{line}");
        assert_has(&done.stderr, &[said]);
    }
}

#[test]
fn commands_that_write() {
    let insert = json!([{ "range": span(0, 0, 0), "newText": "# mended\n" }]);
    let action = json!({ "title": "Mend", "edit": { "changes": { "$ROOT/lib.tiny": insert } } });
    let cases = [
        ("rename greet hail", "lib.tiny", "fn hail\n"),
        ("rename greet main --no-verify", "lib.tiny", "fn main\n"),
        ("format loose.tiny", "loose.tiny", "fn loose\n"),
        ("code-actions lib.tiny --apply Mend", "lib.tiny", "# mended\n"),
        ("move-file lib.tiny kit.tiny", "main.tiny", "import kit\n"),
    ];
    for (line, path, start) in cases {
        let lab = Lab::new(GREETING, &[&format!("--reply=textDocument/codeAction=[{action}]")]);
        lab.write("loose.tiny", "fn loose  \n");
        let (before, patch) = (lab.snapshot(), lab.exits(0, &format!("{line} --dry-run")).stdout);
        assert_eq!(lab.snapshot(), before);
        assert_has(&lab.exits(0, line).stdout, &[&format!("\n- {path} (")]);
        assert!(lab.read(path).starts_with(start), "{line}");
        Finished::run(lab.command("git").args(["apply", "--reverse"]), patch.as_bytes());
        assert_eq!(lab.snapshot(), before, "{patch}");
    }
}

#[test]
fn an_edit_is_read_from_standard_input() {
    let lab = Lab::bare("//- a\nold\n");
    let edit = json!({ "changes": { lab.uri("a"): [{ "range": span(0, 0, 3), "newText": "new" }] } });
    let done = Finished::run(lab.command(LSPIPE).arg("apply-edit"), format!("\u{feff}{edit:#}").as_bytes());
    assert_eq!((done.code, lab.read("a").as_str()), (Some(0), "new\n"));
}

#[test]
fn json_is_the_tool_s_data_and_lists_are_uncut() {
    let lab = Lab::new("//- a.tiny\nfn $0a\n", &[]);
    lab.write("b.tiny", "a\n".repeat(300));
    let data = &lab.serve(&["--max-references=0"]).ok("lsp_find_references", lab.cursor())["data"];
    assert_eq!(&parse(&lab.exits(0, "--json references a").stdout), data);
    assert_eq!(lab.exits(0, "references a").stdout.lines().count(), 301);
    assert_eq!(parse(&lab.exits(1, "definition a.tiny:1:1 --json").stdout)["locations"], json!([]));
}

#[test]
fn every_subcommand_has_help_with_an_example() {
    let lab = Lab::bare("");
    let overview = lab.exits(0, "-h").stdout;
    for name in SUBCOMMANDS.split_whitespace() {
        assert_has(&overview, &[&format!("\n  {name} ")]);
        assert_has(
            &lab.exits(0, &format!("{name} -h")).stdout,
            &[&format!("Usage: lspipe {name}"), "Examples", "--root"],
        );
    }
    assert_eq!(lab.exits(0, "help check").stdout, lab.exits(0, "check --help").stdout);
    assert_eq!(lab.exits(0, "--version").stdout, concat!("lspipe ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let lab = Lab::new(GREETING, &[]);
    for line in ["references greet", "references greet --json", "check --format=sarif", "tools", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done =
            lab.command(LSPIPE).args(line.split(' ')).stdin(Stdio::null()).stdout(writer).output().unwrap();
        assert_eq!(done.status.code(), Some(0), "{line}");
        assert!(!String::from_utf8_lossy(&done.stderr).to_lowercase().contains("broken"), "{done:?}");
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let hover = format!("--reply=textDocument/hover={}", json!({ "contents": "\x1b[2J\u{9b}" }));
    let lab = Lab::new("", &[&hover, "--source=\x1b[2J"]);
    lab.write("\x1b[2J.tiny", "fn a # \x1b]0;x\x07\u{9b}\n!error \\e[2J\u{9b}\n");
    lab.write("b.tiny", "fn b\n  a\n");
    let lines = [
        "references a",
        "references a --json",
        "symbols --query a",
        "calls b --direction outgoing",
        "hover a",
        "read-symbol a",
        "diagnostics",
        "after-edit .",
        "check --format github",
        "check --format junit",
        "check --format sarif",
        "rename a b",
        "rename a c",
        "hover \x1b[2J",
        "\x1b[2J",
    ];
    for line in lines {
        let done = lab.run(&line.split(' ').collect::<Vec<_>>());
        let printed = done.stdout + &done.stderr;
        assert_has(&printed, &["[2J"]);
        assert!(!printed.contains(|next: char| next.is_control() && next != '\n'), "{line}: {printed:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_colour_source_lines_and_help() {
    let lab = Lab::new("//- a.tiny\n😀 missing\n", &[]);
    let on_terminal = |arguments: &str, no_color: &str| {
        let mut script = lab.command(which::which("script").expect("util-linux is installed"));
        script.args(["-qec", &format!("'{LSPIPE}' {arguments}"), "/dev/null"]);
        Finished::run(script.envs([("TERM", "xterm"), ("SHELL", "/bin/sh"), ("NO_COLOR", no_color)]), b"")
            .stdout
    };
    assert_has(&on_terminal("diagnostics", ""), &["\x1b[31merror"]);
    assert_has(
        &on_terminal("diagnostics", "1"),
        &["a.tiny:1:3: error: ", "| 😀 missing\r\n", "|    ^^^^^^^\r\n"],
    );
    assert_has(&on_terminal("", ""), &["Usage: lspipe"]);
}

#[test]
fn documentation_that_looks_like_a_note_is_printed_whole() {
    let text = "Removes the folder.\nNote: this cannot be undone.";
    let lab = Lab::new(GREETING, &[&format!("--reply=textDocument/hover={}", json!({ "contents": text }))]);
    for line in ["hover greet", "hover greet --keep-warm"] {
        assert_eq!(lab.exits(0, line).stdout, format!("{text}\n"));
    }
}

#[test]
fn the_man_page_and_completions_have_every_command_and_its_options() {
    let lab = Lab::bare("");
    let help = lab.exits(0, "--help").stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let names = listed.lines().filter_map(|line| line[2..].split(' ').next()).filter(|name| !name.is_empty());
    let script = lab.exits(0, "generate bash").stdout;
    let complete = |line: &str| {
        let call = format!("{script}COMP_WORDS=({line}); COMP_CWORD=2; _lspipe; echo \"${{COMPREPLY[*]}}\"");
        Finished::run(std::process::Command::new("bash").args(["-c", &call]), b"").stdout
    };
    let others = ["man", "zsh", "fish"].map(|kind| lab.exits(0, &format!("generate {kind}")).stdout);
    assert_eq!(complete("lspipe --json refere"), "references\n");
    for name in names {
        let (help, offered) =
            (lab.exits(0, &format!("{name} --help")).stdout, complete(&format!("lspipe {name} --")));
        let options = help.lines().filter_map(|line| line.strip_prefix("  --")?.split(' ').next());
        for option in options {
            assert_has(&offered, &[&format!("--{option} ")]);
            for text in &others {
                assert_has(&text.replace('\\', ""), &[name, option]);
            }
        }
    }
}
