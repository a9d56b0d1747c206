//! `lsp_prepare_rename` and `lsp_rename`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::call::{Call, Reply, counted};
use super::capture::Uses;
use super::navigate::Hinted;
use super::table::{NEW_NAME, VERIFY};
use super::target::{Spot, Target};
use super::verify::{Rename, refused};
use super::write::{self, Written};
use crate::client::answer::Location;
use crate::client::{Feature, Renamable};
use crate::dialect::LanguageServer;
use crate::edit::Edit;
use crate::edit::plan::Plan;
use crate::error::{Result, fail};
use crate::fate::Settled;
use crate::printing::{fold, printable};
use crate::wait::Access;
use crate::workspace::search;
use crate::workspace::text::Text;
use crate::workspace::words::mentions;

const MAX_LISTED_LEFTOVERS: usize = 10;

pub fn prepare(call: &mut Call) -> Result<Reply> {
    let ask = |server: &LanguageServer, spot: &Spot| {
        Ok((server.prepare_rename(&spot.document, spot.offset)?, spot.identifiers()))
    };
    match Target::of(call)?.ask(call, Feature::RENAME, Access::Shared, ask)? {
        (Renamable::Yes(at, name), _) => {
            let [start, end] = [at.start(), at.end()].map(|edge| call.caller.show_position(edge));
            let output = format!("Rename allowed: \"{}\" at {start}-{end}", printable(&name));
            call.reply(output, json!({ "allowed": true, "name": name, "location": at }))
        }
        (Renamable::No(reason), identifiers) => {
            let data = json!({ "allowed": false, "name": null, "reason": reason });
            call.reply(
                "Rename not allowed at this location".into(),
                Hinted { data, identifiers: Some(identifiers) },
            )
        }
    }
}

pub fn rename(call: &mut Call) -> Result<Reply> {
    let (new, verify) = (call.args.need(&NEW_NAME)?, call.args.get(&VERIFY).unwrap_or(true));
    if new.trim().is_empty() {
        fail!(BadRequest, "`newName` is empty");
    }
    let target = Target::of(call)?;
    let (old, written) = target.ask(call, Feature::RENAME, Access::Exclusive, |server, spot| {
        carry_out(call, server, spot, &target.overloads, &new, verify)
    })?;
    let mut output = written.text(
        call,
        &format!("Renamed \"{old}\" to \"{new}\" in"),
        &format!("Would rename \"{old}\" to \"{new}\" in"),
    );
    if let Some(left) = written.leftovers.as_ref().filter(|left| !left.is_empty()) {
        output += &format!(
            "\n{} of \"{}\" left in comments, strings or other code:",
            counted(left.len(), "mention"),
            printable(&old)
        );
        output.extend(left.iter().take(MAX_LISTED_LEFTOVERS).map(|each| format!("\n  {}", call.show(each))));
    }
    call.reply(output, written)
}

/// Returns the old name too.
fn carry_out(
    call: &Call,
    server: &LanguageServer,
    spot: &Spot,
    overloads: &[Location],
    new: &str,
    verify: bool,
) -> Result<(String, Written)> {
    let (at, old) = match server.prepare_rename(&spot.document, spot.offset)? {
        Renamable::Yes(at, old) => (at, old),
        Renamable::No(None) => fail!(EditRefused, "Rename not allowed at this location"),
        Renamable::No(Some(why)) => fail!(EditRefused, "Rename not allowed at this location: {}", fold(&why)),
    };
    if old == new {
        return Ok((
            old,
            Written {
                verified: Some(verify),
                leftovers: Some(Vec::new()),
                ..Written::of(call, &write::plan(server, &Edit::default())?)
            },
        ));
    }
    if verify && new.contains(char::is_whitespace) && !old.contains(char::is_whitespace) {
        return Err(refused(format_args!("{new:?} is not a name, since it holds white space")));
    }
    let mut edit = server.rename(&spot.document, spot.offset, &old, new)?;
    let relatives = server.relatives(&spot.document, spot.offset, &old)?;
    // A server that replaces whole files leaves no way to join edits.
    if edit.text_edits().all(|(_, each)| each.span.start.line == each.span.end.line) {
        server.rename_also(&mut edit, &[overloads, &relatives].concat(), &old, new)?;
    }
    let plan = write::plan(server, &edit)?;
    let (own, ignored): (Vec<_>, Vec<_>) =
        plan.files().partition(|each| server.workspace().is_source(&each.path));
    if let Some(generated) = ignored.first().filter(|_| verify && !own.is_empty()) {
        return Err(refused(format_args!(
            "it would edit {}, which is ignored, so probably generated. Rename it where that file comes from.",
            call.show_path(&generated.path)
        )));
    }
    if edit.only_edits_text() && names_a_file(server, spot, &at, &old)? {
        return Err(refused(format_args!(
            "\"{old}\" is an import path, and the server would not move its file. Use lsp_move_file."
        )));
    }
    let leftovers = leftovers(server, &plan, &old);
    refuse_if_partial(call, server, &plan, &leftovers, verify)?;
    if plan.differences.is_empty() {
        return Err(refused(format_args!("{} has no edits for \"{old}\" here", server.name())));
    }
    let verified = if verify {
        let uses = Uses::at_risk(server, spot, &at, &plan, new)?;
        Rename { old: &old, new, plan: &plan, leftovers: &leftovers, uses }.verify_and_commit(call, server)?
    } else {
        write::commit(call, server.workspace(), &plan).map(|()| false)?
    };
    Ok((old, Written { verified: Some(verified), leftovers: Some(leftovers), ..Written::of(call, &plan) }))
}

/// Whether the name is that of a module, or the end of a quoted path, and leads to a file of that name.
fn names_a_file(server: &LanguageServer, spot: &Spot, at: &Location, old: &str) -> Result<bool> {
    let text = &spot.document.text;
    let is_quoted = text.as_str()[text.offset_of(at.end())..].starts_with(['"', '\'']);
    let is_whole_file =
        |found: &Location| (found.line, found.character) == (1, 0) && !found.text.starts_with("export");
    if !server.offers(Feature::DEFINITION) {
        return Ok(false);
    }
    let is_named =
        |path: &Path| path.ancestors().take(2).any(|part| part.file_stem() == Path::new(old).file_stem());
    Ok(server.go_to(Feature::DEFINITION, &spot.document, spot.offset)?.iter().any(|found| {
        found.path != at.path
            && is_named(&found.path)
            && found.spanned() != old
            && (is_quoted || is_whole_file(found))
    }))
}

/// Whole-word mentions of the old name in the files as they will be.
pub fn leftovers(server: &LanguageServer, plan: &Plan, old: &str) -> Vec<Location> {
    let find = |path: &Path, text: Text| {
        let path: std::sync::Arc<Path> = path.into();
        Some(
            mentions(text.as_str(), old)
                .map(|at| Location::new(path.clone(), &text, at..at + old.len()))
                .collect::<Vec<_>>(),
        )
    };
    let mut untouched = server.sources();
    untouched.retain(|path| plan.difference_at(path).is_none());
    let edited = plan
        .files()
        .filter_map(|each| find(&each.path, Text::decode(each.after.bytes()?.to_vec(), &each.path).ok()?));
    let mut found: Vec<_> = search::scan(&untouched, find).into_iter().chain(edited).flatten().collect();
    found.sort_unstable();
    found
}

/// Mentions in files that a half-blind server did not edit may well be uses that it never saw.
fn refuse_if_partial(
    call: &Call,
    server: &LanguageServer,
    plan: &Plan,
    leftovers: &[Location],
    verify: bool,
) -> Result<()> {
    let caveats = server.take_caveats();
    let mut missed: Vec<PathBuf> = leftovers
        .iter()
        .filter(|each| plan.difference_at(&each.path).is_none())
        .map(|each| each.path.to_path_buf())
        .collect();
    missed.dedup();
    match caveats.iter().find(|caveat| caveat.settled == Settled::Partial) {
        Some(partial) if verify && !missed.is_empty() => {
            return Err(refused(format_args!(
                "the name also stands in {} that the server did not edit, such as {}. {}",
                counted(missed.len(), "file"),
                call.show_path(&missed[0]),
                partial.reason
            )));
        }
        _ => caveats.into_iter().for_each(|caveat| call.job.note(caveat)),
    }
    Ok(())
}
