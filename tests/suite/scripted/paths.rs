//! Odd names, symlinks, roots, and files outside the workspace.

use serde_json::json;

use super::lab::{GREETING, GREETS, Lab, assert_has, column, entry, file, link};
use crate::support::{at, with};

#[test]
fn odd_names_work_however_the_server_escapes_them() {
    let names = ["%41 100%.tiny", "[id]/(a)+b&c.tiny", "a#b?c:1.tiny", "it's \"é😀\".tiny"];
    for uris in ["--uris=upper", "--uris=lower", "--uris=bare"] {
        let lab = Lab::new("//- z.tiny\nfn $0greet\n", &[uris, "--push=versioned"]);
        names.iter().for_each(|name| lab.write(name, "greet !warning odd\n"));
        let mut talk = lab.talk(&[]);
        let uses =
            talk.says("lsp_find_references", with(lab.cursor(), json!({ "includeDeclaration": false })));
        assert_eq!(uses, names.map(|name| format!("/w/{name}:1:0")).join("\n"), "{uris}");
        talk.ok("lsp_rename", with(lab.cursor(), json!({ "newName": "hello" })));
        for name in names {
            assert_eq!(talk.says("lsp_diagnostics", file(name)), "warning [1:6]: odd");
            assert_eq!(lab.read(name), "hello !warning odd\n");
        }
    }
}

#[test]
fn every_spelling_of_a_file_is_the_same_file() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("sub/keep", "");
    link(&lab.root, lab.base.join("door"));
    link("../main.tiny", lab.root.join("sub/alias.tiny"));
    let mut talk = lab.talk(&[]);
    let absolute = lab.base.join("door/main.tiny");
    for path in ["main.tiny", "./sub/../main.tiny", "sub/alias.tiny", absolute.to_str().unwrap()] {
        assert_eq!(talk.says("lsp_find_references", at(path, 3, 2)), GREETS, "{path}");
    }
    // Each of the two files with a use is opened once, for the symbols around its uses.
    assert_eq!((lab.starts(), lab.received("textDocument/didOpen").len()), (1, 2));
    assert_eq!(
        lab.talk(&["--root", "../door/sub"]).says("lsp_find_references", at("../main.tiny", 3, 2)),
        GREETS
    );
}

#[test]
fn a_link_to_a_source_is_not_counted_as_another_after_an_edit() {
    let lab = Lab::new(GREETING, &[]);
    link("lib.tiny", lab.root.join("alias.tiny"));
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
    lab.write("lib.tiny", lab.read("lib.tiny") + "# more\n");
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
}

#[test]
fn each_project_root_gets_its_own_server() {
    let lab = Lab::bare(
        "//- one/tiny.toml\n//- one/src/a.tiny\n//- one/b.tiny\n//- two/x.proj\n//- two/c.tiny\n//- d.tiny\n",
    );
    lab.configure(
        json!({ "tiny": with(entry("tiny", &[]), json!({ "rootPatterns": ["tiny.toml", "*.proj"] })) }),
    );
    let mut talk = lab.talk(&[]);
    for path in ["one/src/a.tiny", "one/b.tiny", "two/c.tiny", "d.tiny"] {
        talk.ok("lsp_symbols", file(path));
    }
    assert_eq!(
        column(&talk.data("lsp_status", json!({}))["servers"], "root"),
        json!(["/w", "/w/one", "/w/two"])
    );
}

#[test]
fn a_file_of_another_worktree_is_served_there() {
    for place in ["../elsewhere", "trees/inner"] {
        let lab = Lab::new(GREETING, &[]);
        lab.commit();
        lab.git(&["worktree", "add", "-q", place]);
        let (mut talk, own) = (lab.talk(&[]), lab.read("lib.tiny"));
        talk.ok("lsp_rename", with(at(&format!("{place}/main.tiny"), 3, 2), json!({ "newName": "hail" })));
        assert_eq!(lab.read(format!("{place}/lib.tiny")), own.replace("greet", "hail"));
        assert_eq!(lab.read("lib.tiny"), own);
    }
}

#[test]
fn a_dependency_is_served_by_its_user_s_server_and_never_written() {
    let lab = Lab::new("//- a.tiny\n$0helper\n//- node_modules/kit/kit.tiny\nfn helper\n", &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_goto_definition", lab.cursor()), "/w/node_modules/kit/kit.tiny:1:3");
    assert_eq!(talk.says("lsp_hover", at("node_modules/kit/kit.tiny", 1, 3)), "About helper");
    talk.fails("edit_refused", "lsp_rename", with(lab.cursor(), json!({ "newName": "aide" })));
    assert_eq!((lab.starts(), lab.read("a.tiny").as_str()), (1, "helper\n"));
}

#[test]
fn a_folder_that_is_no_repository_is_a_workspace_too() {
    let lab = Lab::new(GREETING, &[]);
    std::fs::remove_dir_all(lab.root.join(".git")).unwrap();
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
    lab.write("new.tiny", "greet\n");
    assert_eq!(talk.data("lsp_find_references", lab.cursor())["total"], 5);
}

#[test]
fn the_home_directory_is_walked_only_if_it_is_a_repository() {
    let mut lab = Lab::new("//- top.tiny\nfn top\n//- deep/a.tiny\n!error grave\n", &[]);
    let home = lab.root.clone().into();
    lab.env.insert("HOME", home);
    assert_has(&lab.exits(1, "check").stdout, &["deep/a.tiny", "grave"]);

    std::fs::remove_dir_all(lab.root.join(".git")).unwrap();
    let done = lab.exits(2, "check");
    assert_eq!(done.stdout, "");
    assert_has(&done.stderr, &["too broad", "--root"]);
    assert_eq!(lab.talk(&[]).says("lsp_diagnostics", file("deep/a.tiny")), "error [1:0]: grave");
}
