//! The real coding agents, after `lspipe setup`, against a scripted model. `make test-harnesses` installs and
//! runs them. What the model was sent last is left in `target/tmp/agents-*.json`.

mod desk;
mod model;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::Client;
use desk::Desk;
use model::Call;

const BROKEN: &str = "size: int = 'written'\n";
const EDIT_AND_FAIL: &str = "echo 'print(from_the_shell)' >shell.py; exit 3";

fn rename() -> Value {
    json!({ "symbol": "total", "newName": "grand" })
}

/// Each script renames with a tool, writes a broken file, and breaks another in a shell command that fails.
#[track_caller]
fn assert_works(desk: &Desk, told: &str) {
    assert!(desk.project.read("main.py").contains("grand()"), "the rename was not approved, or failed");
    for (what, text) in [
        ("the tool's answer", "main.py (2 changes)"),
        ("the report on the written file", "written.py:1:12: new error"),
        ("the report on the failed command", "shell.py:1:6: new error"),
    ] {
        assert!(told.contains(text), "the model was not sent {what}");
    }
    assert!(!told.contains("existing error"), "the model was told twice");
    assert_eq!(desk.warm_servers(), 1);
}

#[track_caller]
fn assert_instructed(told: &str) {
    assert!(told.contains("lspipe move-file FROM TO"), "the model was not sent the instructions");
}

fn claude(desk: &Desk, rename_tool: &'static str, allowed: &str) -> String {
    let project = desk.project.root.to_str().unwrap();
    let mut state: Value = std::fs::read(desk.home().join(".claude.json"))
        .map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
    state["projects"][project]["hasTrustDialogAccepted"] = true.into();
    desk.write_json(".claude.json", state);
    let script = vec![
        (rename_tool, rename()),
        ("Write", json!({ "file_path": format!("{project}/written.py"), "content": BROKEN })),
        ("Bash", json!({ "command": EDIT_AND_FAIL })),
    ];
    desk.converse(script, |url| {
        let mut command = desk.command("claude");
        command.args(["-p", "go", "--permission-mode", "default", "--allowedTools", allowed]);
        command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", "none");
        command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        command
    })
}

#[test]
#[ignore = "make test-harnesses"]
fn claude_code() {
    for options in [&[][..], &["--user"]] {
        let desk = Desk::new();
        desk.project.write("AGENTS.md", "Count the pelicans.\n");
        desk.run("lspipe", &[&["setup", "claude"], options].concat());
        let told = claude(&desk, "mcp__lspipe__lsp_rename", "Write,Bash");
        assert!(told.contains("Count the pelicans"), "the project's own instructions were hidden");
        assert_works(&desk, &told);
        assert_instructed(&told);
    }
}

#[test]
#[ignore = "make test-harnesses"]
fn claude_code_with_an_entry_of_the_user_s() {
    let desk = Desk::new();
    desk.run("claude", &["mcp", "add", "code", "--", "lspipe", "mcp", "--keep-warm"]);
    desk.run("lspipe", &["setup", "claude"]);
    let told = claude(&desk, "mcp__code__lsp_rename", "Write,Bash");
    assert_works(&desk, &told);
    assert!(!told.contains("mcp__lspipe"), "the model was offered each tool twice");
}

#[test]
#[ignore = "make test-harnesses"]
fn claude_code_with_the_plugin() {
    let desk = Desk::new();
    desk.run("claude", &["plugin", "validate", env!("CARGO_MANIFEST_DIR")]);
    desk.run("claude", &["plugin", "marketplace", "add", env!("CARGO_MANIFEST_DIR")]);
    desk.run("claude", &["plugin", "install", "lspipe@lspipe"]);
    let told = claude(&desk, "mcp__plugin_lspipe_lspipe__lsp_rename", "Write,Bash,mcp__plugin_lspipe_lspipe");
    assert_works(&desk, &told);
    assert!(told.contains("Use before refactoring by hand"), "the model was not offered the skill");
}

/// What a user does in Codex's own screens: trusting the project, and approving each hook.
fn consent_in_codex(desk: &Desk) {
    let root = desk.project.root.to_str().unwrap();
    let path = desk.home().join(".codex/config.toml");
    let mut config =
        format!("[analytics]\nenabled = false\n[projects.{}]\ntrust_level = 'trusted'\n", json!(root));
    desk.project.write(&path, &config);
    let mut server = Client::start(desk.command("codex").arg("app-server"));
    let mut ask = |id: u32, method: &str, params: Value| {
        server.send(json!({ "id": id, "method": method, "params": params }));
        std::iter::repeat_with(|| server.receive()).find(|message| message["id"] == id).unwrap()
    };
    ask(1, "initialize", json!({ "clientInfo": { "name": "test", "version": "1" } }));
    let listed = ask(2, "hooks/list", json!({ "cwds": [root] }));
    for hook in listed["result"]["data"][0]["hooks"].as_array().unwrap_or_else(|| panic!("{listed}")) {
        config += &format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"]);
    }
    desk.project.write(&path, config);
}

fn codex(desk: &Desk, script: Vec<Call>) -> String {
    desk.converse(script, |url| {
        let provider = format!("model_providers.own={{name='own',base_url='{url}/v1',wire_api='responses'}}");
        let mut command = desk.command("codex");
        command.args(["exec", "--sandbox", "workspace-write", "-c", "model_provider=own", "-c", &provider]);
        command.args(["--model", "scripted", "go"]);
        command
    })
}

fn shell(line: &str) -> Call {
    ("exec_command", json!({ "cmd": line, "login": false, "yield_time_ms": 30_000 }))
}

fn codex_script(rename_tool: &'static str) -> Vec<Call> {
    let patch = format!(
        "apply_patch <<'END'\n*** Begin Patch\n*** Add File: written.py\n+{BROKEN}*** End Patch\nEND"
    );
    vec![(rename_tool, rename()), shell(&patch), shell(EDIT_AND_FAIL)]
}

#[test]
#[ignore = "make test-harnesses"]
fn codex_with_an_entry_of_the_user_s() {
    let desk = Desk::new();
    let entry = "[mcp_servers.code]\ncommand = 'lspipe'\nargs = ['mcp', '--keep-warm']\n";
    desk.project.write(".codex/config.toml", entry);
    desk.run("lspipe", &["setup", "codex"]);
    consent_in_codex(&desk);
    let create = json!({ "kind": "create", "uri": "any.py" });
    let mut script = codex_script("mcp__code.lsp_rename");
    script.push(("mcp__code.lsp_apply_edit", json!({ "edit": { "documentChanges": [create] } })));
    let told = codex(&desk, script);
    assert_works(&desk, &told);
    assert!(told.contains("interactive approval is unavailable"), "lsp_apply_edit was approved");
    assert!(!desk.project.root.join("any.py").exists());
}

#[test]
#[ignore = "make test-harnesses"]
fn codex_and_its_sandbox() {
    let desk = Desk::new();
    desk.run("lspipe", &["setup", "codex"]);
    consent_in_codex(&desk);
    let told = codex(&desk, codex_script("mcp__lspipe.lsp_rename"));
    assert_works(&desk, &told);
    assert_instructed(&told);

    let told =
        codex(&desk, vec![shell("touch ~/escaped; lspipe rename cart.py:grand sandboxed --keep-warm")]);
    assert!(!desk.home().join("escaped").exists(), "there was no sandbox");
    assert!(desk.project.read("main.py").contains("sandboxed()") && told.contains("No server is kept warm"));
    assert_eq!(desk.warm_servers(), 1);
}

#[test]
#[ignore = "make test-harnesses"]
fn opencode() {
    let desk = Desk::new();
    desk.project.write("opencode.json", r#"{ "snapshot": {env:SNAPSHOT} }"#);
    desk.run("lspipe", &["setup", "opencode"]);
    let script = vec![
        ("lspipe_lsp_rename", rename()),
        ("write", json!({ "filePath": desk.project.root.join("written.py"), "content": BROKEN })),
        ("bash", json!({ "command": EDIT_AND_FAIL, "description": "edit" })),
    ];
    let told = desk.converse(script, |url| {
        let options = json!({ "baseURL": format!("{url}/v1"), "apiKey": "none" });
        let provider =
            json!({ "npm": "@ai-sdk/anthropic", "options": options, "models": { "scripted": {} } });
        desk.write_json(".config/opencode/opencode.json", json!({ "provider": { "own": provider } }));
        let mut command = desk.command("opencode");
        command.args(["run", "--model", "own/scripted", "go"]);
        command
            .envs(["OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_AUTOUPDATE"].map(|name| (name, "1")));
        // It tries to fetch its library for plugins, which ours does not use.
        command.env("npm_config_offline", "true").env("SNAPSHOT", "false");
        command
    });
    assert_works(&desk, &told);
    assert_instructed(&told);
}

#[test]
#[ignore = "make test-harnesses"]
fn gemini_cli() {
    gemini(Desk::new(), "mcp_lspipe_lsp_rename");
    let desk = Desk::new();
    let servers = json!({ "code": { "command": "lspipe", "args": ["mcp", "--keep-warm"] } });
    desk.project.write(".gemini/settings.json", json!({ "mcpServers": servers }).to_string());
    gemini(desk, "mcp_code_lsp_rename");
}

fn gemini(desk: Desk, rename_tool: &'static str) {
    desk.run("lspipe", &["setup", "gemini"]);
    let settings = json!({
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "privacy": { "usageStatisticsEnabled": false },
    });
    desk.write_json(".gemini/settings.json", settings);
    desk.write_json(
        ".gemini/trustedFolders.json",
        json!({ desk.project.root.to_str().unwrap(): "TRUST_FOLDER" }),
    );
    let script = vec![
        (rename_tool, rename()),
        ("write_file", json!({ "file_path": "written.py", "content": BROKEN })),
        ("run_shell_command", json!({ "command": EDIT_AND_FAIL })),
    ];
    let told = desk.converse(script, |url| {
        let mut command = desk.command("gemini");
        command.args(["--model", "gemini-2.5-pro", "--allowed-tools", "write_file,run_shell_command"]);
        command.args(["--approval-mode", "auto_edit", "-p", "go"]);
        command.env("GOOGLE_GEMINI_BASE_URL", url).env("GEMINI_API_KEY", "none");
        command
    });
    assert_works(&desk, &told);
    assert_instructed(&told);
}

fn copilot(desk: &Desk, url: &str) -> Command {
    let mut command = desk.command("copilot");
    command.args(["-p", "go", "--allow-tool", "write", "--allow-tool", "shell", "--allow-tool", "lspipe"]);
    command.env("COPILOT_OFFLINE", "true").env("COPILOT_MODEL", "claude-sonnet-4.5");
    command.env("COPILOT_PROVIDER_TYPE", "anthropic").env("COPILOT_PROVIDER_BASE_URL", url);
    command.env("COPILOT_PROVIDER_API_KEY", "none");
    command
}

/// It runs Claude Code's hooks too, so with both set up each event comes twice.
#[test]
#[ignore = "make test-harnesses"]
fn copilot_cli() {
    for setup in [&["setup", "copilot"][..], &["setup", "copilot", "claude"], &["setup", "copilot", "--user"]]
    {
        let desk = Desk::new();
        desk.run("lspipe", setup);
        desk.write_json(".copilot/config.json", json!({ "trustedFolders": [desk.project.root] }));
        let script = vec![
            ("lspipe-lsp_rename", rename()),
            ("create", json!({ "path": desk.project.root.join("written.py"), "file_text": BROKEN })),
            ("bash", json!({ "command": format!("({EDIT_AND_FAIL})"), "description": "edit" })),
        ];
        let told = desk.converse(script, |url| copilot(&desk, url));
        assert_works(&desk, &told);
        assert_instructed(&told);
    }
}
