//! `lspipe check --since` and `--staged`: only what a change adds fails the gate.

use serde_json::json;

use super::lab::{Lab, assert_has, entry, parse};
use crate::support::{Finished, LSPIPE};

const PROJECT: &str =
    "//- lib.tiny\nfn greet\n//- user.tiny\nimport lib\ngreet\n//- old.tiny\nmissing\nfn kept\n";

fn committed() -> Lab {
    let lab = Lab::new(PROJECT, &[]);
    lab.commit();
    lab.git(&["branch", "base"]);
    lab
}

#[test]
fn a_new_error_in_an_untouched_file_fails_and_a_moved_old_one_does_not() {
    let lab = committed();
    lab.git(&["mv", "old.tiny", "moved.tiny"]);
    lab.write("moved.tiny", "\n\nmissing\nfn kept\n");
    lab.commit();
    assert_has(&lab.exits(0, "check --since base").stderr, &["0 errors", "1 from before"]);
    lab.write("lib.tiny", "fn hail\n");
    let before = lab.snapshot();
    assert_eq!(
        lab.exits(1, "check --since base").stdout,
        "user.tiny:2:1: error: `greet` is not declared [E2]\n"
    );
    let report = parse(&lab.exits(1, "check --since base --format json").stdout);
    assert_eq!([&report["total"], &report["old"]], [1, 1]);
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn the_earlier_state_has_what_was_deleted_and_lacks_what_was_created() {
    let lab = committed();
    std::fs::remove_file(lab.root.join("lib.tiny")).unwrap();
    assert_has(&lab.exits(1, "check --since base").stdout, &["user.tiny:1:", "user.tiny:2:"]);
    lab.commit();
    lab.write("lib.tiny", "\n");
    lab.write("user.tiny", "import lib\ngreet\nimport lib\n");
    lab.exits(0, "check --since HEAD");
}

#[test]
fn it_is_the_merge_base_that_counts() {
    let lab = committed();
    lab.git(&["checkout", "-q", "base"]);
    lab.write("old.tiny", "fn kept\n");
    lab.commit();
    lab.git(&["checkout", "-q", "-"]);
    lab.exits(0, "check --since base");
}

#[test]
fn a_base_that_is_not_there_is_no_pass() {
    let lab = committed();
    assert_has(&lab.exits(2, "check --since nowhere").stderr, &["no commit `nowhere`"]);
    assert_has(&lab.exits(2, "check --since base --staged").stderr, &["only one"]);
    lab.write("more.tiny", "\n");
    lab.commit();
    let head = lab.command("git").args(["rev-parse", "HEAD"]).output().unwrap().stdout;
    lab.write(".git/shallow", head);
    assert_has(&lab.exits(2, "check --since base").stderr, &["shallow", "git fetch --unshallow"]);
}

#[test]
fn staged_judges_the_index_whatever_the_working_tree_holds() {
    let lab = committed();
    lab.write("lib.tiny", "fn hail\n");
    lab.write("user.tiny", "import lib\nhail\n");
    lab.git(&["add", "lib.tiny"]);
    assert_has(&lab.exits(1, "check --staged").stdout, &["user.tiny:2:1", "`greet`"]);
    lab.git(&["add", "user.tiny"]);
    lab.write("lib.tiny", "broken\n");
    lab.write("untracked.tiny", "broken\n");
    lab.exits(0, "check --staged");

    lab.write("user.tiny", "import lib\nhail\nimport untracked\n");
    lab.write("gone.tiny", "wrong\n");
    lab.git(&["add", "user.tiny", "gone.tiny"]);
    std::fs::remove_file(lab.root.join("gone.tiny")).unwrap();
    let found = lab.exits(1, "check --staged").stdout;
    assert_has(&found, &["user.tiny:3:", "gone.tiny:1:1"]);
    assert_eq!(found.lines().count(), 2, "{found}");
}

#[test]
fn staged_takes_the_index_that_git_names_to_its_hook() {
    let lab = committed();
    lab.write("lib.tiny", "fn hail\n");
    let index = lab.root.join(".git/other-index");
    std::fs::copy(lab.root.join(".git/index"), &index).unwrap();
    assert!(lab.command("git").env("GIT_INDEX_FILE", &index).args(["add", "-u"]).status().unwrap().success());
    lab.exits(0, "check --staged");
    let done =
        Finished::run(lab.command(LSPIPE).env("GIT_INDEX_FILE", &index).args(["check", "--staged"]), b"");
    assert_eq!(done.code, Some(1), "{done:?}");
}

#[test]
fn before_the_first_commit_all_that_is_staged_is_new() {
    let lab = Lab::new(PROJECT, &[]);
    lab.git(&["add", "."]);
    assert_has(&lab.exits(1, "check --staged").stdout, &["old.tiny:1:1"]);
}

#[test]
fn with_no_change_no_server_is_started() {
    let lab = committed();
    assert_has(&lab.exits(0, "check --since base").stderr, &["The change cannot affect it"]);
    assert_eq!(lab.starts(), 0);
}

#[test]
fn the_copy_runs_only_what_the_user_has_trusted() {
    let config = |quirks: &[&str]| json!({ "tiny": entry("tiny", quirks) }).to_string();
    let lab = Lab::bare(PROJECT);
    lab.write(".opencode/lsp.json", config(&["--pull"]));
    lab.commit();
    std::fs::remove_file(lab.root.join("lib.tiny")).unwrap();
    lab.exits(0, "trust");
    let found = lab.exits(1, "check --since HEAD").stdout;
    assert!(found.contains("user.tiny") && !found.contains("old.tiny"), "{found}");
    assert_eq!(lab.starts(), 2);

    // The earlier config is now one that the user has not agreed to.
    lab.write(".opencode/lsp.json", config(&["--push=versioned"]));
    lab.exits(0, "trust");
    assert_has(&lab.exits(2, "check --since HEAD").stderr, &["earlier state failed", "--pull"]);
    assert_eq!(lab.starts(), 3);
    lab.exits(1, "check --since HEAD --trust");
}

#[test]
fn a_baseline_follows_a_moved_file_and_ignores_a_machines_paths() {
    let lab = Lab::new("//- a.tiny\n!error cannot read /one/machine/lib.d\\nsearched /one\n", &[]);
    lab.exits(0, "check --write-baseline known.json");
    let mut known = parse(&lab.read("known.json"));
    known["diagnostics"][0]["message"] = "cannot read /another/lib.d\nsearched /another\nand more".into();
    lab.write("known.json", known.to_string());
    lab.exits(0, "check --baseline known.json");
    lab.write("b.tiny", lab.read("a.tiny"));
    assert_has(&lab.exits(1, "check --baseline known.json").stdout, &["b.tiny:1:1"]);
    std::fs::remove_file(lab.root.join("a.tiny")).unwrap();
    lab.exits(0, "check --baseline known.json");
}
