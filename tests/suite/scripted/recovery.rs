//! Edits that are interrupted, and the journal from which they are undone.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, WaitOptions, waitpid};
use serde_json::json;

use super::lab::{Lab, Talk, assert_has, eventually, file, link, signal, span};
use crate::support::{Finished, LSPIPE, with};

const MODULE: &str = "//- a.tiny\nimport $0lib\n//- b.tiny\nimport lib\n//- lib.tiny\nfn greet\n";

/// A rename that moves a file is verified on disk, and the server keeps it in that state.
fn half_done(lab: &Lab) -> Talk {
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_rename", with(lab.cursor(), json!({ "newName": "kit" })));
    let is_written = || fs::read(lab.state_folder().join("journal")).is_ok_and(|it| it.ends_with(b"2"));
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
    let notice = "An interrupted edit of a.tiny, b.tiny, kit.tiny, lib.tiny was undone.";
    assert_has(&lab.exits(0, "status").stderr, &[notice]);
    assert_eq!(lab.snapshot(), before);
    assert_eq!(lab.exits(0, "status").stderr, "");
}

#[test]
fn recovery_leaves_an_edit_that_has_been_built_on() {
    let works: [fn(&Lab); 3] = [
        |lab| lab.write("b.tiny", "import kit\n# mine\n"),
        Lab::commit,
        |lab| {
            lab.write("c.tiny", "import kit\n");
            let later = SystemTime::now() + Duration::from_secs(1);
            File::open(lab.root.join("c.tiny")).unwrap().set_modified(later).unwrap();
        },
    ];
    for work in works {
        let lab = Lab::new(MODULE, &["--hold-with=kit.tiny"]);
        lab.commit();
        let mut talk = half_done(&lab);
        talk.process.kill().unwrap();
        talk.finish();
        work(&lab);
        let built = lab.snapshot();
        assert_has(&lab.exits(0, "status").stderr, &["was left as it stood", "built on"]);
        assert_eq!(lab.snapshot(), built);
        assert!(!lab.state_folder().join("journal").exists());
    }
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

/// Stops the process with some files switched and some not. `None` if the edit was over too soon.
fn stopped_midway(lab: &Lab, names: &[String]) -> Option<Talk> {
    for name in names {
        lab.write(name, "old");
    }
    let replace = json!([{ "range": span(0, 0, 3), "newText": "new" }]);
    let changes: serde_json::Value = names.iter().map(|name| (lab.uri(name), replace.clone())).collect();
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_apply_edit", json!({ "edit": { "changes": changes } }));
    eventually("the first file", || (lab.read(&names[0]) == "new").then_some(()));
    signal(talk.process.id(), Signal::STOP);
    let process = Pid::from_raw(talk.process.id() as i32);
    waitpid(process, WaitOptions::UNTRACED).unwrap();
    if lab.read(names.last().unwrap()) == "old" {
        return Some(talk);
    }
    signal(talk.process.id(), Signal::CONT);
    talk.finish();
    None
}

fn many_names() -> Vec<String> {
    (1000..2000).map(|number| number.to_string()).collect()
}

#[test]
fn a_commit_is_whole_though_a_signal_comes_in_its_middle() {
    for (ending, text) in [(Signal::TERM, "new"), (Signal::KILL, "old")] {
        let (lab, names) = (Lab::bare(""), many_names());
        let mut talk = eventually("a stop in mid-edit", || stopped_midway(&lab, &names));
        signal(talk.process.id(), ending);
        signal(talk.process.id(), Signal::CONT);
        talk.process.wait().unwrap();
        if ending == Signal::KILL {
            lab.exits(0, "status");
        }
        let tree = lab.snapshot();
        assert_eq!(tree.len(), names.len());
        assert!(tree.values().all(|bytes| bytes == text.as_bytes()));
    }
}

#[test]
fn a_save_in_the_middle_of_a_commit_is_kept() {
    let (lab, names) = (Lab::bare(""), many_names());
    let talk = eventually("a stop in mid-edit", || stopped_midway(&lab, &names));
    lab.write("1999", "mine");
    signal(talk.process.id(), Signal::CONT);
    assert_has(&talk.receive().to_string(), &["nothing was changed", "1999"]);
    let texts: Vec<_> = lab.snapshot().into_values().filter(|bytes| bytes != b"old").collect();
    assert_eq!(texts, [b"mine"]);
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
fn journals_of_every_version_open() {
    for text in [JOURNAL.to_owned(), JOURNAL.replace("\"version\":1", "\"version\":2") + "2"] {
        let lab = Lab::bare("//- a\nnewer\n");
        fs::create_dir(lab.root.join("d")).unwrap();
        let journal = lab.state_folder().join("journal");
        lab.write(&journal, text.replace("$ROOT", lab.root.to_str().unwrap()));
        lab.exits(0, "status");
        assert_eq!([lab.read("a"), lab.read("l")], ["old\n", "old\n"]);
        assert!(!lab.root.join("d").exists() && !journal.exists());
    }
}

#[test]
fn a_journal_that_cannot_be_read_is_kept_and_blocks_edits() {
    for text in [&JOURNAL.replace("\"version\":1", "\"version\":3"), &JOURNAL[..JOURNAL.len() - 3]] {
        let lab = Lab::bare("//- a\nnewer\n");
        let journal = lab.state_folder().join("journal");
        lab.write(&journal, text.replace("$ROOT", lab.root.to_str().unwrap()));
        let edit = json!({ "documentChanges": [{ "kind": "delete", "uri": lab.uri("a") }] });
        let done = Finished::run(lab.command(LSPIPE).arg("apply-edit"), edit.to_string().as_bytes());
        assert_has(&done.stderr, &["journal"]);
        assert_eq!((done.code, lab.read("a").as_str(), journal.exists()), (Some(2), "newer\n", true));
    }
}

#[test]
fn a_running_process_recovers_before_it_answers_and_says_so() {
    let lab = Lab::new("//- a\nnewer\n//- b.tiny\nfn b\n", &[]);
    let mut talk = lab.talk(&["--keep-warm"]);
    talk.ok("lsp_symbols", file("b.tiny"));
    fs::create_dir(lab.root.join("d")).unwrap();
    lab.write(lab.state_folder().join("journal"), JOURNAL.replace("$ROOT", lab.root.to_str().unwrap()));
    assert_has(&talk.says("lsp_symbols", file("b.tiny")), &["Note: An interrupted edit of a, l was undone."]);
    assert_eq!(lab.read("a"), "old\n");
}

#[test]
fn a_journal_that_came_with_the_checkout_is_not_played_back() {
    let mut lab = Lab::bare("//- a\nnewer\n//- ../outside\nmine\n");
    let state = lab.root.join("state");
    lab.env.insert("XDG_STATE_HOME", state.into());
    fs::create_dir(lab.root.join("d")).unwrap();
    lab.write(lab.state_folder().join("journal"), JOURNAL.replace("$ROOT", lab.root.to_str().unwrap()));
    link(lab.base.join("outside"), lab.state_folder().join("lock"));
    lab.git(&["add", "state"]);
    assert_has(&lab.exits(0, "status").stderr, &["came with the checkout"]);
    let edit = json!({ "documentChanges": [{ "kind": "delete", "uri": lab.uri("a") }] });
    let done = Finished::run(lab.command(LSPIPE).arg("apply-edit"), edit.to_string().as_bytes());
    assert_has(&done.stderr, &["came with the checkout", "XDG_STATE_HOME"]);
    assert_eq!([lab.read("a"), lab.read("../outside")], ["newer\n", "mine\n"]);
}
