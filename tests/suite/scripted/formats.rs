//! The report formats of `lspipe check`, with everything in them that needs escaping.

use serde_json::json;

use super::lab::{Lab, assert_has, column, parse};
use crate::support::{Finished, LSPIPE};

const PATH: &str = "src/a,b:c %&é.tiny";
const MESSAGE: &str = "50% <b> & \"c\" {0}\n::error::d";

fn awkward() -> Lab {
    let lab = Lab::new("//- z.tiny\n!warning odd\n!warning odd\n", &[]);
    lab.write(PATH, format!("\n😀 !error {}\n", MESSAGE.replace('\n', "\\n")));
    lab
}

/// From a subfolder, since CI systems name files from the top of the repository.
fn report(lab: &Lab, format: &str) -> String {
    let mut command = lab.command(LSPIPE);
    command.current_dir(lab.root.join("src")).args(["check", "..", "--format", format]);
    let [first, second] = [(); 2].map(|()| Finished::run(&mut command, b""));
    assert_eq!((first.code, &first.stdout), (Some(1), &second.stdout));
    first.stdout
}

#[test]
fn json_has_the_tool_s_diagnostics() {
    let lab = awkward();
    let data = &lab.serve(&[]).ok("lsp_diagnostics", json!({ "filePath": "." }))["data"];
    assert_eq!(parse(&report(&lab, "json"))["diagnostics"], data["diagnostics"]);
}

#[test]
fn github() {
    let text = report(&awkward(), "github");
    let expected = [
        "::error file=src/a%2Cb%3Ac %25&é.tiny,line=2,endLine=2,col=3,endColumn=38,title=tiny/7::\
         src/a,b:c %25&é.tiny:2:3: 50%25 <b> & \"c\" {0}%0A::error::d",
        "::warning file=z.tiny,line=1,endLine=1,col=1,endColumn=12,title=tiny/7::z.tiny:1:1: odd",
        "::warning file=z.tiny,line=2,endLine=2,col=1,endColumn=12,title=tiny/7::z.tiny:2:1: odd",
    ];
    assert_eq!(text.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn sarif() {
    let log = parse(&report(&awkward(), "sarif"));
    let run = &log["runs"][0];
    assert_eq!(json!([log["version"], run["columnKind"]]), json!(["2.1.0", "unicodeCodePoints"]));
    assert_eq!(column(&run["tool"]["driver"]["rules"], "id"), json!([run["results"][0]["ruleId"]]));
    for text in ["shortDescription", "fullDescription", "help"] {
        assert!(run["tool"]["driver"]["rules"][0][text]["text"].is_string(), "{text}");
    }
    assert!(run["results"][0]["partialFingerprints"]["primaryLocationLineHash"].is_string());
    assert_eq!(column(&run["results"], "level"), json!(["error", "warning", "warning"]));
    assert_eq!(run["results"][0]["message"]["text"], MESSAGE.replace("{0}", "{{0}}"));
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "src/a%2Cb%3Ac%20%25%26%C3%A9.tiny");
    assert_eq!(place["region"], json!({ "startLine": 2, "startColumn": 3, "endLine": 2, "endColumn": 39 }));
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
}

#[test]
fn gitlab_with_fingerprints_that_differ_and_survive_moved_lines() {
    let lab = awkward();
    let issues = parse(&report(&lab, "gitlab"));
    assert_eq!(issues[0]["location"], json!({ "path": PATH, "lines": { "begin": 2 } }));
    assert_eq!(json!([issues[0]["description"], issues[0]["check_name"]]), json!([MESSAGE, "tiny/7"]));
    assert_eq!(column(&issues, "severity"), json!(["major", "minor", "minor"]));
    assert_ne!(issues[1]["fingerprint"], issues[2]["fingerprint"]);
    let moved = awkward();
    moved.write("z.tiny", format!("\n{}", lab.read("z.tiny")));
    assert_eq!(column(&parse(&report(&moved, "gitlab")), "fingerprint"), column(&issues, "fingerprint"));
}

#[test]
fn junit() {
    let text = report(&awkward(), "junit");
    let message = "message=\"50% &lt;b&gt; &amp; &quot;c&quot; {0}&#10;::error::d\"";
    let counts = format!("tests=\"{}\" failures=\"1\" errors=\"0\"", text.matches("<testcase ").count());
    assert_has(
        &text,
        &["<?xml ", "classname=\"src/a,b:c %&amp;é.tiny\"", message, &counts, "</testsuites>\n"],
    );
    assert_eq!(text.matches("<failure ").count(), 1);
}

#[test]
fn a_blind_run_does_not_look_clean_in_any_format() {
    let lab = Lab::new("//- a.tiny\n", &["--refuse=textDocument/diagnostic=-32603"]);
    let cases = [
        ("json", "tiny says no"),
        ("github", "::error "),
        ("sarif", "\"executionSuccessful\":false"),
        ("junit", "errors=\"1\""),
        ("gitlab", "tiny says no"),
    ];
    for (format, mark) in cases {
        assert_has(&lab.exits(2, &format!("check --format {format}")).stdout, &[mark]);
    }
}

#[test]
fn the_repository_s_text_gives_no_command_to_a_ci_system() {
    let lab = Lab::new("//-  ::warning::a.tiny\n!error ##[group]a ##vso[task.complete]\n", &[]);
    lab.write("b\n::add-mask::b\nforged ##[group].lua", "return 1\n");
    lab.write("c\n \t::add-mask::c\nforged ##vso[task.complete].tiny", "\0");
    lab.write("opencode.json", r#"{"lsp": {"python": {"d\n::add-mask::d\nforged": 1}}}"#);
    for format in ["text", "json", "github", "sarif", "gitlab", "junit"] {
        let done = lab.exits(2, &format!("check --format {format}"));
        assert_has(&done.stderr, &["add-mask::b", "add-mask::c", "add-mask::d"]);
        assert_has(&done.stdout, &["[group]a"]);
        let is_ours = |line: &&str| format == "github" && line.starts_with("::error ");
        for line in done.stdout.lines().filter(|line| !is_ours(line)).chain(done.stderr.lines()) {
            assert!(!line.trim_start().starts_with("::") && !line.starts_with("forged"), "{format}: {line}");
        }
        let printed = done.stdout + &done.stderr;
        assert!(!printed.contains("##[") && !printed.contains("##vso["), "{format}: {printed}");
    }
}
