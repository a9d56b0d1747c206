//! Each tool's question, its equivalent in LSP, and what the bare server's answer says that lspipe's must be.

use std::time::Duration;

use serde_json::{Value, json};

use crate::bare::Bare;
use crate::frontend::{Expected, Question};
use crate::projects::{Mark, Project};
use crate::sandbox::Sandbox;

const NEW_NAME: &str = "RenamedByBench";

pub struct Case {
    pub title: &'static str,
    pub question: Question,
    /// A JSON pointer into the capabilities of servers that can answer.
    pub capability: &'static str,
    method: &'static str,
    params: Value,
    judge: Judge,
}

enum Judge {
    /// The server's locations, all and only.
    Places,
    /// Every string that the server's answer holds under this key.
    Each(&'static str),
    /// The files that the server's edit changes, and this text.
    Edit(String),
    /// This text, provided that the server found anything.
    Says(String),
}

/// A mark's line and character from 0, and the text of that line. The marked lines are ASCII.
fn locate(sandbox: &Sandbox, (file, marked): Mark) -> (usize, usize, String) {
    let (text, plain) = (sandbox.read(file), marked.replace('$', ""));
    let found = text
        .lines()
        .enumerate()
        .find_map(|(line, text)| Some((line, text.find(&plain)? + marked.find('$')?, text.to_owned())));
    found.unwrap_or_else(|| panic!("{file} has no {plain}"))
}

/// References come first.
#[rustfmt::skip]
pub fn cases(sandbox: &Sandbox, project: &Project) -> Vec<Case> {
    let Project { call, function, value, interface, language, .. } = *project;
    let name = function.1.split(['$', '(']).nth(1).unwrap();
    let (file, moved) = (function.0, function.0.replace('.', "_moved."));
    let document = json!({ "textDocument": { "uri": sandbox.uri(file) } });
    let at = |tool, command, mark: Mark| {
        let (line, character, _) = locate(sandbox, mark);
        let params = json!({ "textDocument": { "uri": sandbox.uri(mark.0) }, "position": { "line": line, "character": character } });
        (Question::at(tool, command, mark.0, line, character), params)
    };
    let whole = |tool, command| (Question::new(tool, json!({ "filePath": file }), &format!("{command} {file}")), document.clone());
    // Further arguments, words and LSP parameters.
    let with = |(mut question, mut params): (Question, Value), args: Value, words: &str, more: Value| {
        question.args.as_object_mut().unwrap().extend(args.as_object().cloned().unwrap_or_default());
        question.words.extend(words.split_whitespace().map(str::to_owned));
        params.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        (question, params)
    };
    let rename = |verify: bool| {
        let words = format!("{NEW_NAME} --dry-run {}", if verify { "" } else { "--no-verify" });
        let args = json!({ "newName": NEW_NAME, "dryRun": true, "verify": verify });
        with(at("lsp_rename", "rename", function), args, &words, json!({ "newName": NEW_NAME }))
    };
    let references = with(at("lsp_find_references", "references", call), json!({}), "", json!({ "context": { "includeDeclaration": true } }));
    let search = (Question::new("lsp_symbols", json!({ "query": name }), &format!("symbols --query {name}")), json!({ "query": name }));
    let actions = at("lsp_code_actions", "code-actions", value);
    let point = json!({ "range": { "start": actions.1["position"], "end": actions.1["position"] }, "context": { "diagnostics": [] } });
    let actions = with(actions, json!({}), "", point);
    let format = with(whole("lsp_format", "format"), json!({ "dryRun": true }), "--dry-run", json!({ "options": { "tabSize": 2, "insertSpaces": true } }));
    let files = json!({ "files": [{ "oldUri": sandbox.uri(file), "newUri": sandbox.uri(&moved) }] });
    let move_file = with(whole("lsp_move_file", "move-file"), json!({ "newPath": moved, "dryRun": true }), &format!("{moved} --dry-run"), files);
    let (line, _, source) = locate(sandbox, function);
    let says = |text: &str| Judge::Says(text.to_owned());
    let case = |title, (question, params), method, capability, judge| Case { title, question, capability, method, params, judge };
    vec![
        case("references", references, "textDocument/references", "/referencesProvider", Judge::Places),
        case("definition", at("lsp_goto_definition", "definition", call), "textDocument/definition", "/definitionProvider", Judge::Places),
        case("type definition", at("lsp_goto_type_definition", "type-definition", value), "textDocument/typeDefinition", "/typeDefinitionProvider", Judge::Places),
        case("implementation", at("lsp_goto_implementation", "implementation", interface), "textDocument/implementation", "/implementationProvider", Judge::Places),
        case("hover", at("lsp_hover", "hover", call), "textDocument/hover", "/hoverProvider", says(name)),
        case("read symbol", at("lsp_read_symbol", "read-symbol", call), "textDocument/definition", "/definitionProvider", says(&source)),
        case("calls", at("lsp_calls", "calls", function), "textDocument/prepareCallHierarchy", "/callHierarchyProvider", Judge::Each("uri")),
        case("outline", whole("lsp_symbols", "symbols"), "textDocument/documentSymbol", "/documentSymbolProvider", says(&format!("{file}:{}:", line + 1))),
        case("workspace symbols", search, "workspace/symbol", "/workspaceSymbolProvider", says(&format!("{file}:{}:", line + 1))),
        case("prepare rename", at("lsp_prepare_rename", "prepare-rename", function), "textDocument/prepareRename", "/renameProvider", says(name)),
        case("rename, unverified", rename(false), "textDocument/rename", "/renameProvider", Judge::Edit(NEW_NAME.into())),
        case("rename, verified", rename(true), "textDocument/rename", "/renameProvider", Judge::Edit(NEW_NAME.into())),
        case("code actions", actions, "textDocument/codeAction", "/codeActionProvider", Judge::Each("title")),
        case("format", format, "textDocument/formatting", "/documentFormattingProvider", says(&format!("-{}", language.untidy))),
        case("move file", move_file, "workspace/willRenameFiles", "/workspace/fileOperations/willRename", Judge::Edit(moved)),
    ]
}

/// Tools that ask no server.
pub fn serverless(sandbox: &Sandbox, project: &Project) -> [(&'static str, Question, Expected); 2] {
    let start = json!({ "line": 0, "character": 0 });
    let edit = json!({ "changes": { sandbox.uri(project.call.0): [{ "range": { "start": start, "end": start }, "newText": "inserted\n" }] } });
    let apply =
        Question::new("lsp_apply_edit", json!({ "edit": edit, "dryRun": true }), "apply-edit --dry-run");
    [
        ("apply edit", Question { input: edit.to_string(), ..apply }, Expected::mention("+inserted")),
        ("status", Question::status(), Expected::mention(format!("{} ready", project.server.name))),
    ]
}

impl Case {
    pub fn ask_bare(&self, sandbox: &Sandbox, bare: &mut Bare) -> (Duration, Expected) {
        let (mut time, mut result) = bare.ask(self.method, self.params.clone());
        if self.method.ends_with("CallHierarchy") {
            let (more, calls) = bare.ask("callHierarchy/incomingCalls", json!({ "item": result[0] }));
            (time, result) = (time + more, calls);
        }
        let result: Value = sandbox.relative(&result.to_string()).parse().unwrap();
        let items = result
            .as_array()
            .cloned()
            .unwrap_or_else(|| Vec::from_iter(result.is_object().then(|| result.clone())));
        // Two empty answers would agree and prove nothing. Only actions may well be absent.
        assert!(
            !items.is_empty() || self.method.ends_with("codeAction"),
            "the bare server has no {}",
            self.title
        );
        let expected = match &self.judge {
            Judge::Places => Expected::places(items.iter().map(place)),
            Judge::Each(key) => {
                let enabled = items.iter().filter(|item| item["disabled"].is_null());
                Expected::Mentions(enabled.flat_map(|item| strings(item, key)).collect())
            }
            Judge::Edit(text) => {
                let changed =
                    result["changes"].as_object().into_iter().flat_map(|changes| changes.keys().cloned());
                Expected::Mentions(changed.chain(strings(&result, "uri")).chain([text.clone()]).collect())
            }
            Judge::Says(text) => Expected::mention(text),
        };
        (time, expected)
    }
}

/// Of a location or a link.
fn place(item: &Value) -> String {
    let (file, range) =
        if item["uri"].is_null() { ("targetUri", "targetSelectionRange") } else { ("uri", "range") };
    format!("{}:{}", item[file].as_str().unwrap(), item[range]["start"]["line"].as_u64().unwrap() + 1)
}

/// The outermost strings under `key`.
fn strings(value: &Value, key: &str) -> Vec<String> {
    match value {
        Value::Object(fields) if fields.contains_key(key) => {
            Vec::from_iter(fields[key].as_str().map(str::to_owned))
        }
        Value::Object(fields) => fields.values().flat_map(|field| strings(field, key)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| strings(item, key)).collect(),
        _ => Vec::new(),
    }
}
