//! Edits that are interrupted, and the journal from which they are undone.

use rustix::process::Signal;
use serde_json::json;

use super::lab::{Lab, Talk, assert_has, eventually, signal, span};
use crate::support::{Finished, LSPIPE, with};

const MODULE: &str = "//- a.tiny\nimport $0lib\n//- b.tiny\nimport lib\n//- lib.tiny\nfn greet\n";

/// A rename that moves a file is verified on disk, and the server keeps it in that state.
fn half_done(lab: &Lab) -> Talk {
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_rename", with(lab.cursor(), json!({ "newName": "kit" })));
    let is_written = || lab.root.join("kit.tiny").exists() && lab.read("b.tiny") == "import kit\n";
    eventually("the edit", || is_written().then_some(()));
    talk
}

#[test]
fn the_next_process_undoes_the_edit_of_a_killed_one() {
    let lab = Lab::new(MODULE, &["--hold-with=kit.tiny"]);
    let (before, mut talk) = (lab.snapshot(), half_done(&lab));
    lab.exits(0, "status");
    assert!(lab.root.join("kit.tiny").exists(), "an edit was undone while its owner lived");
    talk.process.kill().unwrap();
    talk.finish();
    lab.exits(0, "status");
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn recovery_leaves_alone_what_somebody_has_changed_since() {
    let lab = Lab::new(MODULE, &["--hold-with=kit.tiny"]);
    let mut talk = half_done(&lab);
    talk.process.kill().unwrap();
    talk.finish();
    lab.write("b.tiny", "# mine\n");
    lab.exits(0, "status");
    assert_eq!([lab.read("a.tiny"), lab.read("b.tiny")], ["import lib\n", "# mine\n"]);
}

#[test]
fn an_unverified_edit_is_undone_on_a_signal() {
    for ending in [Signal::TERM, Signal::INT] {
        let lab = Lab::new(MODULE, &["--hold-with=kit.tiny"]);
        let (before, mut talk) = (lab.snapshot(), half_done(&lab));
        signal(talk.process.id(), ending);
        talk.process.wait().unwrap();
        assert_eq!(lab.snapshot(), before);
    }
}

#[test]
fn a_commit_is_whole_whenever_a_signal_comes() {
    for ending in [Signal::TERM, Signal::KILL] {
        let lab = Lab::bare("");
        let names: Vec<_> = (100..700).map(|number| number.to_string()).collect();
        names.iter().for_each(|name| lab.write(name, "old"));
        let replace = json!([{ "range": span(0, 0, 3), "newText": "new" }]);
        let changes: serde_json::Value = names.iter().map(|name| (lab.uri(name), replace.clone())).collect();
        let mut talk = lab.talk(&[]);
        talk.ask(1, "lsp_apply_edit", json!({ "edit": { "changes": changes } }));
        let has_begun = || lab.state_folder().join("journal").exists() || lab.read("100") == "new";
        eventually("the commit", || has_begun().then_some(()));
        signal(talk.process.id(), ending);
        talk.process.wait().unwrap();
        if ending == Signal::KILL {
            lab.exits(0, "status");
        }
        let (tree, first) = (lab.snapshot(), lab.read("100"));
        assert_eq!(tree.len(), names.len());
        assert!(tree.values().all(|bytes| bytes == first.as_bytes()));
    }
}

#[test]
fn a_write_that_fails_midway_changes_nothing() {
    let lab = Lab::bare("//- a\nsmall\n//- b\nsmall\n");
    let insert = |text: String| json!([{ "range": span(0, 0, 0), "newText": text }]);
    let edit =
        json!({ "changes": { lab.uri("a"): insert("x".into()), lab.uri("b"): insert("x".repeat(99_999)) } });
    let before = lab.snapshot();
    // A limit on the size of files stands in for a full disk.
    let script = "trap '' XFSZ; ulimit -f 20; exec \"$0\" apply-edit";
    let done =
        Finished::run(lab.command("/bin/sh").args(["-c", script, LSPIPE]), edit.to_string().as_bytes());
    assert_eq!(done.code, Some(2));
    assert_has(&done.stderr, &["nothing was changed"]);
    assert_eq!(lab.snapshot(), before);
}

const JOURNAL: &str = r#"{"version":1,"id":"77","differences":[{"path":"$ROOT/a","before":{"file":{"access":{"mode":420,"user":0,"group":0}}},"after":{"file":{"access":null}}},{"path":"$ROOT/d","before":"absent","after":{"folder":null}},{"path":"$ROOT/l","before":{"link":"a"},"after":"absent"}],"lengths":[4,6]}
old
newer
"#;

#[test]
fn a_journal_of_version_1_still_opens() {
    let lab = Lab::bare("//- a\nnewer\n");
    std::fs::create_dir(lab.root.join("d")).unwrap();
    let journal = lab.state_folder().join("journal");
    lab.write(&journal, JOURNAL.replace("$ROOT", lab.root.to_str().unwrap()));
    assert_eq!(lab.exits(0, "status").stderr, "");
    assert_eq!([lab.read("a"), lab.read("l")], ["old\n", "old\n"]);
    assert!(!lab.root.join("d").exists() && !journal.exists());
}

#[test]
fn a_journal_that_cannot_be_read_is_kept_and_blocks_edits() {
    for text in [&JOURNAL.replace("\"version\":1", "\"version\":2"), &JOURNAL[..JOURNAL.len() - 3]] {
        let lab = Lab::bare("//- a\nnewer\n");
        let journal = lab.state_folder().join("journal");
        lab.write(&journal, text.replace("$ROOT", lab.root.to_str().unwrap()));
        let edit = json!({ "documentChanges": [{ "kind": "delete", "uri": lab.uri("a") }] });
        let done = Finished::run(lab.command(LSPIPE).arg("apply-edit"), edit.to_string().as_bytes());
        assert_has(&done.stderr, &["journal"]);
        assert_eq!((done.code, lab.read("a").as_str(), journal.exists()), (Some(2), "newer\n", true));
    }
}
