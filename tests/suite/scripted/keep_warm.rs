//! The background process that keeps servers for later commands.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::json;

use super::lab::{GREETING, GREETS, Lab, assert_has, column, entries, entry, eventually, parse, signal};
use crate::support::{Client, Finished, LSPIPE};

const WARM: &str = "references greet --keep-warm";

fn socket_folder(lab: &Lab) -> PathBuf {
    entries(lab.folder("XDG_RUNTIME_DIR")).pop().expect("a folder for sockets")
}

fn latest_keeper(lab: &Lab) -> u32 {
    lab.await_message("initialize")["processId"].as_u64().unwrap() as u32
}

#[test]
fn later_commands_use_the_servers_untold_and_see_changes() {
    let lab = Lab::new(GREETING, &[]);
    assert_eq!(lab.exits(0, WARM).stdout.lines().count(), 4);
    assert_eq!(socket_folder(&lab).metadata().unwrap().permissions().mode() & 0o777, 0o700);
    lab.write("sub/new.tiny", "greet\n");
    let below = Finished::run(
        lab.command(LSPIPE).current_dir(lab.root.join("sub")).args(["references", "greet"]),
        b"",
    );
    assert_has(&below.stdout, &["../lib.tiny:1:4", "\nnew.tiny:1:1"]);
    lab.exits(0, "check");
    let running = parse(&lab.exits(0, "status --json").stdout);
    assert_eq!((column(&running["servers"], "state"), lab.starts()), (json!(["ready"]), 1));
    assert_has(&lab.exits(0, "restart tiny").stdout, &["tiny"]);
    lab.exits(0, "hover greet");
    assert_eq!(lab.starts(), 2);
    lab.exits(0, "stop");
    assert_eq!((lab.received("shutdown").len(), entries(&socket_folder(&lab)).len()), (2, 0));
    assert_eq!(parse(&lab.exits(0, "status --json").stdout)["servers"], json!([]));
    lab.exits(0, "stop");
}

#[test]
fn commands_started_together_get_one_process() {
    let lab = Lab::new(GREETING, &[]);
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| lab.exits(0, WARM))));
    assert_eq!((lab.starts(), entries(&socket_folder(&lab)).len()), (1, 1));
}

#[test]
#[cfg(target_os = "linux")]
fn a_stale_socket_needs_no_help() {
    let lab = Lab::new(GREETING, &[]);
    lab.exits(0, WARM);
    signal(latest_keeper(&lab), Signal::KILL);
    lab.await_no_processes();
    for line in ["references greet", WARM, "references greet"] {
        lab.exits(0, line);
    }
    assert_eq!(lab.starts(), 3);
}

#[test]
fn another_config_is_never_answered_by_the_old_servers() {
    let lab = Lab::new("//- a.tiny\n!error grave\n", &["--source=first"]);
    let source = |options| {
        parse(&lab.exits(0, &format!("diagnostics --json {options}")).stdout)["diagnostics"][0]["source"]
            .take()
    };
    assert_eq!(source("--keep-warm"), "first");
    lab.configure(json!({ "tiny": entry("tiny", &["--source=second"]) }));
    assert_eq!(source(""), "second");
    lab.write("../own.json", json!({ "tiny": entry("tiny", &["--source=third"]) }).to_string());
    assert_eq!(source("--config ../own.json"), "third");
    assert_eq!(source("--config ../own.json --keep-warm"), "third");
    assert_eq!(source(""), "second");
}

#[test]
fn trust_given_to_one_command_is_not_lent_to_the_next() {
    let lab = Lab::bare(GREETING);
    lab.write(".opencode/lsp.json", json!({ "tiny": entry("tiny", &[]) }).to_string());
    lab.exits(0, "references greet --keep-warm --trust");
    assert_has(&lab.exits(2, "references greet").stderr, &["lspipe trust"]);
}

#[test]
fn a_socket_folder_that_others_can_enter_is_not_used() {
    let lab = Lab::new(GREETING, &[]);
    lab.exits(0, WARM);
    lab.exits(0, "stop");
    fs::set_permissions(socket_folder(&lab), Permissions::from_mode(0o755)).unwrap();
    assert_has(&lab.exits(0, WARM).stderr, &["700", "No server is kept warm"]);
    assert_eq!(entries(&socket_folder(&lab)).len(), 0);
    lab.exits(0, "references greet");
}

#[test]
fn serve_and_mcp_share_it_each_with_its_own_options() {
    let lab = Lab::new(GREETING, &[]);
    let (mut full, mut limited) =
        (lab.talk(&["--keep-warm"]), lab.talk(&["--keep-warm", "--read-only", "--max-references=1"]));
    assert_eq!(full.says("lsp_find_references", lab.cursor()), GREETS);
    assert_has(&limited.says("lsp_find_references", lab.cursor()), &["showing first 1"]);
    limited.fails("unknown_tool", "lsp_format", json!({ "filePath": "lib.tiny" }));
    full.ask(1, "lsp_hover", lab.cursor());
    assert!(full.finish().success() && limited.finish().success());
    assert_eq!(full.receive()["output"], "About greet");

    let mut mcp = Client::start(lab.command(LSPIPE).args(["mcp", "--keep-warm"]));
    super::mcp::shake_hands(&mut mcp, "2025-06-18");
    mcp.send(super::mcp::call(1, "lsp_hover", lab.cursor()));
    assert_eq!(mcp.receive()["result"]["content"][0]["text"], "About greet");
    assert_eq!(lab.starts(), 1);
}

#[test]
fn a_command_that_is_killed_holds_up_no_other() {
    let lab = Lab::new(GREETING, &["--hold=textDocument/hover"]);
    let mut command =
        Client::start(lab.command(LSPIPE).args(["hover", "greet", "--keep-warm", "--timeout=999"]));
    lab.await_message("textDocument/hover");
    command.process.kill().unwrap();
    lab.await_message("$/cancelRequest");
    lab.exits(0, "rename greet hail");
}

#[test]
fn it_exits_when_idle() {
    let mut lab = Lab::new(GREETING, &[]);
    lab.env.insert("LSPIPE_IDLE_SECONDS", "1".into());
    lab.exits(0, WARM);
    eventually("the socket to go", || entries(&socket_folder(&lab)).is_empty().then_some(()));
    lab.await_no_processes();
}

#[test]
fn it_keeps_none_of_its_starter_s_descriptors() {
    let lab = Lab::new(GREETING, &[]);
    // The output ends only when every copy of descriptor 7 is closed.
    let script = format!("exec \"$0\" {WARM} 7>&1 >/dev/null");
    let mut shell = lab.command("/bin/sh");
    shell.args(["-c", &script, LSPIPE]);
    let command = std::thread::spawn(move || Finished::run(&mut shell, b""));
    eventually("the pipe to close", || command.is_finished().then_some(()));
    assert_eq!(command.join().unwrap().code, Some(0));
    lab.exits(0, "references greet");
    assert_eq!(lab.starts(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn it_ends_when_its_workspace_is_deleted_or_moved() {
    let removals: [fn(&std::path::Path); 2] = [
        |trees| fs::remove_dir_all(trees.join("one")).unwrap(),
        |trees| fs::rename(trees, trees.with_file_name("moved")).unwrap(),
    ];
    for remove in removals {
        let lab = Lab::new("//- ../trees/one/a.tiny\nfn greet\n", &[]);
        lab.exits(0, &format!("{WARM} --root ../trees/one"));
        remove(&lab.base.join("trees"));
        lab.await_no_processes();
        assert_eq!(entries(&socket_folder(&lab)).len(), 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn it_survives_a_failed_accept() {
    use std::io::Read;

    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    let lab = Lab::new(GREETING, &[]);
    lab.exits(0, WARM);
    let keeper = Pid::from_raw(latest_keeper(&lab) as i32);
    let usual = getrlimit(Resource::Nofile);
    prlimit(keeper, Resource::Nofile, Rlimit { current: Some(3), ..usual }).unwrap();
    // The `accept` under way has its descriptor already, so it is the next that fails.
    let socket = entries(&socket_folder(&lab)).pop().unwrap();
    let mut stream = std::os::unix::net::UnixStream::connect(socket).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(5))).unwrap();
    let _ = stream.read(&mut [0]);
    prlimit(keeper, Resource::Nofile, usual).unwrap();
    lab.exits(0, WARM);
    assert_eq!(lab.starts(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn one_that_stalled_gives_way_and_spares_its_successor_s_socket() {
    let lab = Lab::new(GREETING, &[]);
    lab.exits(0, WARM);
    let stalled = latest_keeper(&lab);
    signal(stalled, Signal::STOP);
    lab.exits(0, WARM);
    signal(stalled, Signal::CONT);
    eventually("it to end", || (!lab.processes().contains(&stalled)).then_some(()));
    lab.exits(0, "references greet");
    assert_eq!((lab.starts(), entries(&socket_folder(&lab)).len()), (2, 1));
}

#[test]
#[cfg(target_os = "linux")]
fn stop_ends_one_that_is_still_stalled() {
    let lab = Lab::new(GREETING, &[]);
    lab.exits(0, WARM);
    signal(latest_keeper(&lab), Signal::STOP);
    lab.exits(0, WARM);
    assert_eq!(parse(&lab.exits(0, "stop --json").stdout)["stopped"], 2);
    lab.await_no_processes();
    assert_eq!(entries(&socket_folder(&lab)).len(), 0);
}
