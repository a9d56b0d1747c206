//! The results of requests.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::language::{Role, Source, Word, range};
use crate::project::{Place, Project, import_key, path_of};

impl Project<'_> {
    pub fn capabilities(&self) -> Value {
        let mut offered = json!({
            "positionEncoding": self.encoding(),
            "textDocumentSync": 1,
            "definitionProvider": true,
            "implementationProvider": true,
            "typeDefinitionProvider": true,
            "referencesProvider": true,
            "hoverProvider": true,
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "callHierarchyProvider": true,
            "documentFormattingProvider": true,
            "renameProvider": { "prepareProvider": true },
            "codeActionProvider": { "resolveProvider": true },
            "executeCommandProvider": { "commands": ["tiny.sign"] },
            "diagnosticProvider": { "interFileDependencies": true, "workspaceDiagnostics": false },
            "workspace": { "fileOperations": { "willRename": { "filters": [{ "pattern": { "glob": "**" } }] } } },
        });
        for name in
            self.quirks.values("without").chain(self.quirks.value("push").map(|_| "diagnosticProvider"))
        {
            offered.as_object_mut().unwrap().remove(name);
        }
        offered
    }

    /// `None` for a method that it does not know.
    pub fn answer(&self, method: &str, params: &Value) -> Option<Value> {
        Some(match method {
            "initialize" => json!({ "capabilities": self.capabilities() }),
            "shutdown" | "workspace/executeCommand" => Value::Null,
            "workspace/symbol" => {
                let query = params["query"].as_str()?.to_lowercase();
                let fits = |(_, word): &Place| word.declares() && word.text.to_lowercase().contains(&query);
                self.words().filter(fits).map(|place| self.flat_symbol(place)).collect()
            }
            "workspace/willRenameFiles" => {
                let [old, new] =
                    ["oldUri", "newUri"].map(|end| import_key(&path_of(&params["files"][0][end])));
                self.replace(&old, &new[1..])
            }
            "callHierarchy/incomingCalls" => {
                let uses = self.mentions(params["item"]["data"].as_str()?).into_iter();
                let call = |(path, word): Place| {
                    let caller = self.owner((path, word)).filter(|_| word.role == Role::Use)?;
                    Some(json!({ "from": self.item((path, caller)), "fromRanges": [word.range()] }))
                };
                uses.filter_map(call).collect()
            }
            "callHierarchy/outgoingCalls" => {
                let call = |(path, word): Place| {
                    self.owner((path, word)).filter(|owner| params["item"]["data"] == owner.key)?;
                    let callee = self.declarations(&word.key).pop()?;
                    Some(json!({ "to": self.item(callee), "fromRanges": [word.range()] }))
                };
                self.words().filter_map(call).collect()
            }
            "codeAction/resolve" if params["data"].is_null() => params.clone(),
            "codeAction/resolve" => {
                json!({ "title": params["title"], "edit": prepend(&params["data"], "# header\n") })
            }
            _ => {
                let method = method.strip_prefix("textDocument/")?;
                let (path, source) = self.files.get_key_value(&path_of(&params["textDocument"]["uri"]))?;
                match &params["position"] {
                    Value::Null => self.about_file(method, params, path, source)?,
                    position => match source.words.iter().find(|word| word.is_at(position)) {
                        Some(word) => self.about_word(method, params, word)?,
                        None => Value::Null,
                    },
                }
            }
        })
    }

    fn about_file(&self, method: &str, params: &Value, path: &Path, source: &Source) -> Option<Value> {
        Some(match method {
            "diagnostic" => json!({ "kind": "full", "items": self.diagnostics(path) }),
            "documentSymbol" if self.quirks.has("flat") => {
                let declared = source.words.iter().rev().filter(|word| word.declares());
                declared.map(|word| self.flat_symbol((path, word))).collect()
            }
            "documentSymbol" => outline(source, None),
            // One edit for the whole file, with line ends of its own.
            "formatting" => {
                let tidy: String = source.text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
                json!([{ "range": range([0, 0], [source.text.lines().count(), 0]), "newText": tidy }])
            }
            "codeAction" => {
                let uri = &params["textDocument"]["uri"];
                let fix = |diagnostic: &Value| {
                    let name = diagnostic["data"].as_str()?;
                    let edit = prepend(uri, &format!("fn {name}\n"));
                    Some(json!({ "title": format!("Declare {name}"), "kind": "quickfix", "edit": edit }))
                };
                let always = [
                    json!({ "title": "Add a header", "kind": "source.header", "data": uri }),
                    json!({
                        "title": "Sign",
                        "kind": "source.sign",
                        "command": { "title": "Sign", "command": "tiny.sign", "arguments": [uri] },
                    }),
                    json!({
                        "title": "Shrink",
                        "kind": "refactor",
                        "disabled": { "reason": "it is tiny already" },
                    }),
                ];
                params["context"]["diagnostics"].as_array()?.iter().filter_map(fix).chain(always).collect()
            }
            _ => return None,
        })
    }

    fn about_word(&self, method: &str, params: &Value, word: &Word) -> Option<Value> {
        let declarations = self.declarations(&word.key).into_iter();
        let location = |(path, word): Place| json!({ "uri": self.uri(path), "range": word.range() });
        Some(match method {
            "definition" if self.quirks.has("links") => {
                let link = |(path, word): Place| {
                    json!({
                        "targetUri": self.uri(path),
                        "targetRange": word.extent(),
                        "targetSelectionRange": word.range(),
                    })
                };
                declarations.map(link).collect()
            }
            "definition" => declarations.map(location).collect(),
            "implementation" => self
                .words()
                .filter(|(_, other)| other.declares() && other.text == word.text)
                .map(location)
                .collect(),
            "typeDefinition" => {
                self.declarations(word.key.split('.').next()?).into_iter().map(location).collect()
            }
            "references" => {
                let wanted =
                    |(_, word): &Place| !word.declares() || params["context"]["includeDeclaration"] == true;
                self.mentions(&word.key).into_iter().filter(wanted).map(location).collect()
            }
            "hover" => json!({ "contents": { "kind": "markdown", "value": format!("About {}", word.key) } }),
            "prepareCallHierarchy" => declarations.map(|place| self.item(place)).collect(),
            "prepareRename" => word.range(),
            "rename" => {
                let name = params["newName"].as_str()?;
                let mut edit = self.replace(&word.key, name);
                if let Some(file) = self.imported(word) {
                    let moved = self.uri(&file.with_file_name(format!("{name}.tiny")));
                    let step = json!({ "kind": "rename", "oldUri": self.uri(file), "newUri": moved });
                    edit["documentChanges"].as_array_mut()?.push(step);
                }
                edit
            }
            _ => return None,
        })
    }

    fn owner(&self, (path, word): Place) -> Option<&Word> {
        word.owner.map(|index| &self.files[path].words[index])
    }

    fn flat_symbol(&self, (path, word): Place) -> Value {
        json!({
            "name": word.text,
            "kind": word.kind(),
            "containerName": self.owner((path, word)).map(|owner| &owner.text),
            "location": { "uri": self.uri(path), "range": word.extent() },
        })
    }

    fn item(&self, (path, word): Place) -> Value {
        let mut item = symbol(word);
        (item["uri"], item["data"]) = (self.uri(path).into(), word.key.clone().into());
        item
    }

    fn replace(&self, key: &str, new: &str) -> Value {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for (path, word) in self.mentions(key) {
            by_file.entry(path).or_default().push(json!({ "range": word.range(), "newText": new }));
        }
        let files = by_file.into_iter();
        if self.quirks.has("changes") {
            return json!({ "changes": files.map(|(path, edits)| (self.uri(path), edits)).collect::<Value>() });
        }
        let step = |(path, edits): (&Path, _)| {
            json!({
                "textDocument": { "uri": self.uri(path), "version": self.files[path].version },
                "edits": edits,
            })
        };
        json!({ "documentChanges": files.map(step).collect::<Value>() })
    }
}

fn symbol(word: &Word) -> Value {
    json!({ "name": word.text, "kind": word.kind(), "range": word.extent(), "selectionRange": word.range() })
}

fn outline(source: &Source, owner: Option<usize>) -> Value {
    let members = source.words.iter().enumerate().filter(|(_, word)| word.declares() && word.owner == owner);
    let nest = |(index, word)| {
        let mut symbol = symbol(word);
        symbol["children"] = outline(source, Some(index));
        symbol
    };
    members.rev().map(nest).collect()
}

pub fn prepend(uri: &Value, text: &str) -> Value {
    json!({ "changes": { uri.as_str().unwrap(): [{ "range": range([0, 0], [0, 0]), "newText": text }] } })
}
