//! Every file gets a fate, one failure costs only its own files, and each frontend says so.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::lab::{Lab, assert_has, column, entry, file, parse, symbol};
use crate::support::with;

const REFUSES: &str = "--refuse=textDocument/diagnostic=-32603";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    Crash,
    CrashAtStart,
    Refusal,
    Stub,
    Missing,
    Timeout,
}

impl Fault {
    fn server(self, extension: &str) -> Value {
        match self {
            Fault::None => entry(extension, &[]),
            Fault::Crash => entry(extension, &["--crash=textDocument/diagnostic"]),
            Fault::CrashAtStart => entry(extension, &["--crash=initialize"]),
            Fault::Refusal => entry(extension, &[REFUSES]),
            Fault::Stub => json!({ "command": ["stub-server", "--absent"], "extensions": [extension] }),
            Fault::Missing => json!({ "command": ["no-such-server"], "extensions": [extension] }),
            Fault::Timeout => entry(extension, &["--hold=textDocument/diagnostic"]),
        }
    }
}

/// Writes a few files for each server, and returns the fate that each must get.
/// Each readable one has one error.
fn populate(lab: &Lab, faults: &[Fault], random: &mut fastrand::Rng) -> BTreeMap<String, &'static str> {
    let mut expected = BTreeMap::new();
    let mut servers = json!({});
    for (index, fault) in faults.iter().enumerate() {
        let extension = format!("tiny{index}");
        servers[&extension] = fault.server(&extension);
        for number in 0..random.usize(1..5) {
            let path = format!("{}{number}.{extension}", ["", "sub/", "sub/deep/"][random.usize(..3)]);
            let is_readable = random.usize(..8) > 0;
            lab.write(&path, if is_readable { "!error grave\n" } else { "binary\0" });
            expected.insert(path, if is_readable && *fault == Fault::None { "checked" } else { "failed" });
        }
    }
    for number in 0..random.usize(..3) {
        lab.write(format!("stray{number}.lua"), "return 1\n");
        expected.insert(format!("stray{number}.lua"), "excluded");
    }
    lab.configure(servers);
    expected
}

#[test]
fn checked_excluded_and_failed_files_add_up_to_those_present() {
    let quick = [Fault::Crash, Fault::CrashAtStart, Fault::Refusal, Fault::Stub, Fault::Missing];
    let mut statuses = Vec::new();
    for seed in 0..16 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut faults = vec![Fault::None, quick[seed as usize % quick.len()]];
        faults.extend(
            (0..2).map(|_| if random.bool() { Fault::None } else { quick[random.usize(..quick.len())] }),
        );
        match seed {
            0 => faults.push(Fault::Timeout),
            1..5 => faults.truncate(1),
            _ => {}
        }
        let lab = Lab::bare("");
        lab.install("stub-server");
        let expected = populate(&lab, &faults, &mut random);
        let timeout = if faults.contains(&Fault::Timeout) { "--timeout=5" } else { "--timeout=60" };
        let done = lab.run(&["check", "--format=json", timeout]);
        let report = parse(&done.stdout);
        let relative = |each: &Value| {
            let path = std::path::Path::new(each["path"].as_str().unwrap());
            path.strip_prefix(&lab.root).unwrap().display().to_string()
        };

        let coverage = report["coverage"].as_array().unwrap();
        let fates: BTreeMap<_, _> =
            coverage.iter().map(|each| (relative(each), each["fate"].as_str().unwrap())).collect();
        assert_eq!((&fates, coverage.len()), (&expected, expected.len()), "{faults:?}: {done:#?}");
        assert!(coverage.iter().all(|each| each["reason"].is_string() == (each["fate"] != "checked")));

        let reported: Vec<_> = report["diagnostics"].as_array().unwrap().iter().map(relative).collect();
        let checked: Vec<_> =
            expected.iter().filter(|(_, fate)| **fate == "checked").map(|(path, _)| path).collect();
        assert!(
            reported.len() == checked.len() && checked.iter().all(|path| reported.contains(path)),
            "{done:#?}"
        );

        let has_failed = expected.values().any(|fate| *fate == "failed");
        assert_eq!(report["settled"], if has_failed { "partial" } else { "confirmed" });
        assert_eq!(done.code, Some(if has_failed { 2 } else { 1 }));
        statuses.push(done.code);
    }
    assert!(statuses.contains(&Some(1)) && statuses.contains(&Some(2)));
}

/// The server of `b.other` misbehaves.
pub fn two_servers(quirk: &str) -> Lab {
    let lab = Lab::bare("//- a.tiny\nfn both\nmissing\n//- b.other\nfn both\nfn lone\n");
    lab.configure(json!({ "tiny": entry("tiny", &[]), "second": entry("other", &[quirk]) }));
    lab
}

#[test]
fn one_failing_server_costs_only_its_own_files() {
    let lab = two_servers("--crash=initialize");
    let mut talk = lab.talk(&[]);
    let questions = [
        ("lsp_diagnostics", file("."), "diagnostics"),
        ("lsp_after_edit", json!({ "paths": ["a.tiny", "b.other"] }), "diagnostics"),
        ("lsp_symbols", json!({ "query": "both" }), "symbols"),
        ("lsp_find_references", symbol("both"), "locations"),
    ];
    for (tool, arguments, field) in questions {
        let reply = talk.ok(tool, arguments);
        assert_eq!(column(&reply["data"][field], "path"), json!([lab.root.join("a.tiny")]), "{tool}");
        assert_eq!(reply["data"]["settled"], "partial");
        assert_has(talk.output(&reply).lines().last().unwrap(), &["Note: ", "/w/b.other", "code 3"]);
    }
    let done = lab.exits(2, "after-edit a.tiny b.other");
    assert_has(&done.stdout, &["a.tiny:2:1"]);
    assert_has(&done.stderr, &["b.other", "code 3"]);
}

#[test]
fn when_nothing_could_be_answered_it_is_an_error() {
    let lab = two_servers("--crash=initialize");
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    talk.fails("server_failed", "lsp_diagnostics", file("b.other"));
    talk.fails("server_failed", "lsp_after_edit", json!({ "paths": ["b.other"] }));
    talk.fails("server_failed", "lsp_symbols", json!({ "query": "lone" }));
    talk.fails("server_failed", "lsp_hover", symbol("lone"));
    talk.fails("server_failed", "lsp_code_actions", file("b.other"));
    // The failed server may hold the symbol that was meant.
    talk.fails("server_failed", "lsp_rename", with(symbol("both"), json!({ "newName": "each" })));
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn a_search_names_the_source_files_that_it_could_not_read() {
    let lab = Lab::new("//- a.tiny\nfn greet\n", &[]);
    lab.write("wide.tiny", b"\xff\xfef\0n\0");
    assert_has(&lab.exits(0, "symbols --query greet").stderr, &["wide.tiny", "UTF-16"]);
    assert_has(&lab.exits(2, "symbols --query zebra").stderr, &["wide.tiny"]);
    assert_has(&lab.exits(2, "hover zebra").stderr, &["No symbol", "wide.tiny"]);
}

#[test]
fn cancelling_gives_no_answer_for_the_other_files() {
    let lab = two_servers("--hold=textDocument/diagnostic");
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_diagnostics", file("."));
    super::lab::eventually("both servers to be asked", || {
        lab.received("textDocument/diagnostic").get(1).cloned()
    });
    talk.ask(2, "lsp_cancel", json!({ "id": 1 }));
    assert!([talk.receive(), talk.receive()].iter().any(|reply| reply["error"]["code"] == "cancelled"));
}

#[test]
fn doctor_tells_a_broken_server_from_a_sound_one() {
    let findings =
        parse(&two_servers("--crash=initialize").exits(1, "doctor --json").stdout)["findings"].take();
    assert_eq!(column(&findings, "server"), json!(["second", "tiny"]));
    assert_eq!(column(&findings, "serious"), json!([true, false]));
    assert_has(findings[0]["problem"].as_str().unwrap(), &["code 3"]);
}

#[test]
fn however_many_files_changed_each_is_checked() {
    let lab = Lab::new("", &[]);
    let mut talk = lab.talk(&[]);
    talk.ok("lsp_after_edit", json!({}));
    for number in 0..201 {
        lab.write(format!("{number}.tiny"), "missing\n");
    }
    let reply = talk.ok("lsp_after_edit", json!({}));
    assert_eq!(reply["data"]["settled"], "confirmed");
    assert_eq!(reply["data"]["diagnostics"].as_array().unwrap().len(), 201);
    assert_has(&talk.output(&reply), &["...and 198 more in 198 files"]);
}
