//! Refusals in words, with paths and columns as the caller writes them.

use super::mentions;
use super::view::{View, counted};
use crate::analysis::refusal::{Hindrance, Namesake, Refusal, Searched};
use crate::error::{Code, Error};
use crate::printing::fold;

const MAX_LISTED_NAMESAKES: usize = 20;
const MAX_LISTED_ERRORS: usize = 10;
const WAY_OUT: &str =
    "\nChoose another name or place, or turn `verify` off (--no-verify) to apply it anyway.";

/// `what` names the tool's work, as "Rename" does.
pub fn explain(refusal: &Refusal, what: &str, view: &View) -> Error {
    let why = match refusal {
        Refusal::Ambiguous { written, own, namesakes } => return ambiguous(written, own, namesakes, view),
        Refusal::NotFound { written, searched, near } => return not_found(written, searched, near),
        Refusal::Remarked(refusal, remark) => {
            let error = explain(refusal, what, view);
            return error.code.because(format!("{error}\n{remark}"));
        }
        Refusal::NotRenamable(reason) => {
            let reason = reason.as_ref().map(|reason| format!(": {}", fold(reason))).unwrap_or_default();
            return Code::EditRefused.because(format!("Rename not allowed at this location{reason}"));
        }
        Refusal::NotAName(new) => format!("{new:?} is not a name, since it holds white space"),
        Refusal::EditsGenerated(file) => format!(
            "it would edit {}, which is ignored, so probably generated. \
             Make the change where that file comes from.",
            view.path(file)
        ),
        Refusal::ImportPath(old) => {
            format!("\"{old}\" is an import path, and the server would not move its file. Use lsp_move_file.")
        }
        Refusal::NoEdits { server, old } => format!("{server} has no edits for \"{old}\" here"),
        Refusal::Unresolved { places, advice } => format!(
            "{}:\n{}{}\n\
             Call again with {} change if all are uses, keep if none is, or the path:line of those that are.",
            mentions::may_be_uses(places.len()),
            mentions::lines(places.iter().cloned(), places.len(), view).join("\n"),
            mentions::advise(advice, "\n"),
            unresolved_option(view)
        ),
        Refusal::Unsearched(cause) => format!(
            "not every file could be searched. {cause}\nTo go on without those, call again with {} keep.",
            unresolved_option(view)
        ),
        Refusal::Inherited(member) => format!(
            "it overrides or implements {}, which is not the project's, \
             and callers there would miss it.{WAY_OUT}",
            view.place(member)
        ),
        Refusal::MayImplement(member) => format!(
            "it fits the interface at {}, which a dependency may test for while it runs.\n\
             If nothing relies on that, call again with `unresolved` (--unresolved) set to keep.",
            view.place(member)
        ),
        Refusal::UnreadKey(key) => format!(
            "nothing in the workspace reads the key at {}, so a library may.\n\
             If none does, call again with {} keep.",
            view.place(key),
            unresolved_option(view)
        ),
        Refusal::FixedName(name) => format!("the language itself calls \"{name}\" by that name.{WAY_OUT}"),
        Refusal::Shadows { new, file, line } => format!(
            "\"{new}\" is already in use, and {}:{line} would come to mean something else.{WAY_OUT}",
            view.path(file)
        ),
        Refusal::Hindered(hindrance, places) => {
            let (problem, way_out) = hindrance_in_words(hindrance);
            let lines = mentions::lines(places.iter().cloned(), places.len(), view).join("\n");
            format!("{problem}, in {}:\n{lines}\n{way_out}", counted(places.len(), "place"))
        }
        Refusal::AddsErrors(errors) => {
            let mut why = format!("it would add {}:", counted(errors.len(), "error"));
            for error in errors.iter().take(MAX_LISTED_ERRORS) {
                why += &format!("\n{}: {}", view.place(&error.at), fold(&error.message));
            }
            why + "\nTo apply it anyway, turn `verify` off (--no-verify)."
        }
        Refusal::Unverifiable(cause) => format!("it could not be verified. {cause}"),
    };
    Code::EditRefused.because(format!("{what} refused, nothing was changed: {why}"))
}

/// The problem, and the way out.
fn hindrance_in_words(hindrance: &Hindrance) -> (&'static str, &'static str) {
    match hindrance {
        Hindrance::InUse => ("it is still used", "Remove those uses first."),
        Hindrance::ParameterInUse => ("the parameter is still used", "Remove those uses first."),
        Hindrance::HasEffect => (
            "an argument that may have an effect would be dropped or reordered",
            "Put it in a variable first, or turn `verify` off (--no-verify) to apply it anyway.",
        ),
        Hindrance::Displaces => {
            ("the new parameter would take another's argument", "Give a `value`, or add it further back.")
        }
        Hindrance::PutTogether => (
            "its name is put together while the program runs",
            "Leave those lines out of `unresolved`, and mend them by hand.",
        ),
        Hindrance::Unchangeable => (
            "it is used other than by a call whose arguments are plain to read",
            "Leave those lines out of `unresolved`, and mend them by hand.",
        ),
    }
}

fn unresolved_option(view: &View) -> &'static str {
    if view.caller.shell.is_some() { "--unresolved" } else { "`unresolved`:" }
}

fn ambiguous(written: &str, own: &str, namesakes: &[Namesake], view: &View) -> Error {
    let mut message = format!(
        "`{written}` names {} symbols. \
         Pass the start of one of these lines as the symbol, or qualify the name:",
        namesakes.len()
    );
    for Namesake { at, symbol } in namesakes.iter().take(MAX_LISTED_NAMESAKES) {
        let what = match symbol {
            Some(symbol) => {
                let names = [&symbol.parents[..], std::slice::from_ref(&symbol.name)].concat();
                format!("{} {}", symbol.kind, names.join("."))
            }
            None => format!("at character {}", view.position(at.start()).character),
        };
        // From the root, since that is where the path will be looked for when it comes back.
        let path = at.path.strip_prefix(&view.caller.root).unwrap_or(&at.path);
        message.push('\n');
        message += &fold(&format!("{}:{}:{own} ({what})", path.display(), at.line));
    }
    Code::AmbiguousSymbol.because(message)
}

fn not_found(written: &str, searched: &Searched, near: &[String]) -> Error {
    let place = match searched {
        Searched::Line(file, line) => format!("on line {line} of {}", file.display()),
        Searched::File(file) => format!("in {}", file.display()),
        Searched::Workspace => "in the workspace".to_owned(),
        Searched::PartOfWorkspace(gap) => {
            format!("in what could be searched. {}", fold(gap).trim_end_matches('.'))
        }
    };
    let advice = if near.is_empty() {
        "For a local or imported name, give `filePath` and `line` too.".to_owned()
    } else {
        format!("Near names: {}", near.join(", "))
    };
    Code::SymbolNotFound.because(format!("No symbol `{written}` {place}. {advice}"))
}
