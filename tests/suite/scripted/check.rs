//! `lspipe check`: what fails it, that it never passes blind, baselines and shards.

use serde_json::json;

use super::lab::{GREETING, Lab, assert_has, entry, parse};
use crate::support::{Finished, LSPIPE};

#[test]
fn it_checks_every_language_and_honours_ignore_files() {
    let fixture = "//- a.tiny\nmissing\n//- sub/b.go\n!error grave\n//- out/c.tiny\nmissing\n//- .gitignore\nout\n\
                   //- node_modules/d.tiny\nmissing\n//- stray.yaml\n";
    let lab = Lab::bare(fixture);
    lab.configure(json!({ "tiny": entry("tiny", &[]), "second": entry("go", &["--push=versioned"]) }));
    let done = lab.exits(1, "check");
    assert_eq!(
        done.stdout,
        "a.tiny:1:1: error: `missing` is not declared [E2]\nsub/b.go:1:1: error: grave [7]\n"
    );
    assert_has(&done.stderr, &["tiny: checked 1 file", "second: checked 1 file", "skipped", "stray.yaml"]);
    assert_eq!(lab.exits(1, "check sub sub/b.go").stdout.lines().count(), 1);
    assert_has(&lab.exits(1, "check out/c.tiny").stdout, &["out/c.tiny:1:1"]);
}

#[test]
fn fail_on_sets_the_mildest_severity_that_fails() {
    let severities = ["error", "warning", "information", "hint"];
    for (found, severity) in severities.iter().enumerate() {
        let lab = Lab::new(&format!("//- a.tiny\n!{severity} text\n"), &[]);
        lab.exits(i32::from(found == 0), "check");
        for (limit, name) in severities.iter().enumerate() {
            lab.exits(i32::from(found <= limit), &format!("check --fail-on {name}"));
        }
    }
}

#[test]
fn it_never_passes_blind() {
    let cases = [
        (GREETING, "--crash=textDocument/diagnostic", "", "exited with code 3"),
        (GREETING, "--crash=initialize", "", "exited with code 3"),
        (GREETING, "--refuse=textDocument/diagnostic=-32603", "", "tiny says no"),
        (GREETING, "--refuse=textDocument/diagnostic=-32601", "", "does not support"),
        (GREETING, "--reply=textDocument/diagnostic={}", "", "malformed"),
        (GREETING, "--hold=textDocument/diagnostic", "--timeout=0.3", "Timed out"),
        (GREETING, "--loading", "--timeout=0.3", "Timed out"),
        (GREETING, "--plain", "lib.tiny gone.tiny", "gone.tiny"),
        (GREETING, "--plain", "--config=gone.json", "gone.json"),
        ("//- a.tiny\n//- b.unheard\n", "--plain", "a.tiny b.unheard", "b.unheard"),
        ("//- a.tiny\n//- b.yaml\n", "--plain", "a.tiny b.yaml", "b.yaml"),
        ("//- a.tiny\n//- go.mod\n//- b.go\n", "--plain", "", "gopls"),
        ("//- a.tiny\n//- web/tsconfig.json\n//- web/b.ts\n", "--plain", "", "typescript"),
        ("//- a.tiny\n//- b.tiny\nbinary\0\n", "--plain", "", "b.tiny"),
        ("//- stray.yaml\n", "--plain", "", "Nothing was checked"),
        ("//- stray.yaml\n", "--plain", "--shard=1/1", "Nothing was checked"),
        ("", "--plain", "--shard=1/2", "Nothing was checked"),
    ];
    for (fixture, quirk, arguments, cause) in cases {
        let lab = Lab::new(fixture, &[quirk]);
        assert_has(&lab.exits(2, &format!("check {arguments}")).stderr, &[cause]);
        lab.exits(2, &format!("check {arguments} --allow-assumed --write-baseline known.json"));
        assert!(!lab.root.join("known.json").exists());
    }
}

#[test]
fn a_disabled_language_or_a_stray_file_is_no_failure() {
    let lab = Lab::new("//- a.tiny\n//- go.mod\n//- b.go\n//- tool.py\n", &[]);
    lab.write("opencode.json", r#"{"lsp": {"go": {"disabled": true}}}"#);
    assert_has(&lab.exits(0, "check").stderr, &["skipped", "tool.py"]);
}

#[test]
fn an_assumed_result_passes_only_when_allowed() {
    let lab = Lab::new(GREETING, &["--push=never"]);
    std::thread::scope(|scope| {
        scope.spawn(|| lab.exits(0, "check --allow-assumed"));
        assert_has(&lab.exits(2, "check").stderr, &["--allow-assumed"]);
    });
}

/// The 96 that are kept, and the one whose opening closes another.
const MAX_OPEN_FILES: i32 = 97;

#[test]
fn open_files_stay_bounded() {
    for way in ["--pull", "--push=versioned"] {
        let lab = Lab::new("", &[way]);
        (0..400).for_each(|number| lab.write(format!("{number}.tiny"), "!error grave\n"));
        assert_eq!(lab.exits(1, "check").stdout.lines().count(), 400);
        let mut open = 0;
        for message in lab.record() {
            match message["method"].as_str() {
                Some("textDocument/didOpen") => open += 1,
                Some("textDocument/didClose") => open -= 1,
                _ => {}
            }
            assert!(open <= MAX_OPEN_FILES, "{way}: {open} files are open");
        }
    }
}

#[test]
fn only_what_is_not_in_the_baseline_fails() {
    let lab = Lab::new("//- a.tiny\nmissing\n!error grave\n//- b.tiny\n", &[]);
    lab.exits(0, "check --write-baseline known.json");
    let check = |code, path, text: &str| {
        lab.write(path, text);
        lab.exits(code, "check --baseline known.json")
    };
    let moved = check(0, "a.tiny", "\n!error grave\n\n   missing\n");
    assert_eq!(moved.stdout, "");
    assert_has(&moved.stderr, &["2 in the baseline"]);
    assert_eq!(
        check(1, "a.tiny", "missing\nmissing\n").stdout,
        "a.tiny:2:1: error: `missing` is not declared [E2]\n"
    );
    check(0, "a.tiny", "");
    check(1, "b.tiny", "missing\n");
}

#[test]
fn a_baseline_is_the_same_in_every_checkout() {
    let write = || {
        let lab = Lab::new("//- z.tiny\nmissing\n", &[]);
        lab.write("sub/a.tiny", "!warning odd\n");
        let mut command = lab.command(LSPIPE);
        command.current_dir(lab.root.join("sub")).args(["check", "..", "--write-baseline=../known.json"]);
        assert_eq!(Finished::run(&mut command, b"").code, Some(0));
        lab.read("known.json")
    };
    assert_eq!(write(), BASELINE);
}

const BASELINE: &str = r#"{
  "version": 1,
  "diagnostics": [
    {"path":"sub/a.tiny","severity":"warning","code":"7","message":"odd","text":"!warning odd"},
    {"path":"z.tiny","severity":"error","code":"E2","message":"`missing` is not declared","text":"missing"}
  ]
}
"#;

#[test]
fn a_baseline_of_version_1_still_opens_and_no_other_file_passes_for_one() {
    let lab = Lab::new("//- z.tiny\nmissing\n", &[]);
    let crlf = format!("\u{feff}{}", BASELINE.replace('\n', "\r\n"));
    for (text, code) in [(BASELINE, 0), (&crlf, 0), (&BASELINE.replace(": 1", ": 2"), 2), ("{}", 2), ("", 2)]
    {
        lab.write("known.json", text);
        lab.exits(code, "check --baseline known.json");
    }
    lab.exits(2, "check --baseline gone.json");
    lab.exits(2, "check --write-baseline z.tiny");
    assert_eq!(lab.read("z.tiny"), "missing\n");
}

#[test]
fn writing_a_baseline_for_some_paths_keeps_the_rest() {
    let lab = Lab::new("//- z.tiny\nmissing\n//- sub/a.tiny\n", &[]);
    lab.write("known.json", BASELINE);
    lab.exits(0, "check sub --write-baseline known.json");
    assert_eq!(parse(&lab.read("known.json"))["diagnostics"], json!([parse(BASELINE)["diagnostics"][1]]));
}

#[test]
fn shards_share_out_the_files_and_an_empty_one_passes() {
    let lab = Lab::new("", &[]);
    (10..40).for_each(|number| lab.write(format!("src/{number}.tiny"), "missing\n"));
    let shards = [1, 2, 3].map(|number| lab.exits(1, &format!("check --shard {number}/3")).stdout);
    let mut union: Vec<_> = shards.iter().flat_map(|shard| shard.lines()).collect();
    union.sort();
    assert_eq!(union, lab.exits(1, "check").stdout.lines().collect::<Vec<_>>());
    let mut codes =
        [1, 2].map(|number| lab.run(&["check", "src/10.tiny", &format!("--shard={number}/2")]).code);
    codes.sort();
    assert_eq!(codes, [Some(0), Some(1)]);
}
