//! The handshake: what we tell a server that we can do, and what it offers.

use lsp_types::WorkspaceFolder;
use lsp_types::notification::{DidSaveTextDocument, Notification as _};
use lsp_types::request::{self, Request as _};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire;
use crate::config::launch::LaunchPlan;
use crate::config::options;
use crate::workspace::paths::to_uri;
use crate::workspace::text::Encoding;

/// Something that a server may or may not offer.
#[derive(Clone, Copy, PartialEq)]
pub struct Feature {
    pub title: &'static str,
    pub(super) method: &'static str,
    /// A JSON pointer into the server's capabilities.
    pub(super) capability: &'static str,
}

const fn feature(title: &'static str, method: &'static str, capability: &'static str) -> Feature {
    Feature { title, method, capability }
}

impl Feature {
    pub const DEFINITION: Feature =
        feature("definitions", request::GotoDefinition::METHOD, "/definitionProvider");
    pub const DECLARATION: Feature =
        feature("declarations", request::GotoDeclaration::METHOD, "/declarationProvider");
    pub const IMPLEMENTATION: Feature =
        feature("implementations", request::GotoImplementation::METHOD, "/implementationProvider");
    pub const TYPE_DEFINITION: Feature =
        feature("type definitions", request::GotoTypeDefinition::METHOD, "/typeDefinitionProvider");
    pub const REFERENCES: Feature = feature("references", request::References::METHOD, "/referencesProvider");
    pub const HOVER: Feature = feature("hover", request::HoverRequest::METHOD, "/hoverProvider");
    pub const OUTLINE: Feature =
        feature("document symbols", request::DocumentSymbolRequest::METHOD, "/documentSymbolProvider");
    pub const SYMBOL_SEARCH: Feature =
        feature("workspace symbols", request::WorkspaceSymbolRequest::METHOD, "/workspaceSymbolProvider");
    pub const CALLS: Feature =
        feature("call hierarchies", request::CallHierarchyPrepare::METHOD, "/callHierarchyProvider");
    pub const RENAME: Feature = feature("renaming", request::Rename::METHOD, "/renameProvider");
    pub const CODE_ACTIONS: Feature =
        feature("code actions", request::CodeActionRequest::METHOD, "/codeActionProvider");
    pub const FORMAT: Feature =
        feature("formatting", request::Formatting::METHOD, "/documentFormattingProvider");
    pub const MOVE_FILE: Feature =
        feature("moving files", request::WillRenameFiles::METHOD, "/workspace/fileOperations/willRename");
    pub(super) const SAVES: Feature = feature("saves", DidSaveTextDocument::METHOD, "/textDocumentSync/save");
    pub(super) const COMMANDS: Feature =
        feature("commands", request::ExecuteCommand::METHOD, "/executeCommandProvider");
    pub(super) const PULL: Feature =
        feature("diagnostics", request::DocumentDiagnosticRequest::METHOD, "/diagnosticProvider");
}

/// Capabilities stay JSON, so that one ill-typed entry costs no other.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerCapabilities {
    pub capabilities: Value,
    /// clangd's forerunner of `positionEncoding`.
    #[serde(default)]
    offset_encoding: Value,
    #[serde(default)]
    server_info: Value,
}

impl ServerCapabilities {
    /// The name and version that it gives itself.
    pub fn product(&self) -> String {
        ["name", "version"].map(|field| self.server_info[field].as_str().unwrap_or_default()).join(" ")
    }

    pub fn encoding(&self) -> Encoding {
        [&self.capabilities["positionEncoding"], &self.offset_encoding]
            .into_iter()
            .find_map(|name| Encoding::deserialize(name).ok())
            .unwrap_or_default()
    }
}

pub fn folders(launch: &LaunchPlan) -> [WorkspaceFolder; 1] {
    let name = launch.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
    [WorkspaceFolder { uri: wire::uri(&launch.root), name }]
}

/// Not `lsp_types::InitializeParams`, which misspells `workspace.diagnostics`.
pub fn initialize_params(launch: &LaunchPlan) -> Value {
    let mut capabilities: Value =
        serde_json::from_str(include_str!("client-capabilities.json")).unwrap_or_default();
    options::merge(&mut capabilities, &launch.config.spec.client_capabilities);
    for pointer in &launch.config.spec.withheld_capabilities {
        if let Some(capability) = capabilities.pointer_mut(pointer) {
            capability.take();
        }
    }
    let options = match launch.init_options() {
        Value::Null => json!({}),
        options => options,
    };
    json!({
        "processId": std::process::id(),
        "clientInfo": { "name": "lspipe", "version": env!("CARGO_PKG_VERSION") },
        "rootUri": to_uri(&launch.root),
        "rootPath": launch.root.to_string_lossy(),
        "workspaceFolders": folders(launch),
        "initializationOptions": options,
        "capabilities": capabilities,
    })
}
