//! Which files are source files: git is the judge, and what is left out all the same is named.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use super::lab::{Lab, Talk};
use crate::support::Finished;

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
