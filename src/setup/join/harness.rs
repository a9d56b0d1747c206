//! What each harness reads, and where: the one table behind `lspipe setup`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::content::Content::{self, Json, Markdown, Toml, Whole};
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
}

impl Piece {
    fn at(path: PathBuf, content: Content) -> Piece {
        Piece::among(vec![path], 0, content)
    }

    fn among(places: Vec<PathBuf>, default: usize, content: Content) -> Piece {
        Piece { content, default: places[default].clone(), places }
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

    /// What the harness has to hear from the user in person.
    pub fn consent(self) -> Option<&'static str> {
        match self {
            Harness::Claude | Harness::OpenCode => None,
            Harness::Codex => Some("trust the project, and approve the hooks with /hooks"),
            Harness::Gemini => Some("trust the folder"),
            Harness::Cursor => Some("trust the workspace, and enable the MCP server in its settings"),
            Harness::Copilot => {
                Some("trust the folder, and allow the tools when asked or with --allow-tool lspipe")
            }
        }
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

    /// The first piece is its hooks, which no other harness shares.
    pub fn pieces(self, scope: Owner) -> Vec<Piece> {
        // Its own folder, and where it looks for instructions.
        let (own, top) = match scope {
            Owner::Project(top) if self == Harness::Copilot => (top.join(".github"), top.to_owned()),
            Owner::Project(top) => (top.join(format!(".{}", self.name())), top.to_owned()),
            Owner::User => (self.user_folder(), self.user_folder()),
        };
        let is_user = matches!(scope, Owner::User);
        match self {
            Harness::Claude => claude(&own, &top, is_user),
            Harness::Codex => vec![
                Piece::at(own.join("hooks.json"), Json(include_str!("templates/codex-hooks.json"))),
                Piece::at(own.join("config.toml"), Toml(include_str!("templates/codex.toml"))),
                Piece::among(vec![top.join("AGENTS.override.md"), top.join("AGENTS.md")], 1, INSTRUCTIONS),
            ],
            Harness::OpenCode => {
                let configs = vec![top.join("opencode.jsonc"), top.join("opencode.json")];
                // It reads CLAUDE.md where there is no AGENTS.md, so a new one would hide that.
                let borrowed = if is_user { Harness::Claude.user_folder() } else { top.clone() };
                vec![
                    Piece::at(
                        own.join("plugins/lspipe.js"),
                        Whole(include_str!("templates/opencode-plugin.js")),
                    ),
                    Piece::among(configs, 1, Json(include_str!("templates/opencode.json"))),
                    Piece::among(vec![top.join("AGENTS.md"), borrowed.join("CLAUDE.md")], 0, INSTRUCTIONS),
                ]
            }
            Harness::Gemini => vec![
                Piece::at(own.join("settings.json"), Json(include_str!("templates/gemini.json"))),
                Piece::at(top.join("GEMINI.md"), INSTRUCTIONS),
            ],
            Harness::Cursor => {
                let mut pieces = vec![
                    Piece::at(own.join("hooks.json"), Json(include_str!("templates/cursor-hooks.json"))),
                    Piece::at(own.join("mcp.json"), Json(include_str!("templates/cursor-mcp.json"))),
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
                    pieces.push(Piece::at(own.join("mcp-config.json"), server));
                    pieces.push(Piece::at(own.join("copilot-instructions.md"), INSTRUCTIONS));
                } else {
                    pieces.push(Piece::at(top.join(".mcp.json"), MCP));
                    pieces.push(Piece::at(top.join("AGENTS.md"), INSTRUCTIONS));
                }
                pieces
            }
        }
    }
}

fn claude(own: &Path, top: &Path, is_user: bool) -> Vec<Piece> {
    let (servers, approvals) = if is_user {
        let servers = base_folder("CLAUDE_CONFIG_DIR", "").join(".claude.json");
        (servers, include_str!("templates/claude-user-approvals.json"))
    } else {
        (top.join(".mcp.json"), include_str!("templates/claude-approvals.json"))
    };
    let instructions = vec![own.join("rules/lspipe.md"), top.join("CLAUDE.md"), own.join("CLAUDE.md")];
    // It reads AGENTS.md where there is no CLAUDE.md, so a new one would hide that.
    let default = if top.join("AGENTS.md").exists() { 0 } else { 1 };
    vec![
        Piece::at(own.join("settings.json"), Json(include_str!("templates/claude-hooks.json"))),
        Piece::at(own.join("settings.json"), Json(approvals)),
        Piece::at(servers, MCP),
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
