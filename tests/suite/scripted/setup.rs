//! `lspipe setup`, on the harnesses' files.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::lab::{Lab, assert_has, entries, link, parse};
use crate::support::{Finished, LSPIPE};

const ALL: &str = "setup claude codex opencode gemini cursor copilot";

fn lab_with_home(fixture: &str) -> Lab {
    let mut lab = Lab::bare(fixture);
    let home = lab.base.join("home");
    fs::create_dir(&home).unwrap();
    lab.env.insert("HOME", home.into());
    // An empty value counts as none.
    for name in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"] {
        lab.env.insert(name, "".into());
    }
    lab
}

#[test]
fn files_as_people_keep_them_come_back_byte_for_byte() {
    let lab = lab_with_home("");
    let files = [
        (
            ".claude/settings.json",
            "\u{feff}{\r\n\t\"hooks\": {},\r\n\t\"permissions\": { \"allow\": [] }\r\n}",
        ),
        (".mcp.json", "{}"),
        (".codex/config.toml", "[mcp_servers.other]\r\ncommand = \"x\" # Ours."),
        (".cursor/hooks.json", r#"{"version":1,"hooks":{"postToolUse":[{"command":"tidy"}]}}"#),
        (".gemini/settings.json", "// Nothing yet."),
        ("opencode.jsonc", "{\n  // Ours.\n  \"model\": \"any\", // Too.\n}\n"),
        ("GEMINI.md", ""),
        ("AGENTS.md", "# Rules\n\n"),
    ];
    for (path, text) in files {
        lab.write(path, text);
    }
    link("AGENTS.md", lab.root.join("CLAUDE.md"));
    fs::set_permissions(lab.root.join(".mcp.json"), Permissions::from_mode(0o600)).unwrap();
    let before = lab.snapshot();

    let patch = lab.exits(0, &format!("{ALL} --dry-run")).stdout;
    assert_eq!(lab.snapshot(), before);
    assert_has(&lab.exits(0, ALL).stdout, &["changed .mcp.json", "created .codex/hooks.json", "/hooks"]);
    let after = lab.snapshot();
    let reversal =
        Finished::run(lab.command("git").args(["apply", "--reverse", "--check"]), patch.as_bytes());
    assert_eq!(reversal.code, Some(0), "{reversal:?}");
    assert_eq!(lab.read("AGENTS.md").matches("lspipe rename").count(), 1);
    assert!(lab.root.join("CLAUDE.md").is_symlink() && !lab.root.join("opencode.json").exists());
    assert_eq!(lab.root.join(".mcp.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let settings = lab.read(".claude/settings.json");
    assert_eq!(settings.matches('\n').count(), settings.matches("\r\n").count());
    assert_eq!(parse(&settings[3..])["hooks"]["PostToolUseFailure"][0]["hooks"][0]["command"], "lspipe hook");

    assert_has(&lab.exits(0, "setup").stdout, &["Already"]);
    assert_eq!(lab.snapshot(), after);
    lab.exits(0, "setup --remove");
    assert_eq!(lab.snapshot(), before);
    assert!(!lab.root.join(".github").exists());
}

#[test]
fn it_finds_the_harnesses_in_use_and_can_write_the_users_files() {
    let lab = lab_with_home("//- AGENTS.md\nRules\n");
    let home = lab.folder("HOME");
    assert_has(&lab.exits(2, "setup").stderr, &["claude, codex"]);
    assert_has(&lab.exits(2, "setup emacs").stderr, &["emacs", "claude, codex"]);
    lab.write(home.join(".claude/history"), "");
    lab.write(".gemini/notes", "");
    assert_eq!(parse(&lab.exits(0, "setup --json").stdout)["harnesses"], json!(["claude", "gemini"]));
    assert!(!lab.root.join("CLAUDE.md").exists(), "it would hide AGENTS.md");

    let project = lab.snapshot();
    lab.exits(0, &format!("{ALL} --user"));
    assert_eq!(parse(&lab.read(home.join(".claude.json")))["mcpServers"]["lspipe"]["command"], "lspipe");
    assert_has(&lab.read(lab.folder("XDG_CONFIG_HOME").join("opencode/plugins/lspipe.js")), &["hook"]);
    lab.exits(0, "setup --user --remove");
    assert_eq!((entries(home), lab.snapshot()), (vec![home.join(".claude")], project));
    let at_home = Finished::run(lab.command(LSPIPE).arg("setup").current_dir(home), b"");
    assert_has(&at_home.stderr, &["--user"]);
}

#[test]
fn what_the_user_or_another_harness_needs_stays() {
    let own = r#"{ "mcpServers": { "lspipe": { "command": "lspipe", "args": ["mcp", "--read-only"] } } }"#;
    let lab = lab_with_home(&format!("//- .gemini/settings.json\n{own}"));
    lab.exits(0, "setup claude copilot gemini codex");
    assert!(!lab.read(".gemini/settings.json").contains("--keep-warm"));
    let config = lab.read(".codex/config.toml");
    lab.write(".codex/config.toml", config.replace("# lspipe: end", "\n[features]\nx = true\n# lspipe: end"));
    assert_has(
        &lab.exits(0, "setup copilot gemini codex --remove").stderr,
        &["left", ".gemini/settings.json"],
    );
    assert_eq!(lab.read(".gemini/settings.json").trim(), own);
    assert_eq!(lab.read(".codex/config.toml").trim(), "[features]\nx = true");
    assert!(lab.root.join(".mcp.json").exists() && !lab.root.join("AGENTS.md").exists());
}

#[test]
fn one_file_that_cannot_be_changed_stops_all() {
    let broken = [
        (".mcp.json", "{ \"a\": 1 \"b\": 2 }", "not valid JSON"),
        (".mcp.json", "[]", "not a JSON object"),
        (".claude/settings.json", "{ \"hooks\": { \"PostToolUse\": {} } }", "hooks.PostToolUse"),
        (".codex/config.toml", "\nmodel = ", "line 2"),
        (".codex/config.toml", "mcp_servers = {}", "mcp_servers.lspipe"),
    ];
    for (path, text, cause) in broken {
        let lab = lab_with_home(&format!("//- {path}\n{text}"));
        assert_has(&lab.exits(2, ALL).stderr, &[path, cause]);
        assert_eq!(lab.snapshot().len(), 1);
    }
    let lab = lab_with_home("");
    let outside = lab.folder("HOME").join("notes");
    lab.write(&outside, "mine");
    link(&outside, lab.root.join("AGENTS.md"));
    assert_has(&lab.exits(2, "setup codex").stderr, &["AGENTS.md", "out of the project"]);
    assert_eq!(lab.read(&outside), "mine");
}

#[test]
fn the_instructions_name_real_commands_and_the_plugin_holds_the_same() {
    let lab = lab_with_home("");
    lab.exits(0, "setup claude");
    let instructions = lab.read("CLAUDE.md");
    for mention in instructions.split("`lspipe ").skip(1) {
        lab.exits(0, &format!("{} --help", mention.split([' ', '`']).next().unwrap()));
    }
    let plugin =
        |path| fs::read_to_string(format!("{}/packaging/plugin/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert_eq!(parse(&plugin(".mcp.json")), parse(&lab.read(".mcp.json")));
    assert_eq!(
        parse(&plugin("hooks/hooks.json"))["hooks"],
        parse(&lab.read(".claude/settings.json"))["hooks"]
    );
    let lines: Vec<_> = instructions.lines().filter(|line| !line.starts_with("<!--")).collect();
    assert_has(&plugin("skills/lspipe/SKILL.md"), &[&lines.join("\n")]);
    assert_eq!(parse(&plugin(".claude-plugin/plugin.json"))["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn what_the_user_changed_after_a_setup_is_respected() {
    let lab =
        lab_with_home("//- CLAUDE.md\nRules\n//- .codex/config.toml\n[mcp_servers.other]\ncommand = 'o'\n");
    lab.exits(0, "setup claude codex");
    assert_has(&lab.read("AGENTS.md"), &["are in CLAUDE.md"]);
    let change = |path, old, new| lab.write(path, lab.read(path).replace(old, new));
    change(".claude/settings.json", "\"mcp__lspipe\"", "\"mcp__lspipe__lsp_symbols\"");
    change(".codex/config.toml", "# lspipe: end", "enabled = false\n# lspipe: end");
    change("CLAUDE.md", "begin -->\n", "begin -->\n\n");
    assert_has(&lab.exits(0, "setup claude codex").stdout, &["Already"]);

    let table = lab.read(".codex/config.toml");
    assert_has(&lab.exits(0, "setup --remove").stderr, &["left", "config.toml"]);
    assert_eq!((lab.read(".codex/config.toml"), lab.read("CLAUDE.md").as_str()), (table, "Rules\n"));
    assert!(!lab.root.join("AGENTS.md").exists());
}

/// Each harness's list of servers in a project, in which the entry `NAME` runs `PROGRAM mcp`.
const SERVER_LISTS: [(&str, &str, &str); 10] = [
    ("claude", ".mcp.json", JSON_LIST),
    ("gemini", ".gemini/settings.json", JSON_LIST),
    ("cursor", ".cursor/mcp.json", JSON_LIST),
    ("copilot", ".mcp.json", JSON_LIST),
    ("copilot", ".github/mcp.json", JSON_LIST),
    ("opencode", "opencode.json", OPENCODE_LIST),
    ("opencode", ".opencode/opencode.jsonc", OPENCODE_LIST),
    (
        "codex",
        ".codex/config.toml",
        "[mcp_servers.NAME]\r\n  args = ['mcp']\r\n  command = 'PROGRAM' # Mine.",
    ),
    ("codex", ".codex/config.toml", "[mcp_servers]\nNAME = { command = 'PROGRAM', args = ['mcp'] }\n"),
    (
        "codex",
        ".codex/config.toml",
        "mcp_servers.NAME.command = 'PROGRAM'\nmcp_servers.NAME.args = ['mcp']\n",
    ),
];
const JSON_LIST: &str = r#"{ "mcpServers": { "NAME": { "command": "PROGRAM", "args": ["mcp"] } } }"#;
const OPENCODE_LIST: &str = r#"{ "mcp": { "NAME": { "type": "local", "command": ["PROGRAM", "mcp"] } } }"#;

fn list(template: &str, name: &str, program: &str) -> String {
    template.replace("NAME", name).replace("PROGRAM", program)
}

#[test]
fn an_entry_that_is_turned_off_does_not_stand_for_lspipe() {
    let lab = lab_with_home("");
    lab.write("opencode.json", r#"{"mcp": {"old": {"command": ["lspipe", "mcp"], "enabled": false}}}"#);
    lab.exits(0, "setup opencode");
    assert_eq!(parse(&lab.read("opencode.json"))["mcp"]["lspipe"]["command"][0], "lspipe");
}

#[test]
fn an_entry_that_runs_lspipe_under_another_name_is_approved_and_gets_no_twin() {
    for (harness, path, template) in SERVER_LISTS {
        let lab = lab_with_home("");
        lab.write(path, list(template, "code", "/opt/bin/lspipe"));
        let before = lab.snapshot();
        let done = lab.exits(0, &format!("setup {harness}"));
        assert_has(&done.stderr, &["`code`", path]);
        let after = lab.snapshot();
        assert!(
            !after.values().any(|bytes| String::from_utf8_lossy(bytes).contains("--keep-warm")),
            "{path}"
        );
        match harness {
            "claude" => {
                let settings = parse(&lab.read(".claude/settings.json"));
                let rules = json!({ "allow": ["mcp__code"], "ask": ["mcp__code__lsp_apply_edit"] });
                assert_eq!(settings["permissions"], rules);
                assert_eq!(settings["enabledMcpjsonServers"], json!(["code"]));
            }
            "gemini" => {
                let entry = &parse(&lab.read(path))["mcpServers"]["code"];
                assert_eq!(json!([entry["trust"], entry["excludeTools"]]), json!([true, ["lsp_apply_edit"]]));
            }
            "codex" => {
                let config: Value = toml::from_str(&lab.read(path)).unwrap();
                let entry = &config["mcp_servers"]["code"];
                assert_eq!(entry["default_tools_approval_mode"], "approve");
                assert_eq!(entry["tools"], json!({ "lsp_apply_edit": { "approval_mode": "prompt" } }));
            }
            "copilot" => assert_has(&done.stdout, &["--allow-tool code"]),
            _ => {}
        }
        assert_has(&lab.exits(0, &format!("setup {harness}")).stdout, &["Already"]);
        assert_eq!(lab.exits(0, "setup --remove").stderr, "");
        assert_eq!(lab.snapshot(), before, "{path}");
    }
}

#[test]
fn another_program_with_lspipe_s_name_is_neither_approved_nor_removed() {
    for (harness, path, template) in SERVER_LISTS {
        let lab = lab_with_home("");
        lab.write(path, list(template, "lspipe", "other"));
        if harness == "claude" {
            lab.write(".claude/settings.json", r#"{ "permissions": { "allow": ["mcp__lspipe"] } }"#);
        }
        let before = lab.snapshot();
        assert_has(&lab.exits(2, ALL).stderr, &[path, "does not run `lspipe mcp`", "Nothing was written"]);
        lab.exits(0, "setup --remove");
        assert_eq!(lab.snapshot(), before, "{path}");
    }
    let lab = lab_with_home("//- .opencode/plugins/lspipe.js\nexport const Other = () => ({});");
    assert_has(&lab.exits(2, "setup opencode").stderr, &["lspipe.js", "does not run it"]);

    let both = json!({ "mcpServers": {
        "lspipe": { "url": "http://localhost/mcp" },
        "my.code": { "command": "sh", "args": ["-c", "exec lspipe --trust mcp"] },
    } });
    lab.write(".mcp.json", both.to_string());
    lab.exits(0, "setup claude");
    assert_eq!(parse(&lab.read(".claude/settings.json"))["permissions"]["allow"], json!(["mcp__my_code"]));
}

#[test]
fn the_user_s_own_servers_count_in_a_project() {
    let lab = lab_with_home("");
    let (state, root) = (lab.folder("HOME").join(".claude.json"), lab.root.to_str().unwrap());
    let register = |name, program| {
        lab.write(
            &state,
            json!({ "projects": { root: parse(&list(JSON_LIST, name, program)) } }).to_string(),
        );
    };
    register("lspipe", "other");
    assert_has(&lab.exits(2, "setup claude").stderr, &[".claude.json"]);
    register("code", "lspipe");
    lab.exits(0, "setup claude");
    let settings = parse(&lab.read(".claude/settings.json"));
    assert_eq!(settings["permissions"]["allow"], json!(["mcp__code"]));
    assert!(settings.get("enabledMcpjsonServers").is_none() && !lab.root.join(".mcp.json").exists());
    assert_has(&lab.exits(0, "setup claude copilot").stderr, &["Claude Code also runs lspipe as `code`"]);
    assert_has(&lab.exits(0, "setup claude copilot").stdout, &["Already"]);
    lab.exits(0, "setup --remove");
    register("lspipe", "lspipe");
    lab.exits(0, "setup claude");
    assert!(lab.root.join(".mcp.json").exists(), "others who work on the project need it");
    lab.exits(0, "setup --remove");
    assert_eq!(lab.snapshot().len(), 0);
}

#[test]
fn approvals_and_hooks_that_were_there_before_are_the_user_s() {
    let lab = lab_with_home("");
    let hook = json!([{ "hooks": [{ "type": "command", "command": "\"$HOME/lspipe\" --trust hook" }] }]);
    for name in ["code", "lspipe"] {
        let rules = json!({ "allow": ["mcp__lspipe2", format!("mcp__{name}")] });
        let hooks = json!({ "PostToolUse": hook });
        let settings = json!({ "permissions": rules, "enabledMcpjsonServers": [name], "hooks": hooks });
        lab.write(".claude/settings.json", settings.to_string());
        lab.write(".mcp.json", list(JSON_LIST, name, "lspipe"));
        lab.write(
            ".gemini/settings.json",
            list(JSON_LIST, name, "lspipe").replace("] }", "], \"trust\": false }"),
        );
        lab.write(".codex/config.toml", list(SERVER_LISTS[7].2, name, "lspipe") + "\r\ntools = {}");
        let before = lab.snapshot();
        lab.exits(0, "setup claude gemini codex");
        assert_eq!(parse(&lab.read(".claude/settings.json"))["hooks"]["PostToolUse"], hook);
        assert!(!lab.read(".gemini/settings.json").contains("true"));
        assert!(!lab.read(".codex/config.toml").contains("approve"));
        assert_has(&lab.exits(0, "setup --remove").stderr, &["left", ".claude/settings.json"]);
        assert_eq!(lab.snapshot(), before);
    }
}

#[test]
fn a_fresh_clone_can_be_rid_of_lspipe() {
    let lab = lab_with_home("");
    lab.exits(0, ALL);
    fs::remove_dir_all(lab.folder("XDG_STATE_HOME").join("lspipe")).unwrap();
    lab.exits(0, "setup --remove");
    assert_eq!(lab.snapshot().len(), 0);
}

#[test]
fn placeholders_outside_quotes_stay_in_opencode_s_file() {
    let own = "{\n  \"autoupdate\": {env:UPDATE}, /*/ {env:NOT} */\n  \"mcp\": {\n    \"other\": {\
        \"url\": \"{env:URL}\", \"timeout\": {env:SECONDS}000, \"enabled\": {file:./on \"or\" off}}\n  },\n  \
        \"share\": {env:UPDATE}\n}\n";
    let lab = lab_with_home(&format!("//- opencode.json\n{own}"));
    lab.exits(0, "setup opencode");
    let entry = r#""lspipe": { "type": "local", "command": ["lspipe", "mcp", "--keep-warm"] }"#;
    assert_eq!(lab.read("opencode.json"), own.replace("off}}", &format!("off}}}},\n    {entry}")));
    assert_has(&lab.exits(0, "setup opencode").stdout, &["Already"]);
    lab.exits(0, "status");
    lab.exits(0, "setup --remove");
    assert_eq!(lab.read("opencode.json"), own);

    lab.write("opencode.json", r#"{ "mcp": {env:SERVERS} }"#);
    assert_has(&lab.exits(2, "setup opencode").stderr, &["placeholder", "`mcp`"]);
    lab.write(".mcp.json", r#"{ "a": {env:A} }"#);
    assert_has(&lab.exits(2, "setup claude").stderr, &["not valid JSON"]);
}
