//! Components, as the server of a project's scripts sees them or fails to.

use std::path::Path;

use crate::client::answer::Diagnostic;
use crate::client::{Document, Lease};
use crate::config::catalogue::CATALOGUE;
use crate::config::component::{Framework, Script};
use crate::config::marks;
use crate::fate::Caveat;

const MODULE_NOT_FOUND: u64 = 2307;
const VUE_ADVICE: &str = "Run `lspipe install vue-typescript`, and list `vue` in package.json.";

/// The language of a component that the server does not read.
fn unread_language(lease: &Lease, file: &Path) -> Option<&'static str> {
    let (language, _) = CATALOGUE.language_of(file)?;
    let is_component = Framework::of(file).is_some();
    if is_component && !lease.server.launch.config.handles(file) { Some(&language.name) } else { None }
}

/// Takes out the errors which say that a component is not found, if it exists, and notes the gap.
pub fn excuse_imports(lease: &Lease, found: &mut Vec<Diagnostic>) {
    found.retain(|error| {
        let spanned = error.at.spanned();
        let module = Path::new(spanned.trim_matches(['"', '\'', '`']));
        if error.code != MODULE_NOT_FOUND {
            return true;
        }
        let Some(language) = unread_language(lease, module) else { return true };
        // An alias such as `@/` or `$lib/` may stand for any folder.
        let below_alias: std::path::PathBuf = module.iter().skip(1).collect();
        let exists = if module.starts_with(".") || module.starts_with("..") {
            error.at.path.with_file_name(module).is_file()
        } else {
            !lease.server.workspace.sources(|file| file.ends_with(&below_alias)).is_empty()
        };
        if exists {
            let advice = if language == "vue" { VUE_ADVICE } else { "Run the framework's own checker too." };
            lease.note(Caveat::partial(format!(
                "{} does not read .{language} files, so what scripts import from them \
                 is not checked. {advice}",
                lease.server.name()
            )));
        }
        !exists
    });
}

pub fn defect(lease: &Lease) -> Option<String> {
    let root = &lease.server.launch.root;
    let is_unread = |file: &Path| file.starts_with(root) && unread_language(lease, file) == Some("vue");
    lease.server.workspace.sources(is_unread).first()?;
    Some(format!("It does not read the project's .vue files. {VUE_ADVICE}"))
}

/// The id of a component's script language, and its text with spaces for all but its scripts.
pub fn scripts_of(document: &Document) -> (&'static str, String) {
    let text = document.text.as_str();
    let (mut language, mut scripts, mut done) = ("typescript", String::new(), 0);
    for Script { tag, code } in marks::component(&document.path, text).unwrap_or_default().scripts {
        if ["tsx", "jsx"].iter().any(|name| text[tag.clone()].contains(name)) {
            language = "typescriptreact";
        }
        for letter in text[done..code.start].chars() {
            let blank = if matches!(letter, '\n' | '\r') { letter } else { ' ' };
            scripts.extend(std::iter::repeat_n(blank, letter.len_utf16()));
        }
        done = code.end;
        scripts += &text[code];
    }
    (language, scripts)
}
