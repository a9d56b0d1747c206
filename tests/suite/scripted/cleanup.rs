//! However lspipe ends, no process and no temporary file is left.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use super::lab::{GREETING, Lab, Talk, entries, eventually, signal};
use crate::support::LSPIPE;

#[track_caller]
fn assert_nothing_left(lab: &Lab) {
    lab.await_no_processes();
    assert_eq!(entries(lab.folder("TMPDIR")), [] as [&std::path::Path; 0]);
}

/// With a server that resists, and two children of its own.
fn dug_in(quirk: &str) -> (Lab, Talk) {
    let lab = Lab::new(GREETING, &["--stubborn", quirk]);
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_hover", lab.cursor());
    lab.await_message(quirk.split_once('=').map_or("textDocument/hover", |(_, method)| method));
    eventually("its children", || (lab.processes().len() >= 5).then_some(()));
    (lab, talk)
}

#[test]
fn after_the_end_of_input() {
    let (lab, mut talk) = dug_in("--plain");
    assert!(talk.finish().success());
    assert_eq!(talk.receive()["output"], "About greet");
    assert_nothing_left(&lab);
}

#[test]
fn after_each_signal() {
    for ending in [Signal::TERM, Signal::INT, Signal::HUP, Signal::KILL] {
        for quirk in ["--plain", "--hold=initialize", "--hold=textDocument/hover"] {
            let (lab, mut talk) = dug_in(quirk);
            signal(talk.process.id(), ending);
            assert!(!talk.process.wait().unwrap().success());
            assert_nothing_left(&lab);
        }
    }
}

#[test]
fn after_a_closed_stdout() {
    let lab = Lab::new(GREETING, &["--stubborn"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut process = lab.command(LSPIPE).stdin(Stdio::piped()).stdout(writer).spawn().unwrap();
    // Kept open, so that only the output can be what ends it.
    let mut input = process.stdin.take().unwrap();
    // More than once, since a process that another test is starting may hold the reader for a moment.
    let status = eventually("its exit", || {
        let _ = writeln!(input, "{}", json!({ "tool": "lsp_hover", "args": lab.cursor() }));
        process.try_wait().unwrap()
    });
    assert_eq!((status.code(), lab.starts()), (Some(0), 1));
    assert_nothing_left(&lab);
}

#[test]
fn after_a_command_a_crash_or_a_stop() {
    let lab = Lab::new(GREETING, &["--stubborn", "--crash=textDocument/hover"]);
    lab.exits(0, "references main.tiny:3:3");
    assert_nothing_left(&lab);
    lab.exits(2, "hover main.tiny:3:3");
    assert_nothing_left(&lab);
    lab.exits(0, "references main.tiny:3:3 --keep-warm");
    lab.exits(0, "stop");
    assert_nothing_left(&lab);
}
