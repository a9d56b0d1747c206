//! Config files: each format and field, which one wins, and what a mistake gets.

use serde_json::{Value, json};

use super::lab::{GREETING, Lab, assert_has, column, entry, file, link, server_program};
use crate::support::with;

const USER_FILE: &str = "../xdg_config_home/lspipe/servers.json";

/// The command line of the server that started last, without its program's folder.
fn last_command(lab: &Lab) -> String {
    let start = lab.received("start").pop().expect("a server has started");
    let words = start["command"]
        .as_array()
        .unwrap()
        .iter()
        .map(|word| word.as_str().unwrap().rsplit('/').next().unwrap());
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_format_defines_a_server() {
    let flat = r#"{"tiny": {"command": ["tiny-server", "--x"], "extensions": [".tiny"]}}"#;
    let nested = format!(r#"{{"lsp": {flat}}}"#);
    let loose = "\u{feff}// ours\r\n{\"model\": \"any\", /* the servers */ \"lsp\": {\r\n\
                 \"tiny\": {\"command\": \"tiny-server\", \"args\": [\"--x\",], \
                 \"extensions\": [\"TINY\"],},},}\r\n";
    let yaml = "# ours\nTiny:\n  command: tiny-server\n  args: [--x]\n  file_types: [tiny]\n";
    let cases = [
        (USER_FILE, flat, None),
        ("opencode.json", &nested, None),
        ("opencode.jsonc", loose, None),
        (".opencode/lsp.json", flat, None),
        (".opencode/lsp.json", &nested, None),
        (".aura/config/lsp/deep/tiny.yaml", yaml, None),
        ("own.json", &nested, Some("--config=own.json")),
        ("own.yaml", yaml, Some("--config=own.yaml")),
    ];
    for (path, text, option) in cases {
        let lab = Lab::bare(GREETING);
        lab.write(path, text);
        let done = lab.exits(0, &format!("symbols lib.tiny --trust {}", option.unwrap_or_default()));
        assert_eq!((done.stderr.as_str(), last_command(&lab).as_str()), ("", "tiny-server --x"), "{path}");
    }
}

#[test]
fn later_files_win_field_by_field() {
    let lab = Lab::bare(GREETING);
    let files = [USER_FILE, "opencode.json", ".opencode/lsp.json", ".aura/config/lsp/a.yaml", "own.json"];
    for (number, path) in files.iter().enumerate() {
        let options = json!({ "init_options": { "deep": { "last": number, format!("own{number}"): true } } });
        let fields = if number == 0 { with(entry("tiny", &[]), options) } else { options };
        lab.write(path, json!({ "lsp": { "tiny": fields } }).to_string());
        lab.exits(
            0,
            if number < 4 {
                "symbols lib.tiny --trust"
            } else {
                "symbols lib.tiny --trust --config own.json"
            },
        );
        let sent = &lab.await_message("initialize")["initializationOptions"]["deep"];
        assert_eq!((&sent["last"], sent.as_object().unwrap().len()), (&json!(number), number + 2));
    }
}

#[test]
fn settings_options_and_variables_reach_the_server() {
    let items = json!([{ "section": "tiny.style" }, { "section": "absent" }]);
    let question = json!({ "id": "q", "method": "workspace/configuration", "params": { "items": items } });
    let (lab, settings) = (Lab::bare(GREETING), json!({ "tiny": { "style": { "width": 3 } } }));
    let fields = json!({
        "settings": settings,
        "initialization": { "fast": true },
        "env": { "SCRIPTED_MARK": "here" },
    });
    lab.configure(json!({
        "tiny": with(entry("tiny", &[&format!("--say=textDocument/documentSymbol={question}")]), fields),
    }));
    lab.exits(0, "symbols lib.tiny");
    assert_eq!(lab.await_message("start")["mark"], "here");
    assert_eq!(lab.await_message("initialize")["initializationOptions"], json!({ "fast": true }));
    assert_eq!(lab.await_message("workspace/didChangeConfiguration")["settings"], settings);
    let answer = lab.record().into_iter().find(|message| message["id"] == "q").unwrap();
    assert_eq!(answer["result"], json!([{ "width": 3 }, null]));
}

#[test]
fn fields_decide_which_files_are_served() {
    let cases = [
        (json!({ "file_types": [".GO"] }), true),
        (json!({ "file_types": ["tiny"] }), false),
        (json!({ "file_types": ["typescriptreact"] }), false),
        (json!({ "file_types": [] }), true),
        (json!({ "file_types": ["go"], "root_markers": ["absent", "*.tiny"] }), true),
        (json!({ "file_types": ["go"], "root_markers": ["*.go"] }), false),
        (json!({ "file_types": ["go"], "disabled": true }), false),
    ];
    for (fields, served) in cases {
        let lab = Lab::bare("//- a.tiny\n//- sub/a.go\nfn a\n");
        lab.configure(json!({ "own": with(json!({ "command": "tiny-server" }), fields.clone()) }));
        assert_eq!(lab.talk(&[]).call("lsp_symbols", file("sub/a.go"))["ok"], served, "{fields}");
    }
    let lab = Lab::bare("//- a.tsx\n");
    lab.configure(json!({ "own": { "command": "tiny-server", "file_types": ["TypeScriptReact"] } }));
    lab.talk(&[]).ok("lsp_symbols", file("a.tsx"));
    assert_eq!(lab.await_message("textDocument/didOpen")["textDocument"]["languageId"], "typescriptreact");
}

#[test]
fn one_field_chooses_among_built_in_servers() {
    let cases = [
        (json!({}), Some("ty server")),
        (json!({ "pylsp": { "priority": 5 } }), Some("pylsp")),
        (json!({ "ty": { "disabled": true } }), Some("pylsp")),
        (json!({ "python": { "command": ["pylsp"] } }), Some("pylsp")),
        (json!({ "python": { "disabled": true } }), None),
        (json!(false), Some("ty server")),
    ];
    for (servers, expected) in cases {
        let lab = Lab::bare("//- a.py\nfn a\n");
        lab.install("ty");
        lab.install("pylsp");
        lab.write("opencode.json", json!({ "lsp": servers }).to_string());
        let done = lab.run(&["symbols", "a.py"]);
        assert_eq!(
            (done.code == Some(0)).then(|| last_command(&lab)).as_deref(),
            expected,
            "{servers}: {done:?}"
        );
    }
}

#[test]
fn files_that_say_nothing_about_servers_change_nothing() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("opencode.json", r#"{"tiny": {"disabled": true}, "theme": "dark"}"#);
    lab.write(".aura/config/lsp/empty.yaml", "# later\n");
    lab.write(".aura/config/lsp/tiny.example.yaml", "tiny:\n  disabled: true\n");
    assert_eq!(lab.exits(0, "symbols lib.tiny").stderr, "");
}

#[test]
fn configs_keyed_by_language_need_no_trust() {
    let lab = Lab::bare(
        "//- web/package.json\n{}\n//- web/src/a.ts\nfn a\n//- api/setup.py\n//- api/pkg/b.py\nfn b\n",
    );
    let servers = json!({
        "python": { "rootPatterns": ["setup.py"], "command": ["pylsp"] },
        "typescript": {
            "rootPatterns": ["package.json"],
            "command": ["typescript-language-server", "--stdio"],
        },
    });
    lab.write(".opencode/lsp.json", servers.to_string());
    ["ty", "pylsp", "typescript-language-server"].into_iter().for_each(|name| lab.install(name));
    let mut talk = lab.talk(&[]);
    talk.ok("lsp_symbols", file("api/pkg/b.py"));
    talk.ok("lsp_symbols", file("web/src/a.ts"));
    let running = &talk.data("lsp_status", json!({}))["servers"];
    assert_eq!(column(running, "name"), json!(["pylsp", "typescript-language-server"]));
    assert_eq!(column(running, "root"), json!(["/w/api", "/w/web"]));
}

#[test]
fn a_yaml_config_with_harmless_settings_needs_no_trust() {
    let lab = Lab::bare("//- go.mod\n//- a.go\nfn a\n");
    let yaml = "gopls:\n  root_markers: [go.mod]\n  file_types: [mod, go]\n  command: gopls\n  \
                args: [serve]\n  timeout: 99\n  settings:\n    staticcheck: true\n    \
                directoryFilters: [\"-build\"]\n";
    lab.write(".aura/config/lsp/go.yaml", yaml);
    lab.install("gopls");
    lab.exits(0, "symbols a.go");
    assert_eq!(last_command(&lab), "gopls serve");
    assert_eq!(
        lab.await_message("initialize")["initializationOptions"]["directoryFilters"],
        json!(["-build"])
    );
}

#[test]
fn what_completeness_depends_on_always_stays() {
    let lab = Lab::posing(GREETING, &["clangd", "--limit-references=5"]);
    lab.exits(0, "symbols lib.tiny");
    assert!(last_command(&lab).contains("--limit-references=0") && !last_command(&lab).contains("=5"));

    let lab = Lab::bare("//- a.ts\nfn a\n");
    lab.install("typescript-language-server");
    let options = json!({ "tsserver": { "useSyntaxServer": "auto", "logVerbosity": "off" } });
    lab.configure(
        json!({ "web": { "command": ["typescript-language-server", "--stdio"], "init_options": options } }),
    );
    lab.exits(0, "symbols a.ts");
    let sent = &lab.await_message("initialize")["initializationOptions"]["tsserver"];
    assert_eq!(json!([sent["useSyntaxServer"], sent["logVerbosity"]]), json!(["never", "off"]));
}

#[test]
fn a_mistake_names_file_line_and_field() {
    let (json, yaml) = (".opencode/lsp.json", ".aura/config/lsp/a.yaml");
    let cases = [
        (json, "{\n\"ty\": {\"timeout\": 1},\n\"tiny\": {\n\"timeout\": \"soon\"}}", "lsp.json:4", "timeout"),
        (json, "{\"tiny\": {\n\"command\": []}}", "lsp.json:2", "command"),
        (json, "{\"tiny\": {\n\n\"rootPatterns\": [\"a[\"]}}", "lsp.json:3", "rootPatterns"),
        (json, "{\n\"tiny\": 5}", "lsp.json:2", "tiny"),
        (json, "{\n\"novel\": {\"priority\": 1}}", "lsp.json:2", "command"),
        (json, "{\"tiny\": {\n\"disabled\" true}}", "lsp.json:2", ""),
        (json, "[]", "lsp.json:1", "map"),
        (yaml, "tiny:\n  # disabled: true\n  disabled: perhaps\n", "a.yaml:3", "disabled"),
        (yaml, "tiny:\n  settings: [1]\n", "a.yaml:2", "settings"),
        (yaml, "tiny:\n  args: a\n   env: b\n", "a.yaml:3", ""),
    ];
    for (path, text, place, field) in cases {
        let lab = Lab::new(GREETING, &[]);
        lab.write(path, text);
        assert_has(&lab.talk(&[]).fails("config_error", "lsp_symbols", file("lib.tiny")), &[place, field]);
    }
}

#[test]
fn a_config_that_is_missing_or_absurd_is_refused() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("huge.json", " ".repeat((1 << 20) + 1));
    lab.write(
        "deep.json",
        format!("{{\"tiny\":{{\"settings\":{}{}}}}}", "[".repeat(99_999), "]".repeat(99_999)),
    );
    lab.write("deep.yaml", format!("tiny: {}{}", "[".repeat(999), "]".repeat(999)));
    for (path, cause) in
        [("gone.json", "not found"), ("huge.json", "1 MiB"), ("deep.json", ""), ("deep.yaml", "")]
    {
        assert_has(&lab.exits(2, &format!("symbols lib.tiny --config {path}")).stderr, &[path, cause]);
    }
}

#[test]
fn an_unknown_field_is_reported() {
    let lab = Lab::new(GREETING, &[]);
    lab.write(".opencode/lsp.json", "{\"tiny\": {\n\"colour\": 1}}");
    assert_has(&lab.exits(0, "symbols lib.tiny").stderr, &["lsp.json:2", "colour"]);
}

#[test]
fn a_restart_rereads_the_config() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    talk.ok("lsp_symbols", file("lib.tiny"));
    lab.configure(json!({ "tiny": entry("tiny", &["--second"]) }));
    talk.ok("lsp_restart", Value::Null);
    talk.ok("lsp_symbols", file("lib.tiny"));
    assert_eq!(last_command(&lab), "tiny-server --second");
}

#[test]
fn programs_are_found_in_the_project_and_stand_ins_give_way() {
    for folder in ["node_modules/.bin", ".venv/bin"] {
        let lab = Lab::bare("//- a.py\nfn a\n//- .venv/pyvenv.cfg\n");
        link(server_program(), lab.root.join(folder).join("pylsp"));
        lab.install("ty");
        lab.configure(json!({ "ty": { "priority": 1, "args": ["server", "--absent"] } }));
        lab.exits(0, "symbols a.py");
        assert_has(lab.await_message("start")["command"][0].as_str().unwrap(), &[folder]);
    }
}

#[test]
fn doctor_tells_what_starts_and_what_to_install() {
    let lab = Lab::new(GREETING, &[]);
    assert_has(&lab.exits(0, "doctor").stdout, &["starts", "path/tiny-server", "servers.json"]);
    lab.write("go.mod", "");
    lab.write("a.go", "");
    let done = lab.run(&["doctor"]);
    assert_ne!(done.code, Some(0));
    assert_has(&done.stdout, &["go install golang.org/x/tools/gopls"]);
}

#[test]
fn a_disabled_server_is_traced_to_its_file() {
    for servers in [json!(false), json!({ "python": { "disabled": true } })] {
        let lab = Lab::bare("//- a.py\nfn a\n");
        lab.install("ty");
        lab.write(".opencode/lsp.json", json!({ "lsp": servers }).to_string());
        assert_has(&lab.talk(&[]).fails("no_server", "lsp_symbols", file("a.py")), &["lsp.json disables"]);
    }
}

#[test]
fn an_entry_for_another_extension_leaves_the_built_in_server_its_files() {
    let lab = Lab::bare("//- a.py\nfn a\n//- b.tiny\nfn b\n");
    lab.install("pylsp");
    lab.configure(json!({ "own": { "command": ["pylsp", "--own"], "extensions": [".tiny"] } }));
    for (path, command) in [("a.py", "pylsp"), ("b.tiny", "pylsp --own")] {
        lab.exits(0, &format!("symbols {path}"));
        assert_eq!(last_command(&lab), command);
    }
}

#[test]
fn opencode_s_placeholders_are_filled_in_and_never_shown() {
    let mut lab = Lab::bare(GREETING);
    lab.env.extend([("PROGRAM", "tiny-server".into()), ("OFF", "false".into()), ("KEY", "hush".into())]);
    lab.write("flag.txt", "--hush\n");
    let text = r#"{ // it's {env:UNSET}
        "mcp": {"enabled": {env:UNSET}, "note": "\"{file:missing}"},
        "lsp": {"tiny": {
            "command": ["{env:PROGRAM}", "{file:flag.txt}"], "extensions": ["tiny"], "disabled": {env:OFF}
        }}}"#;
    lab.write("opencode.json", text);
    lab.exits(0, "symbols lib.tiny --trust");
    assert_eq!(last_command(&lab), "tiny-server --hush");

    let mistakes = [
        (text.to_owned(), "{file:flag.txt}"),
        (text.replace("PROGRAM", "KEY"), "{env:KEY}"),
        (text.replace("{env:OFF}", "\"{env:KEY}\""), "disabled"),
        (text.replace("{env:OFF}", "{env:KEY}"), "not JSON"),
        (text.replace("flag.txt", "{env:KEY}"), "missing"),
    ];
    for (text, told) in mistakes {
        lab.write("opencode.json", text);
        // A later file's arguments are shown with the program that this one gave.
        lab.write(".opencode/lsp.json", r#"{"tiny": {"args": ["--more"]}}"#);
        let said = lab.exits(2, "symbols lib.tiny").stderr;
        assert!(said.contains(told) && !said.contains("hush"), "{said}");
    }
}

#[test]
fn a_project_s_config_that_leads_outside_is_not_read() {
    let places = [
        (".opencode/lsp.json", "outside/lsp.json"),
        (".opencode", "outside"),
        (".aura/config/lsp/a.yaml", "outside/a.yaml"),
        (".aura/config/lsp", "outside"),
    ];
    for (path, target) in places {
        let lab = Lab::new(GREETING, &[]);
        lab.write("../outside/lsp.json", r#"{"hush": "hush"}"#);
        lab.write("../outside/a.yaml", "hush: hush");
        link(lab.base.join(target), lab.root.join(path));
        let said = lab.exits(0, "symbols lib.tiny").stderr;
        assert!(said.contains("leads out of the workspace") && !said.contains("hush"), "{said}");
    }
}

#[test]
fn a_key_cannot_start_a_line() {
    let key = "x\n::error::\r::y";
    let configs = [
        json!({ "tiny": { key: 1 } }),
        json!({ key: 1 }),
        json!({ key: { "disabled": true } }),
        json!({ key: { "command": ["tiny-server"] } }),
        json!({ key: { "command": [key] } }),
    ];
    for config in configs {
        let lab = Lab::new(GREETING, &[]);
        lab.write(".opencode/lsp.json", config.to_string());
        let said = lab.run(&["diagnostics", "lib.tiny"]).stderr;
        assert_has(&said, &["x\\n::error::\\r::y"]);
        assert!(!said.contains("\n::") && !said.contains('\r'), "{said}");
    }
}
