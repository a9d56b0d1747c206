//! Which files are source files: git is the judge, and what is left out all the same is named.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use super::lab::{Lab, Talk, assert_has, link, make_fifo, parse};
use crate::support::{Finished, LSPIPE};

const FLAWED: &str = "!error here\n";

/// The files below `folder` in which lspipe finds an error. Every source file of these tests has one.
fn checked(talk: &mut Talk, folder: &str) -> BTreeSet<String> {
    let data = talk.data("lsp_diagnostics", json!({ "filePath": folder, "limit": 0 }));
    let paths = data["diagnostics"].as_array().unwrap().iter().map(|each| each["path"].as_str().unwrap());
    paths.map(|path| path.trim_start_matches("/w/").to_owned()).collect()
}

fn listed_by_git(lab: &Lab) -> BTreeSet<String> {
    let done = Finished::run(lab.command("git").args(["ls-files", "-zco", "--exclude-standard"]), b"");
    let names =
        done.stdout.split('\0').filter(|name| name.ends_with(".tiny") && lab.root.join(name).exists());
    names.map(str::to_owned).collect()
}

#[test]
fn random_trees_and_rules_give_the_files_that_git_lists() {
    const FOLDERS: [&str; 7] = ["", "a/", "b/", "a/b/", "a/b/c/", "{a,b}/", "B/a/"];
    const NAMES: [&str; 7] = ["a", "b", "A", "x1", "{a,b}", "[a]", "a b"];
    const PATTERNS: [&str; 26] = [
        "a",
        "b/",
        "/a",
        "a/b",
        "a/*",
        "a/**",
        "**/b",
        "a/**/c",
        "*",
        "*/",
        "*.tiny",
        "a.tiny",
        "/b.tiny",
        "?.tiny",
        "{a,b}",
        "{a,b}.tiny",
        "{a*",
        "[ab].tiny",
        "[!a].tiny",
        "[a",
        "\\[a\\].tiny",
        "x[[:digit:]].*",
        "a\\ b.tiny",
        "a.tiny  ",
        "[{]*",
        "# a",
    ];
    for (seed, watch) in [(1, ""), (2, "scan"), (3, ""), (4, "scan")] {
        let mut lab = Lab::new("", &[]);
        lab.env.insert("LSPIPE_WATCH", watch.into());
        lab.write("kept.tiny", FLAWED);
        lab.commit();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut talk = lab.talk(&[]);
        for round in 0..80 {
            let mut pick = |list: &[&'static str]| list[random.usize(..list.len())];
            let (folder, ending) = (pick(&FOLDERS), pick(&["\n", "\r\n"]));
            let path = format!("{folder}{}.tiny", pick(&NAMES));
            let rules: String =
                (0..3).flat_map(|_| [pick(&["", "", "!"]), pick(&PATTERNS), ending]).collect();
            match random.u8(..12) {
                0 | 1 => lab.write(format!("{folder}.gitignore"), rules),
                2 => _ = fs::remove_file(lab.root.join(folder).join(".gitignore")),
                3 => lab.write(".git/info/exclude", rules),
                4 => lab.write(["../excludes", "../xdg_config_home/git/ignore"][random.usize(..2)], rules),
                5 => lab.git(&["config", "core.excludesFile", ["../excludes", "absent"][random.usize(..2)]]),
                6 => lab.git(&["config", "core.ignoreCase", ["true", "false"][random.usize(..2)]]),
                7 => lab.git(&[
                    "rm",
                    "-rqf",
                    "--cached",
                    "--ignore-unmatch",
                    "--",
                    ["a", "b", "B"][random.usize(..3)],
                ]),
                8 => {
                    // Where case is ignored, git would take `A` for an `a` that it tracks.
                    let path = format!("{}x1.tiny", folder.replace("B/", "b/"));
                    lab.write(&path, FLAWED);
                    lab.git(&["--literal-pathspecs", "add", "-f", &path]);
                }
                _ => lab.write(path, FLAWED),
            }
            let expected = listed_by_git(&lab);
            assert_eq!(checked(&mut talk, "."), expected, "seed {seed}, round {round}");
            if round % 20 == 19 {
                assert_eq!(checked(&mut lab.talk(&[]), "."), expected, "cold, seed {seed}, round {round}");
            }
        }
    }
}

#[test]
fn a_linked_worktree_has_its_own_index_and_the_clone_s_excludes() {
    let mut lab = Lab::new("//- a.tiny\n!error here\n", &[]);
    lab.commit();
    lab.git(&["worktree", "add", "-q", "../linked"]);
    let exclude = lab.root.join(".git/info/exclude");
    lab.root = lab.base.join("linked");
    lab.write("scratch/b.tiny", FLAWED);
    let mut talk = lab.talk(&[]);
    assert_eq!(checked(&mut talk, ".").len(), 2);
    lab.write(exclude, "scratch/\n");
    assert_eq!(checked(&mut talk, ".").len(), 1);
    lab.git(&["add", "-f", "scratch/b.tiny"]);
    assert_eq!(checked(&mut talk, ".").len(), 2);
}

#[test]
fn a_folder_that_becomes_or_stops_being_something_else() {
    for watch in ["", "scan"] {
        let mut lab = Lab::new("//- a.tiny\n!error here\n//- sub/deep/b.tiny\n!error here\n", &[]);
        lab.env.insert("LSPIPE_WATCH", watch.into());
        let mut talk = lab.talk(&[]);
        for marker in
            ["sub/.git", "sub/pyvenv.cfg", "sub/CACHEDIR.TAG", "sub/.cargo-checksum.json", "sub/.ignore"]
        {
            assert_eq!(checked(&mut talk, ".").len(), 2, "before {marker}");
            lab.write(marker, "deep\n");
            assert_eq!(checked(&mut talk, ".").len(), 1, "with {marker}");
            fs::remove_file(lab.root.join(marker)).unwrap();
        }
    }
}

/// The fate and reason of each path in a gate's JSON report.
fn fates(lab: &Lab, report: &str) -> Vec<(String, String)> {
    let fate = |each: &Value| {
        let path = Path::new(each["path"].as_str().unwrap());
        let path = path.strip_prefix(&lab.root).unwrap_or(path).display().to_string();
        (path, format!("{}: {}", each["fate"].as_str().unwrap(), each["reason"].as_str().unwrap_or_default()))
    };
    let mut fates: Vec<_> = parse(report)["coverage"].as_array().unwrap().iter().map(fate).collect();
    fates.sort();
    fates
}

#[test]
fn what_is_left_out_though_git_would_not_ignore_it_has_a_fate() {
    let lab = Lab::new("//- a.tiny\n//- .gitignore\nignored*\n//- .ignore\nlisted*\n", &[]);
    let hidden = ["listed.tiny", "listed/a.tiny", "nested/a.tiny", "node_modules/a.tiny", "../far/a.tiny"];
    let unmissed = ["ignored.tiny", "ignored/node_modules/a.tiny", "listed.txt", "cache/CACHEDIR.TAG"];
    for path in hidden.into_iter().chain(unmissed) {
        lab.write(path, FLAWED);
    }
    lab.write("cache/.gitignore", "# made by a tool\n*\n");
    lab.git(&["init", "-q", "nested"]);
    make_fifo(&lab.root.join("pipe.tiny"));
    let links = [
        ("../far/a.tiny", "far.tiny"),
        ("../far", "far"),
        ("nowhere", "broken.tiny"),
        ("ignored.tiny", "hidden.tiny"),
        ("a.tiny", "alias.tiny"),
        ("../far/a.tiny", "ignored-link.tiny"),
    ];
    for (target, path) in links {
        link(target, lab.root.join(path));
    }
    let expected = [
        ("a.tiny", "checked"),
        ("broken.tiny", "excluded: It is a symlink to nowhere, which does not exist"),
        ("far", "excluded: It is a symlink to ../far, outside the workspace"),
        ("far.tiny", "excluded: It is a symlink to ../far/a.tiny, outside the workspace"),
        ("hidden.tiny", "excluded: It is a symlink to ignored.tiny, which is not among the source files"),
        ("listed", "excluded: A .ignore file lists it"),
        ("listed.tiny", "excluded: A .ignore file lists it"),
        ("nested", "excluded: It is a repository of its own"),
        ("node_modules", "excluded: It holds installed packages"),
        ("pipe.tiny", "excluded: It is not a regular file"),
    ];
    let found = fates(&lab, &lab.exits(0, "check --format json").stdout);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for ((path, fate), (expected_path, expected_fate)) in found.iter().zip(expected) {
        assert!(path == expected_path && fate.starts_with(expected_fate), "{path} is {fate}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf_8_fails_the_gate() {
    let lab = Lab::new("//- a.tiny\n", &[]);
    lab.write(OsStr::from_bytes(b"caf\xe9.png"), "");
    lab.exits(0, "check");
    lab.write(OsStr::from_bytes(b"caf\xe9.py"), "");
    assert_has(&lab.exits(2, "check").stderr, &["caf\u{fffd}.py", "not UTF-8"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_that_cannot_be_read_fails_the_gate_until_it_can() {
    let lab = Lab::new("//- a.tiny\n//- locked/b.tiny\n", &[]);
    let check = || {
        let mut command = lab.command(LSPIPE);
        // The superuser reads anything, unless it gives that up.
        if rustix::process::geteuid().is_root() {
            command = lab.command(which::which("setpriv").unwrap());
            command.args(["--bounding-set=-dac_override,-dac_read_search", LSPIPE]);
        }
        Finished::run(command.args(["check", "--keep-warm"]), b"")
    };
    for (mode, code) in [(0o755, 0), (0o000, 2), (0o755, 0), (0o444, 2), (0o755, 0)] {
        fs::set_permissions(lab.root.join("locked"), fs::Permissions::from_mode(mode)).unwrap();
        let done = check();
        assert_eq!(
            (done.code, done.stderr.contains("locked")),
            (Some(code), code == 2),
            "{mode:o}: {done:#?}"
        );
    }
}
