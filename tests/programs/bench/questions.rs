//! Each tool's question, its equivalent in LSP, and what the bare server's answer says that lspipe's must be.

use std::time::Duration;

use serde_json::{Value, json};

use crate::bare::Bare;
use crate::frontend::{Expected, Question};
use crate::projects::{Mark, Project};
use crate::sandbox::Sandbox;

const NEW_NAME: &str = "RenamedByBench";

/// The title, the tool, the place asked about, and the LSP method.
type Row = (&'static str, &'static str, fn(&Project) -> Mark, &'static str);

#[rustfmt::skip]
const ROWS: [Row; 15] = [
    ("references",         "lsp_find_references",      |it| it.call,      "textDocument/references"),
    ("definition",         "lsp_goto_definition",      |it| it.call,      "textDocument/definition"),
    ("type definition",    "lsp_goto_type_definition", |it| it.value,     "textDocument/typeDefinition"),
    ("implementation",     "lsp_goto_implementation",  |it| it.interface, "textDocument/implementation"),
    ("hover",              "lsp_hover",                |it| it.call,      "textDocument/hover"),
    ("read symbol",        "lsp_read_symbol",          |it| it.call,      "textDocument/definition"),
    ("calls",              "lsp_calls",                |it| it.function,  "textDocument/prepareCallHierarchy"),
    ("outline",            "lsp_symbols",              |it| it.function,  "textDocument/documentSymbol"),
    ("workspace symbols",  "lsp_symbols",              |it| it.function,  "workspace/symbol"),
    ("prepare rename",     "lsp_prepare_rename",       |it| it.function,  "textDocument/prepareRename"),
    ("rename, unverified", "lsp_rename",               |it| it.function,  "textDocument/rename"),
    ("rename",             "lsp_rename",               |it| it.function,  "textDocument/rename"),
    ("code actions",       "lsp_code_actions",         |it| it.value,     "textDocument/codeAction"),
    ("format",             "lsp_format",               |it| it.function,  "textDocument/formatting"),
    ("move file",          "lsp_move_file",            |it| it.function,  "workspace/willRenameFiles"),
];

pub struct Case {
    pub title: &'static str,
    pub question: Question,
    method: &'static str,
    params: Value,
    /// What a right answer says, beyond what the bare server's shows.
    says: Vec<String>,
}

/// A mark's line and character from 0, and the text of that line. The marked lines are ASCII.
pub fn locate(sandbox: &Sandbox, (file, marked): Mark) -> (usize, usize, String) {
    let (text, plain) = (sandbox.read(file), marked.replace('$', ""));
    let (line, text) = text.lines().enumerate().find(|(_, text)| text.contains(&plain)).expect(marked);
    (line, text.find(&plain).unwrap() + marked.find('$').unwrap(), text.to_owned())
}

/// References come first. Tools that write do a dry run.
pub fn cases(sandbox: &Sandbox, project: &Project) -> [Case; ROWS.len()] {
    let name = project.function.1.split(['$', '(']).nth(1).unwrap();
    ROWS.map(|(title, tool, mark, method)| {
        let (file, (line, character, _)) = (mark(project).0, locate(sandbox, mark(project)));
        let (point, moved) = (json!({ "line": line, "character": character }), file.replace('.', "_moved."));
        let mut args = json!({ "filePath": file, "line": line + 1, "character": character });
        let mut params = json!({ "textDocument": { "uri": sandbox.uri(file) }, "position": point });
        let mut says = Vec::new();
        match title {
            "references" => params["context"] = json!({ "includeDeclaration": true }),
            "hover" | "prepare rename" => says = vec![name.to_owned()],
            "read symbol" => says = vec![locate(sandbox, project.function).2],
            "outline" => {
                args = json!({ "filePath": file });
                says = vec![name.to_owned(), (line + 1).to_string()];
            }
            "workspace symbols" => {
                args = json!({ "query": name });
                says = vec![file.to_owned(), name.to_owned(), (line + 1).to_string()];
                params = args.clone();
            }
            "rename" | "rename, unverified" => {
                (args["dryRun"], args["verify"]) = (true.into(), (title == "rename").into());
                (args["newName"], params["newName"]) = (NEW_NAME.into(), NEW_NAME.into());
                // One of Django's tests spells the name in a string.
                args["unresolved"] = "keep".into();
                says = vec![NEW_NAME.to_owned()];
            }
            "code actions" => {
                params["range"] = json!({ "start": point, "end": point });
                params["context"] = json!({ "diagnostics": [] });
            }
            "format" => {
                args = json!({ "filePath": file, "dryRun": true });
                params["options"] = json!({ "tabSize": 2, "insertSpaces": true });
                says = vec![format!("-{}", project.language.untidy)];
            }
            "move file" => {
                args = json!({ "filePath": file, "newPath": moved, "dryRun": true });
                params = json!({ "files": [{ "oldUri": sandbox.uri(file), "newUri": sandbox.uri(&moved) }] });
                says = vec![moved];
            }
            _ => {}
        }
        Case { title, question: Question(tool, args), method, params, says }
    })
}

impl Case {
    /// `None` if the server does not offer it.
    pub fn ask_bare(&self, sandbox: &Sandbox, bare: &mut Bare) -> Option<(Duration, Expected)> {
        let (mut time, mut result) = bare.try_ask(self.method, self.params.clone())?;
        // ty now and then answers a move with null.
        for _ in 0..3 {
            if result.is_null() {
                (time, result) = bare.try_ask(self.method, self.params.clone())?;
            }
        }
        if self.title == "calls" {
            let (more, calls) = bare.ask("callHierarchy/incomingCalls", json!({ "item": result[0] }));
            (time, result) = (time + more, calls);
        }
        let result: Value = sandbox.relative(&result.to_string()).parse().unwrap();
        let items = result.as_array().map_or(std::slice::from_ref(&result), Vec::as_slice);
        // Two empty answers would agree and prove nothing. Only actions may well be absent.
        let is_empty = result.is_null() || items.is_empty();
        assert!(!is_empty || self.title == "code actions", "the bare server has no {}", self.title);
        let found = match self.question.0 {
            tool if tool.contains("goto") || tool.contains("find") => {
                return Some((time, Expected::places(items.iter().map(place))));
            }
            "lsp_code_actions" => {
                // Others may be of use only in an editor, and are then left out.
                let changes_code = |action: &&Value| {
                    let kind = action["kind"].as_str().unwrap_or_default();
                    kind.starts_with("quickfix") || kind.starts_with("refactor")
                };
                items.iter().filter(changes_code).flat_map(|action| strings(action, "title")).collect()
            }
            "lsp_calls" | "lsp_rename" | "lsp_move_file" => {
                let changed = result["changes"].as_object().into_iter().flat_map(|changes| changes.keys());
                changed.cloned().chain(strings(&result, "uri")).collect()
            }
            _ => Vec::new(),
        };
        Some((time, Expected::Mentions(found.into_iter().chain(self.says.clone()).collect())))
    }
}

/// Of a location or a link.
fn place(item: &Value) -> String {
    let (file, range) =
        if item["uri"].is_null() { ("targetUri", "targetSelectionRange") } else { ("uri", "range") };
    format!("{}:{}", item[file].as_str().unwrap(), item[range]["start"]["line"].as_u64().unwrap() + 1)
}

/// The outermost strings under `key`, leaving out actions that are disabled.
fn strings(value: &Value, key: &str) -> Vec<String> {
    match value {
        _ if !value["disabled"].is_null() => Vec::new(),
        Value::Object(fields) if fields.contains_key(key) => {
            Vec::from_iter(fields[key].as_str().map(str::to_owned))
        }
        Value::Object(fields) => fields.values().flat_map(|field| strings(field, key)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| strings(item, key)).collect(),
        _ => Vec::new(),
    }
}
