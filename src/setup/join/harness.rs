//! What each harness reads, and where: the one table behind `lspipe setup`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::content::Content::{self, Json, Markdown, OpenCodeJson, Toml, Whole};
use crate::workspace::store::base_folder;

const MCP: Content = Json(include_str!("templates/mcp.json"));
pub const INSTRUCTIONS: Content = Markdown(include_str!("templates/instructions.md"));
/// For an `AGENTS.md` that holds nothing else.
/// With that file there, some harnesses no longer load `CLAUDE.md`.
pub const INSTRUCTIONS_WITH_POINTER: Content = Markdown(concat!(
    "This project's own instructions are in CLAUDE.md. \
     Read that file first, unless you have been given it.\n\n",
    include_str!("templates/instructions.md")
));

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harness {
    Claude,
    Codex,
    OpenCode,
    Gemini,
    Cursor,
    Copilot,
}

/// Whose files are meant.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Project(&'a Path),
    User,
}

/// Something that belongs in one of a harness's files.
pub struct Piece {
    pub content: Content,
    /// The files that the harness would read it from. The first that exists gets it.
    pub places: Vec<PathBuf>,
    /// The file to create if none of them exists.
    pub default: PathBuf,
    /// Whether it is the entry for the MCP server.
    pub is_server: bool,
}

/// A place in which a harness looks for MCP servers.
pub struct ServerList {
    pub file: PathBuf,
    /// Those that lead to the map from names to servers.
    pub keys: Vec<String>,
    /// False for one of the user's, while a project is set up.
    pub is_in_scope: bool,
}

impl Piece {
    fn at(path: PathBuf, content: Content) -> Piece {
        Piece::among(vec![path], 0, content)
    }

    fn among(places: Vec<PathBuf>, default: usize, content: Content) -> Piece {
        Piece { content, default: places[default].clone(), places, is_server: false }
    }

    fn server(path: PathBuf, content: Content) -> Piece {
        Piece { is_server: true, ..Piece::at(path, content) }
    }
}

impl Harness {
    pub const ALL: [Harness; 6] = [
        Harness::Claude,
        Harness::Codex,
        Harness::OpenCode,
        Harness::Gemini,
        Harness::Cursor,
        Harness::Copilot,
    ];

    /// On the command line.
    pub fn name(self) -> &'static str {
        match self {
            Harness::Claude => "claude",
            Harness::Codex => "codex",
            Harness::OpenCode => "opencode",
            Harness::Gemini => "gemini",
            Harness::Cursor => "cursor",
            Harness::Copilot => "copilot",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Harness::Claude => "Claude Code",
            Harness::Codex => "Codex",
            Harness::OpenCode => "OpenCode",
            Harness::Gemini => "Gemini CLI",
            Harness::Cursor => "Cursor",
            Harness::Copilot => "Copilot CLI",
        }
    }

    /// What the harness has to hear from the user in person. `server` is its name for lspipe.
    pub fn consent(self, server: &str) -> Option<String> {
        Some(match self {
            Harness::Claude | Harness::OpenCode => return None,
            Harness::Codex => "trust the project, and approve the hooks with /hooks".to_owned(),
            Harness::Gemini => "trust the folder".to_owned(),
            Harness::Cursor => "trust the workspace, and enable the MCP server in its settings".to_owned(),
            Harness::Copilot => {
                format!("trust the folder, and allow the tools when asked or with --allow-tool {server}")
            }
        })
    }

    /// Whether the user has it, or the project has files for it.
    pub fn is_used(self, scope: Owner) -> bool {
        let signs: &[&str] = match self {
            Harness::Claude => &[".claude", "CLAUDE.md"],
            Harness::Codex => &[".codex"],
            Harness::OpenCode => &[".opencode", "opencode.json", "opencode.jsonc"],
            Harness::Gemini => &[".gemini", "GEMINI.md"],
            Harness::Cursor => &[".cursor", ".cursorrules"],
            Harness::Copilot => &[".github/hooks", ".github/copilot-instructions.md"],
        };
        let is_in_project = match scope {
            Owner::Project(top) => signs.iter().any(|sign| top.join(sign).exists()),
            Owner::User => false,
        };
        is_in_project || self.user_folder().is_dir() || which::which(self.name()).is_ok()
    }

    fn user_folder(self) -> PathBuf {
        match self {
            Harness::Claude => base_folder("CLAUDE_CONFIG_DIR", ".claude"),
            Harness::Codex => base_folder("CODEX_HOME", ".codex"),
            Harness::OpenCode => base_folder("XDG_CONFIG_HOME", ".config").join("opencode"),
            Harness::Gemini => base_folder("GEMINI_CLI_HOME", "").join(".gemini"),
            Harness::Cursor => base_folder("HOME", "").join(".cursor"),
            Harness::Copilot => base_folder("COPILOT_HOME", ".copilot"),
        }
    }

    /// The folder of its settings.
    pub fn folder(self, scope: Owner) -> PathBuf {
        match scope {
            Owner::Project(top) if self == Harness::Copilot => top.join(".github"),
            Owner::Project(top) => top.join(format!(".{}", self.name())),
            Owner::User => self.user_folder(),
        }
    }

    /// The user's servers run in every project, so their lists always count.
    pub fn server_lists(self, scope: Owner) -> Vec<ServerList> {
        let mut lists = self.own_server_lists(scope);
        if let Owner::Project(top) = scope {
            let mut users = self.own_server_lists(Owner::User);
            // Where `claude mcp add` writes unless it is given a scope.
            if self == Harness::Claude {
                let keys = ["projects", &top.to_string_lossy(), "mcpServers"].map(String::from).into();
                users.push(ServerList { file: claude_state(), keys, is_in_scope: false });
            }
            lists.extend(users.into_iter().map(|list| ServerList { is_in_scope: false, ..list }));
        }
        lists
    }

    fn own_server_lists(self, scope: Owner) -> Vec<ServerList> {
        let pieces = self.pieces(scope).into_iter().filter(|piece| piece.is_server);
        let mut files: Vec<_> = pieces.flat_map(|piece| piece.places).collect();
        // Those that it reads, and that setup never writes.
        let further: &[&str] = match (self, scope) {
            (Harness::OpenCode, Owner::Project(_)) => &["opencode.jsonc", "opencode.json"],
            (Harness::OpenCode, Owner::User) => &["config.json"],
            (Harness::Copilot, Owner::Project(_)) => &["mcp.json"],
            _ => &[],
        };
        files.extend(further.iter().map(|name| self.folder(scope).join(name)));
        let holders: &[&str] = match self {
            Harness::Codex => &["mcp_servers"],
            Harness::OpenCode => &["mcp", "mcp.servers"],
            _ => &["mcpServers"],
        };
        let mut lists = Vec::new();
        for file in files {
            for holder in holders {
                let keys = holder.split('.').map(String::from).collect();
                lists.push(ServerList { file: file.clone(), keys, is_in_scope: true });
            }
        }
        lists
    }

    /// The first piece is its hooks, which no other harness shares.
    pub fn pieces(self, scope: Owner) -> Vec<Piece> {
        let own = self.folder(scope);
        // Where it looks for instructions.
        let top = if let Owner::Project(top) = scope { top.to_owned() } else { own.clone() };
        let is_user = matches!(scope, Owner::User);
        match self {
            Harness::Claude => claude(&own, &top, is_user),
            Harness::Codex => vec![
                Piece::at(own.join("hooks.json"), Json(include_str!("templates/codex-hooks.json"))),
                Piece::server(own.join("config.toml"), Toml(include_str!("templates/codex.toml"))),
                Piece::among(vec![top.join("AGENTS.override.md"), top.join("AGENTS.md")], 1, INSTRUCTIONS),
            ],
            Harness::OpenCode => {
                let configs = vec![top.join("opencode.jsonc"), top.join("opencode.json")];
                let server = OpenCodeJson(include_str!("templates/opencode.json"));
                // It reads CLAUDE.md where there is no AGENTS.md, so a new one would hide that.
                let borrowed = if is_user { Harness::Claude.user_folder() } else { top.clone() };
                vec![
                    Piece::at(
                        own.join("plugins/lspipe.js"),
                        Whole(include_str!("templates/opencode-plugin.js")),
                    ),
                    Piece { is_server: true, ..Piece::among(configs, 1, server) },
                    Piece::among(vec![top.join("AGENTS.md"), borrowed.join("CLAUDE.md")], 0, INSTRUCTIONS),
                ]
            }
            Harness::Gemini => vec![
                Piece::at(own.join("settings.json"), Json(include_str!("templates/gemini-hooks.json"))),
                Piece::server(own.join("settings.json"), Json(include_str!("templates/gemini-mcp.json"))),
                Piece::at(top.join("GEMINI.md"), INSTRUCTIONS),
            ],
            Harness::Cursor => {
                let mut pieces = vec![
                    Piece::at(own.join("hooks.json"), Json(include_str!("templates/cursor-hooks.json"))),
                    Piece::server(own.join("mcp.json"), Json(include_str!("templates/cursor-mcp.json"))),
                ];
                // A user's rules are in no file.
                if !is_user {
                    pieces.push(Piece::at(top.join("AGENTS.md"), INSTRUCTIONS));
                }
                pieces
            }
            Harness::Copilot => {
                let hooks = Json(include_str!("templates/copilot-hooks.json"));
                let mut pieces = vec![Piece::at(own.join("hooks/lspipe.json"), hooks)];
                if is_user {
                    let server = Json(include_str!("templates/copilot-mcp.json"));
                    pieces.push(Piece::server(own.join("mcp-config.json"), server));
                    pieces.push(Piece::at(own.join("copilot-instructions.md"), INSTRUCTIONS));
                } else {
                    pieces.push(Piece::server(top.join(".mcp.json"), MCP));
                    pieces.push(Piece::at(top.join("AGENTS.md"), INSTRUCTIONS));
                }
                pieces
            }
        }
    }
}

/// The file that holds the user's MCP servers, among much else.
fn claude_state() -> PathBuf {
    base_folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}

fn claude(own: &Path, top: &Path, is_user: bool) -> Vec<Piece> {
    let servers = if is_user { claude_state() } else { top.join(".mcp.json") };
    let instructions = vec![own.join("rules/lspipe.md"), top.join("CLAUDE.md"), own.join("CLAUDE.md")];
    // It reads AGENTS.md where there is no CLAUDE.md, so a new one would hide that.
    let default = if top.join("AGENTS.md").exists() { 0 } else { 1 };
    vec![
        Piece::at(own.join("settings.json"), Json(include_str!("templates/claude-hooks.json"))),
        Piece::server(servers, MCP),
        Piece::among(instructions, default, INSTRUCTIONS),
    ]
}

impl FromStr for Harness {
    type Err = String;

    fn from_str(name: &str) -> Result<Harness, String> {
        let known = Harness::ALL.into_iter().find(|harness| harness.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| format!("expected one of {}", Harness::ALL.map(Harness::name).join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use crate::config::toolchains::toolchain_variables;

    /// Or its MCP server would get other language servers than its hook.
    #[test]
    fn codex_passes_on_each_variable_that_chooses_a_background_process() {
        let table = include_str!("templates/codex.toml");
        let lacking: Vec<_> =
            toolchain_variables().filter(|name| !table.contains(&format!("\"{name}\""))).collect();
        assert_eq!(lacking, [""; 0]);
    }
}
