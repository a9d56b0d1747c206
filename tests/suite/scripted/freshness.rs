//! Every change on disk is in the next answer, with both ways of seeing changes.

use std::fs;

use serde_json::json;

use super::lab::{GREETING, Lab, Talk, column, entry, eventually, file, link};
use crate::support::{at, with};

const HOME: &str = "//- home.tiny\nfn $0greet\n//- src/a.tiny\ngreet\n//- .gitignore\ngenerated/\n";

/// Runs a scenario in each watch mode, with a server that has changed files opened and one that is only
/// told of them.
fn in_every_mode(scenario: impl Fn(&Lab, &mut Talk)) {
    for watch in ["", "scan"] {
        for mut lab in [Lab::new(HOME, &[]), Lab::posing(HOME, &["ty", "server"])] {
            println!("LSPIPE_WATCH={watch} with {}", lab.read("../xdg_config_home/lspipe/servers.json"));
            lab.env.insert("LSPIPE_WATCH", watch.into());
            let mut talk = lab.talk(&[]);
            expect(&mut talk, &["src/a.tiny:1:0"]);
            scenario(&lab, &mut talk);
        }
    }
}

fn uses(talk: &mut Talk) -> Vec<String> {
    let arguments = json!({
        "filePath": "home.tiny",
        "line": 1,
        "character": 3,
        "includeDeclaration": false,
        "limit": 0,
    });
    talk.says("lsp_find_references", arguments)
        .lines()
        .filter_map(|line| Some(line.strip_prefix("/w/")?.to_owned()))
        .collect()
}

#[track_caller]
fn expect(talk: &mut Talk, expected: &[&str]) {
    assert_eq!(uses(talk), expected);
}

#[test]
fn edits_new_files_and_deletions() {
    in_every_mode(|lab, talk| {
        lab.write("src/a.tiny", "\n greet\n");
        expect(talk, &["src/a.tiny:2:1"]);
        lab.write("new/deep/er/b.tiny", "greet\n");
        expect(talk, &["new/deep/er/b.tiny:1:0", "src/a.tiny:2:1"]);
        lab.write("new/deep/er/saving", "  greet\n");
        fs::rename(lab.root.join("new/deep/er/saving"), lab.root.join("new/deep/er/b.tiny")).unwrap();
        fs::remove_file(lab.root.join("src/a.tiny")).unwrap();
        expect(talk, &["new/deep/er/b.tiny:1:2"]);
        fs::remove_dir_all(lab.root.join("new")).unwrap();
        expect(talk, &[]);
        talk.fails("file_not_found", "lsp_symbols", file("src/a.tiny"));
    });
}

#[test]
fn a_change_of_the_same_size_and_time() {
    in_every_mode(|lab, talk| {
        let path = lab.root.join("src/a.tiny");
        let time = path.metadata().unwrap().modified().unwrap();
        for round in 0..20 {
            lab.write(&path, ["other\n", "greet\n"][round % 2]);
            fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
            expect(talk, &["src/a.tiny:1:0"][..round % 2]);
        }
    });
}

#[test]
fn a_moved_folder_is_followed_at_its_new_place() {
    in_every_mode(|lab, talk| {
        let rename = |from, to| fs::rename(lab.root.join(from), lab.root.join(to)).unwrap();
        rename("src", "lib");
        expect(talk, &["lib/a.tiny:1:0"]);
        lab.write("lib/a.tiny", " greet\n");
        lab.write("src/a.tiny", "  greet\n");
        expect(talk, &["lib/a.tiny:1:1", "src/a.tiny:1:2"]);
        rename("src", "spare");
        rename("lib", "src");
        rename("spare", "lib");
        expect(talk, &["lib/a.tiny:1:2", "src/a.tiny:1:1"]);
        rename("lib", "../away");
        lab.write("src/b.tiny", "greet\n");
        expect(talk, &["src/a.tiny:1:1", "src/b.tiny:1:0"]);
        rename("../away", "src/back");
        expect(talk, &["src/a.tiny:1:1", "src/b.tiny:1:0", "src/back/a.tiny:1:2"]);
    });
}

#[test]
fn a_branch_switch_of_many_files() {
    in_every_mode(|lab, talk| {
        lab.commit();
        lab.git(&["checkout", "-qb", "wide"]);
        (0..120).for_each(|number| lab.write(format!("wide/{number}.tiny"), "greet\n"));
        lab.commit();
        assert_eq!(uses(talk).len(), 121);
        lab.git(&["checkout", "-q", "-"]);
        expect(talk, &["src/a.tiny:1:0"]);
    });
}

#[test]
fn an_ignored_folder_that_the_server_watches() {
    in_every_mode(|lab, talk| {
        lab.write("generated/deep/g.tiny", "greet\n");
        expect(talk, &["generated/deep/g.tiny:1:0", "src/a.tiny:1:0"]);
        lab.write("generated/deep/g.tiny", "\n");
        expect(talk, &["src/a.tiny:1:0"]);
    });
}

#[test]
fn an_open_file_wherever_it_lies() {
    in_every_mode(|lab, talk| {
        for path in ["node_modules/kit/k.tiny", "../site-packages/k.tiny"] {
            lab.write(path, "greet\n");
            assert_eq!(talk.says("lsp_hover", at(path, 1, 0)), "About greet");
            assert_eq!(talk.data("lsp_find_references", lab.cursor())["total"], 3);
            lab.write(path, "other\n");
            assert_eq!(talk.data("lsp_find_references", lab.cursor())["total"], 2);
        }
    });
}

#[test]
fn random_changes_give_the_answers_of_a_fresh_start() {
    in_every_mode(|lab, talk| {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 1..=60 {
            let mut folder = || lab.root.join(["src", "p", "p/q", "r"][random.usize(..4)]);
            let (folder, other) = (folder(), folder());
            let path = folder.join(format!("{}.tiny", random.u8(..3)));
            match random.u8(..8) {
                0 => _ = fs::remove_file(path),
                1 => _ = fs::remove_dir_all(folder),
                2 => _ = fs::rename(folder, other),
                3 => _ = talk.call("lsp_diagnostics", json!({ "filePath": path })),
                _ => lab.write(path, "\n".repeat(random.usize(..4)) + ["greet", "other"][random.usize(..2)]),
            }
            if round % 5 == 0 {
                assert_eq!(uses(talk), uses(&mut lab.talk(&[])), "round {round}");
            }
        }
    });
}

#[test]
fn a_server_hears_of_the_files_that_it_asked_for() {
    for watch in ["", "scan"] {
        let mut lab = Lab::new(HOME, &["--watch=**/tiny.toml", "--watch=node_modules/**/*.json"]);
        lab.env.insert("LSPIPE_WATCH", watch.into());
        let mut talk = lab.talk(&[]);
        uses(&mut talk);
        let mut last_event = || {
            uses(&mut talk);
            let changes = lab.received("workspace/didChangeWatchedFiles").pop().unwrap()["changes"].take();
            let [change] = &changes.as_array().unwrap()[..] else { panic!("{changes}") };
            format!("{} {}", change["type"], change["uri"].as_str().unwrap().rsplit('/').next().unwrap())
        };
        lab.write("notes.txt", "");
        lab.write("src/tiny.toml", "");
        assert_eq!(last_event(), "1 tiny.toml");
        lab.write("src/tiny.toml", "changed");
        assert_eq!(last_event(), "2 tiny.toml");
        fs::remove_file(lab.root.join("src/tiny.toml")).unwrap();
        assert_eq!(last_event(), "3 tiny.toml");
        lab.write("node_modules/kit/package.json", "{}");
        assert_eq!(last_event(), "1 package.json");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_change_after_the_kernel_s_queue_has_overflowed() {
    use std::io::Write;

    let lab = Lab::posing(HOME, &["ty", "server"]);
    let mut talk = lab.talk(&[]);
    expect(&mut talk, &["src/a.tiny:1:0"]);
    let room: usize = lab.read("/proc/sys/fs/inotify/max_queued_events").trim().parse().unwrap();
    // Two files in turn, since the kernel merges an event with an equal one before it.
    let files = ["x", "y"].map(|name| fs::File::create(lab.root.join(name)).unwrap());
    files.iter().cycle().take(room + 10).for_each(|mut file| file.write_all(b".").unwrap());
    lab.write("src/a.tiny", " greet\n");
    lab.write("unseen/b.tiny", "greet\n");
    expect(&mut talk, &["src/a.tiny:1:1", "unseen/b.tiny:1:0"]);
    lab.write("unseen/b.tiny", "\n");
    expect(&mut talk, &["src/a.tiny:1:1"]);
}

#[test]
fn open_documents_are_capped_and_the_least_recently_used_closed() {
    let lab = Lab::new(HOME, &[]);
    (0..300).for_each(|number| lab.write(format!("many/{number}.tiny"), "\n"));
    let mut talk = lab.talk(&[]);
    for number in 0..300 {
        talk.ok("lsp_symbols", file(&format!("many/{number}.tiny")));
        talk.ok("lsp_symbols", file("home.tiny"));
    }
    let closed = column(&column(&json!(lab.received("textDocument/didClose")), "textDocument"), "uri");
    assert!(closed[0].as_str().unwrap().ends_with("many/0.tiny"));
    assert!(closed.as_array().unwrap().len() >= 100 && !closed.to_string().contains("home.tiny"));
    lab.write("many/0.tiny", "greet\n");
    expect(&mut talk, &["many/0.tiny:1:0", "src/a.tiny:1:0"]);
}

#[test]
fn an_idle_server_stops_and_starts_again_when_needed() {
    let mut lab = Lab::new(HOME, &[]);
    lab.env.insert("LSPIPE_IDLE_SECONDS", "0.3".into());
    let mut talk = lab.talk(&[]);
    expect(&mut talk, &["src/a.tiny:1:0"]);
    lab.await_message("shutdown");
    eventually("no servers", || (talk.data("lsp_status", json!({}))["servers"] == json!([])).then_some(()));
    lab.write("src/a.tiny", " greet\n");
    expect(&mut talk, &["src/a.tiny:1:1"]);
}

#[test]
fn past_the_memory_budget_the_server_that_was_used_least_recently_stops() {
    let mut lab = Lab::bare("//- a.tiny\nfn a\n//- b.wee\nfn b\n");
    lab.configure(json!({ "tiny": entry("tiny", &[]), "wee": entry("wee", &[]) }));
    lab.env.insert("LSPIPE_MEMORY_MB", "0.1".into());
    let mut talk = lab.talk(&[]);
    for (path, last) in [("a.tiny", "tiny"), ("b.wee", "wee"), ("a.tiny", "tiny")] {
        talk.ok("lsp_symbols", file(path));
        eventually("one server to be left", || {
            let running = column(&talk.data("lsp_status", json!({}))["servers"], "name");
            if running == json!([last]) { Some(()) } else { None }
        });
    }
    assert_eq!(lab.starts(), 3);
}

#[test]
fn status_starts_nothing_and_restart_replaces_the_process() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!((talk.data("lsp_status", json!({}))["servers"].take(), lab.starts()), (json!([]), 0));
    for (tool, server) in [("lsp_restart", None), ("lsp_restart", Some("tiny")), ("LspRestart", Some("Tiny"))]
    {
        talk.ok("lsp_hover", lab.cursor());
        let expected = json!({
            "name": "tiny",
            "root": "/w",
            "pid": lab.await_message("start")["pid"],
            "state": "ready",
        });
        let servers = talk.data("lsp_status", json!({}))["servers"].take();
        assert!(servers[0]["memory"].as_u64().unwrap() > 100_000);
        assert_eq!(servers, json!([with(expected, json!({ "memory": servers[0]["memory"] }))]));
        assert_eq!(column(&talk.data(tool, json!({ "server": server }))["servers"], "name"), json!(["tiny"]));
    }
    assert_eq!(lab.starts(), 3);
}

#[test]
fn a_file_that_is_no_longer_ignored_is_checked() {
    in_every_mode(|lab, talk| {
        let total = |talk: &mut Talk| talk.data("lsp_diagnostics", file("."))["total"].take();
        lab.write("generated/g.tiny", "missing\n");
        assert_eq!(total(talk), 0);
        lab.write(".gitignore", "");
        assert_eq!(total(talk), 1);
    });
}

#[test]
fn a_workspace_that_is_replaced_as_a_whole() {
    in_every_mode(|lab, talk| {
        fs::rename(&lab.root, lab.base.join("earlier")).unwrap();
        lab.write("home.tiny", "fn greet\n");
        lab.write("src/b.tiny", "greet\n");
        lab.git(&["init", "-q"]);
        expect(talk, &["src/b.tiny:1:0"]);
    });
}

#[test]
fn an_open_file_that_becomes_unreadable_and_recovers() {
    in_every_mode(|lab, talk| {
        talk.ok("lsp_symbols", file("src/a.tiny"));
        lab.write("src/a.tiny", "\0");
        talk.fails("unreadable_file", "lsp_diagnostics", file("src/a.tiny"));
        expect(talk, &[]);
        lab.write("src/a.tiny", " greet\n");
        expect(talk, &["src/a.tiny:1:1"]);
    });
}

#[test]
fn a_write_through_a_hard_link() {
    in_every_mode(|lab, talk| {
        lab.write("../far.tiny", "greet\n");
        fs::hard_link(lab.base.join("far.tiny"), lab.root.join("far.tiny")).unwrap();
        expect(talk, &["far.tiny:1:0", "src/a.tiny:1:0"]);
        lab.write("../far.tiny", " greet\n");
        expect(talk, &["far.tiny:1:1", "src/a.tiny:1:0"]);
        fs::hard_link(lab.root.join("src/a.tiny"), lab.root.join("twin.txt")).unwrap();
        lab.write("twin.txt", "  greet\n");
        expect(talk, &["far.tiny:1:1", "src/a.tiny:1:2"]);
    });
}

/// Runs a scenario in each watch mode. Its second argument gives the changes that the server has been told
/// of since it was last called, as LSP's number for the kind and the path.
fn with_watcher(glob: &str, scenario: impl Fn(&Lab, &mut dyn FnMut() -> Vec<String>)) {
    for watch in ["", "scan"] {
        println!("LSPIPE_WATCH={watch}");
        let mut lab = Lab::new(HOME, &[&format!("--watch={glob}")]);
        lab.env.insert("LSPIPE_WATCH", watch.into());
        let mut talk = lab.talk(&[]);
        let mut told = 0;
        let mut news = || {
            uses(&mut talk);
            let all = lab.received("workspace/didChangeWatchedFiles");
            let mut changes = Vec::new();
            for change in all[told..].iter().flat_map(|each| each["changes"].as_array().unwrap()) {
                let path = change["uri"].as_str().unwrap().rsplit("%C3%A9/").next().unwrap();
                changes.push(format!("{} {path}", change["type"]));
            }
            told = all.len();
            changes
        };
        news();
        scenario(&lab, &mut news);
    }
}

#[test]
fn a_symlink_that_is_pointed_elsewhere() {
    with_watcher("**/*.def", |lab, news| {
        let point = |target: &str, path: &str| {
            let _ = fs::remove_file(lab.root.join(path));
            link(target, lab.root.join(path));
        };
        let mut through = || news().into_iter().filter(|change| change.contains(" now")).collect::<Vec<_>>();
        for path in ["v1/both.def", "v1/old.def", "v2/both.def", "v2/deep/new.def", "../v3/far.def"] {
            lab.write(path, "");
        }
        point("v1", "now");
        assert_eq!(through(), ["1 now/both.def", "1 now/old.def"]);
        point("v2", "now");
        assert_eq!(through(), ["2 now/both.def", "1 now/deep/new.def", "3 now/old.def"]);
        lab.write("v2/both.def", "more");
        assert_eq!(through(), ["2 now/both.def"]);

        // By way of a link outside the workspace, which nothing watches.
        point("v3", "../latest");
        point("../latest", "now");
        assert_eq!(through(), ["3 now/both.def", "3 now/deep/new.def", "1 now/far.def"]);
        point(lab.root.join("v1").to_str().unwrap(), "../latest");
        assert_eq!(through(), ["1 now/both.def", "3 now/far.def", "1 now/old.def"]);

        lab.write("../above.def", "");
        point("../above.def", "now.def");
        assert_eq!(through(), ["1 now.def"]);
        lab.write("../above.def", "more");
        assert_eq!(through(), ["2 now.def"]);
        point("v1/old.def", "now.def");
        assert_eq!(through(), ["2 now.def"]);
    });
}

#[test]
fn a_package_that_is_moved_aside_and_unpacked_again() {
    let cases = [
        ("node_modules/**/*.def", "node_modules/kit", "/index.def"),
        ("node_modules/kit/*", "node_modules/kit", "/index.def"),
        ("**/*", "node_modules/kit", ""),
        ("**/*", "node_modules/@scope/kit", ""),
    ];
    for (glob, package, told) in cases {
        with_watcher(glob, |lab, news| {
            let folder = lab.root.join(package);
            lab.write(folder.join("index.def"), "1");
            news();
            for version in ["2", "3"] {
                let aside = folder.with_file_name(".aside");
                fs::rename(&folder, &aside).unwrap();
                lab.write(folder.join("index.def"), version);
                fs::remove_dir_all(aside).unwrap();
                assert_eq!(news(), [format!("2 {package}{told}").replace('@', "%40")], "{glob}");
            }
        });
    }
}
