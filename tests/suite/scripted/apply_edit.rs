//! `lsp_apply_edit`: every kind of step, every refusal, and the bytes that must stay.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use serde_json::{Value, json};

use super::lab::{Lab, assert_has, column, link, parse, span};
use crate::support::{Finished, LSPIPE, with};

const TREE: &str = "//- a.txt\none two\n//- b.txt\nthree\n//- dir/c.txt\nfour\n";

fn text(path: &str, edits: &[(Value, &str)]) -> Value {
    let edits: Vec<_> = edits.iter().map(|(range, new)| json!({ "range": range, "newText": new })).collect();
    json!({ "textDocument": { "uri": format!("$ROOT/{path}"), "version": null }, "edits": edits })
}

fn insert(path: &str, new: &str) -> Value {
    text(path, &[(span(0, 0, 0), new)])
}

fn create(path: &str) -> Value {
    json!({ "kind": "create", "uri": format!("$ROOT/{path}") })
}

fn delete(path: &str) -> Value {
    json!({ "kind": "delete", "uri": format!("$ROOT/{path}") })
}

fn rename(from: &str, to: &str) -> Value {
    json!({ "kind": "rename", "oldUri": format!("$ROOT/{from}"), "newUri": format!("$ROOT/{to}") })
}

fn option(step: Value, name: &str) -> Value {
    with(step, json!({ "options": { name: true } }))
}

fn edit(lab: &Lab, steps: &[Value]) -> Value {
    parse(&json!({ "documentChanges": steps }).to_string().replace("$ROOT/", &lab.uri("")))
}

/// Applies the steps in one copy of a project, and their dry run's patch in another. Both must end alike.
#[track_caller]
fn apply(make: impl Fn() -> Lab, steps: &[Value]) -> Lab {
    let (lab, twin) = (make(), make());
    lab.talk(&[]).ok("lsp_apply_edit", json!({ "edit": edit(&lab, steps) }));
    let before = twin.snapshot();
    twin.write("../edit.json", edit(&twin, steps).to_string());
    let patch =
        twin.command(LSPIPE).args(["apply-edit", "../edit.json", "--dry-run"]).output().unwrap().stdout;
    assert_eq!(twin.snapshot(), before, "a dry run wrote");
    let applied = Finished::run(twin.command("git").args(["apply", "--allow-empty"]), &patch);
    assert_eq!(applied.code, Some(0), "{}\n{}", applied.stderr, String::from_utf8_lossy(&patch));
    assert_eq!(twin.snapshot(), lab.snapshot(), "{}", String::from_utf8_lossy(&patch));
    lab
}

/// `expected` lists the whole tree, as `path=text`.
#[track_caller]
fn check(steps: &[Value], expected: &str) {
    let tree = apply(|| Lab::bare(TREE), steps).snapshot();
    let show = |(path, bytes): (&std::path::PathBuf, &Vec<u8>)| {
        format!("{}={}", path.display(), String::from_utf8_lossy(bytes).trim_end())
    };
    assert_eq!(tree.iter().map(show).collect::<Vec<_>>().join(", ").replace(".txt", ""), expected);
}

#[test]
fn text_edits_refer_to_the_text_before_their_step() {
    let rest = "b=three, dir/c=four";
    check(&[text("a.txt", &[(span(0, 4, 7), "2"), (span(0, 0, 3), "1")])], &format!("a=1 2, {rest}"));
    check(
        &[text("a.txt", &[(span(0, 0, 0), "x"), (span(0, 0, 0), "y"), (span(0, 0, 3), "z")])],
        &format!("a=xyz two, {rest}"),
    );
    check(&[insert("a.txt", "😀"), text("a.txt", &[(span(0, 2, 5), "1")])], &format!("a=😀1 two, {rest}"));
    check(&[text("a.txt", &[(span(0, 4, 999), "2")])], &format!("a=one 2, {rest}"));
}

#[test]
fn file_operations_apply_in_order() {
    check(
        &[create("x/y \"é\".txt"), insert("x/y \"é\".txt", "new")],
        "a=one two, b=three, dir/c=four, x/y \"é\"=new",
    );
    check(&[rename("a.txt", "x/a.txt"), insert("x/a.txt", "+")], "b=three, dir/c=four, x/a=+one two");
    check(&[insert("dir/c.txt", "+"), rename("dir", "moved")], "a=one two, b=three, moved/c=+four");
    check(
        &[rename("a.txt", "t"), rename("b.txt", "a.txt"), rename("t", "b.txt")],
        "a=three, b=one two, dir/c=four",
    );
    check(&[rename("a.txt", "z.txt"), create("a.txt")], "a=, b=three, dir/c=four, z=one two");
    check(&[rename("a.txt", "t"), rename("t", "a.txt/inner")], "a/inner=one two, b=three, dir/c=four");
    check(&[delete("dir/c.txt"), delete("dir"), create("dir"), delete("a.txt")], "b=three, dir=");
}

#[test]
fn the_options_of_file_operations_are_honoured() {
    let same = "a=one two, b=three, dir/c=four";
    check(&[option(create("a.txt"), "overwrite")], "a=, b=three, dir/c=four");
    check(&[option(create("a.txt"), "ignoreIfExists")], same);
    check(&[option(rename("a.txt", "b.txt"), "overwrite")], "b=one two, dir/c=four");
    check(&[option(rename("a.txt", "b.txt"), "ignoreIfExists")], same);
    check(&[option(delete("gone"), "ignoreIfNotExists")], same);
    check(&[option(delete("dir"), "recursive")], "a=one two, b=three");
}

#[test]
fn every_other_byte_stays() {
    let cases: [(&[u8], Value, &str, &[u8]); 7] = [
        (b"\xef\xbb\xbfold x\n", span(0, 0, 3), "new", b"\xef\xbb\xbfnew x\n"),
        (b"a\r\nold\r\n", span(1, 0, 3), "x\ny", b"a\r\nx\r\ny\r\n"),
        (b"a\nold\n", span(1, 0, 3), "x\r\ny", b"a\nx\ny\n"),
        (b"a\r\nb\nc\rold\r\n", span(3, 0, 3), "new", b"a\r\nb\nc\rnew\r\n"),
        (b"a\nold", span(1, 0, 3), "new", b"a\nnew"),
        (b"caf\xe9 old \xff\n", span(0, 5, 8), "new", b"caf\xe9 new \xff\n"),
        (b"old\r\nb\r\n", span(0, 0, 99), "new", b"new\r\nb\r\n"),
    ];
    for (before, range, new, after) in cases {
        let make = || {
            let lab = Lab::bare("");
            lab.write("f", before);
            lab
        };
        assert_eq!(fs::read(apply(make, &[text("f", &[(range, new)])]).root.join("f")).unwrap(), after);
    }
}

#[test]
fn modes_and_symlinks_stay() {
    let make = || {
        let lab = Lab::bare(TREE);
        fs::set_permissions(lab.root.join("a.txt"), Permissions::from_mode(0o750)).unwrap();
        link("a.txt", lab.root.join("alias"));
        lab
    };
    let lab = apply(make, &[insert("alias", "+")]);
    assert!(lab.root.join("alias").is_symlink());
    assert_eq!(lab.read("a.txt"), "+one two\n");
    assert_eq!(lab.root.join("a.txt").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

/// Only root can make another user's files, and `setpriv` then takes root's powers from lspipe.
#[test]
fn no_file_changes_owner() {
    const OTHER_USER: u32 = 65534;
    let Ok(setpriv) = which::which("setpriv") else { return };
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let lab = Lab::bare("//- shared\nx\n//- closed\nx\n");
    for (name, mode) in [("shared", 0o664), ("closed", 0o644)] {
        chown(lab.root.join(name), Some(OTHER_USER), None).unwrap();
        fs::set_permissions(lab.root.join(name), Permissions::from_mode(mode)).unwrap();
    }
    let as_group_member = |step: Value| {
        let arguments = ["--bounding-set=-dac_override,-chown,-fowner", LSPIPE, "apply-edit"];
        Finished::run(lab.command(&setpriv).args(arguments), edit(&lab, &[step]).to_string().as_bytes())
    };
    let before = lab.snapshot();
    assert_has(&as_group_member(insert("closed", "+")).stderr, &["closed", "may not write"]);
    assert_has(&as_group_member(rename("shared", "moved")).stderr, &["shared", "another owner"]);
    assert_eq!(lab.snapshot(), before);
    assert_eq!(as_group_member(insert("shared", "+")).code, Some(0));
    lab.talk(&[]).ok("lsp_apply_edit", json!({ "edit": edit(&lab, &[rename("closed", "moved")]) }));
    assert_eq!((lab.read("shared").as_str(), lab.snapshot().len()), ("+x\n", 2));
    for name in ["shared", "moved"] {
        assert_eq!(lab.root.join(name).metadata().unwrap().uid(), OTHER_USER);
    }
}

#[test]
fn one_bad_step_refuses_them_all() {
    let lab = Lab::bare(TREE);
    for path in ["locked", "../outside", "node_modules/kit/k.js", "env/pyvenv.cfg", "env/lib/x.py"] {
        lab.write(path, "x\n");
    }
    fs::set_permissions(lab.root.join("locked"), Permissions::from_mode(0o444)).unwrap();
    link("../outside", lab.root.join("way-out"));
    link("..", lab.root.join("up"));
    link("../nowhere", lab.root.join("dangling"));
    let cases = [
        (text("b.txt", &[(span(0, 0, 3), "x"), (span(0, 2, 4), "y")]), "b.txt", "overlap"),
        (text("b.txt", &[(span(0, 3, 1), "x")]), "b.txt", "before it starts"),
        (text("b.txt", &[(span(9, 0, 1), "x")]), "b.txt", "past the end"),
        (insert("gone", "x"), "gone", "no such file"),
        (insert("dangling", "x"), "dangling", "no such file"),
        (insert("locked", "x"), "locked", "read-only"),
        (create("b.txt"), "b.txt", "exists"),
        (create("b.txt/inner"), "b.txt", "not a folder"),
        (rename("b.txt", "dir/c.txt"), "c.txt", "exists"),
        (rename("gone", "new"), "gone", "no such file"),
        (rename("dir", "dir/inner"), "dir", "holds"),
        (delete("gone"), "gone", "no such file"),
        (delete("dir"), "dir", "not empty"),
        (insert("../outside", "x"), "outside", "outside the workspace"),
        (insert("way-out", "x"), "outside", "outside the workspace"),
        (create("up/new"), "new", "outside the workspace"),
        (rename("b.txt", "../new"), "new", "outside the workspace"),
        (option(delete(""), "recursive"), "app", "workspace"),
        (insert(".git/HEAD", "x"), "HEAD", ".git"),
        (insert("node_modules/kit/k.js", "x"), "k.js", "dependencies"),
        (insert("env/lib/x.py", "x"), "x.py", "dependencies"),
    ];
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    for (step, file, cause) in cases {
        let arguments = json!({ "edit": edit(&lab, &[insert("a.txt", "+"), step]) });
        assert_has(&talk.fails("edit_refused", "lsp_apply_edit", arguments), &[file, cause]);
        assert_eq!(lab.snapshot(), before, "{cause}");
    }
    assert!(!lab.base.join("new").exists() && !lab.base.join("nowhere").exists());
}

#[test]
fn the_reply_lists_the_files() {
    let lab = Lab::bare(TREE);
    let changes = json!({
        lab.uri("a.txt"): [{ "range": span(0, 0, 3), "newText": "1" }, { "range": span(0, 4, 7), "newText": "2" }],
    });
    let (mut talk, arguments) = (lab.talk(&[]), json!({ "edit": { "changes": changes } }));
    let dry = talk.data("lsp_apply_edit", with(arguments.clone(), json!({ "dryRun": true })));
    assert_eq!(dry["applied"], false);
    assert_has(dry["diff"].as_str().unwrap(), &["--- a/a.txt\n+++ b/a.txt\n", "-one two\n+1 2\n"]);
    let done = talk.data("lsp_apply_edit", arguments);
    assert_eq!(
        json!([done["applied"], column(&done["files"], "path"), column(&done["files"], "changes")]),
        json!([true, ["/w/a.txt"], [2]])
    );
    assert_eq!(talk.says("lsp_apply_edit", json!({ "edit": {} })), "No changes required");
}

#[test]
fn commits_of_several_processes_do_not_interleave() {
    let lab = Lab::bare("//- a\n//- b\n//- c\n");
    let mut talks = ["x", "y", "z"].map(|mark| (mark, lab.talk(&[])));
    for id in 0..15 {
        for (mark, talk) in &mut talks {
            talk.ask(
                id,
                "lsp_apply_edit",
                json!({ "edit": edit(&lab, &["a", "b", "c"].map(|path| insert(path, mark))) }),
            );
        }
    }
    let replies = talks.iter().flat_map(|(_, talk)| (0..15).map(|_| talk.receive()));
    let applied = replies.filter(|reply| reply["ok"] == true).count();
    assert!(applied > 0);
    assert_eq!(lab.read("a").trim().len(), applied);
    assert_eq!([lab.read("b"), lab.read("c")], [lab.read("a"), lab.read("a")]);
}

#[test]
fn a_notebook_stays_valid_json() {
    let lab = Lab::bare("//- a.ipynb\n{ \"cells\": [] }");
    let mut talk = lab.talk(&[]);
    let inserting = |new| json!({ "edit": edit(&lab, &[insert("a.ipynb", new)]) });
    assert_has(&talk.fails("edit_refused", "lsp_apply_edit", inserting("\"")), &["valid JSON"]);
    talk.ok("lsp_apply_edit", inserting(" "));
    assert_eq!(lab.read("a.ipynb"), " { \"cells\": [] }\n");
}
