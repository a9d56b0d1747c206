//! The other writing tools: code actions, formatting, moving a file, and a caller's own edit.

use std::path::Path;

use serde_json::json;

use super::call::{Call, Reply};
use super::rename;
use super::table::{APPLY, EDIT, FILE, KIND, LINE, NEW_PATH, SYMBOL, VERIFY};
use super::target::Target;
use super::verify::Rename;
use super::write::{self, Written};
use crate::client::answer::Severity;
use crate::client::{Action, Feature, wire_edit};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::LanguageServer;
use crate::edit::plan::Plan;
use crate::edit::{Edit, Step};
use crate::error::{Code, Result, fail};
use crate::printing::fold;
use crate::wait::Access;
use crate::workspace::paths;
use crate::workspace::text::{Encoding, unreadable};

pub fn apply_edit(call: &mut Call) -> Result<Reply> {
    let malformed =
        |cause: String| Code::BadRequest.because(format!("`edit` is not a WorkspaceEdit: {cause}"));
    let json = call.args.need(&EDIT)?;
    let edit = match wire_edit::decode(json.get(), Encoding::Utf16).map_err(malformed)? {
        None if json.get().contains('"') => {
            return Err(malformed("it has neither `changes` nor `documentChanges`".into()));
        }
        edit => edit.unwrap_or_default(),
    };
    let named = edit.steps.first().map(
        |(Step::Text { path, .. }
         | Step::Create { path, .. }
         | Step::Rename { from: path, .. }
         | Step::Delete { path, .. })| path,
    );
    // A worktree inside ours has its own lock and servers. An edit cannot reach any further out.
    let home = &call.job.session.home.workspace.root;
    let pool = call.job.workspace_of(
        named
            .map(|path| paths::real_parent(path))
            .as_deref()
            .filter(|path| path.starts_with(home))
            .unwrap_or(home),
    );
    let plan = Plan::new(&edit, &pool.workspace.root, &|_| None)?;
    write::commit(call, &pool.workspace, &plan)?;
    write::reply(call, &plan, "Changed", "Would change")
}

fn plan_and_commit(call: &Call, server: &LanguageServer, edit: &Edit) -> Result<Plan> {
    let plan = write::plan(server, edit)?;
    write::commit(call, server.workspace(), &plan).map(|()| plan)
}

pub fn format(call: &mut Call) -> Result<Reply> {
    let file = call.file(&call.args.need(&FILE)?)?;
    let plan = call.job.ask(&file, Feature::FORMAT, Access::Exclusive, |server| {
        let document = server.open(&file)?;
        plan_and_commit(call, server, &server.format(&document)?)
    })?;
    write::reply(call, &plan, "Formatted", "Would format")
}

pub fn move_file(call: &mut Call) -> Result<Reply> {
    let from = paths::real_parent(&call.named_path(&call.args.need(&FILE)?));
    let new_path = call.args.need(&NEW_PATH)?;
    let mut to = paths::real_parent(&call.named_path(&new_path));
    from.symlink_metadata().map_err(|cause| unreadable(&from, &cause))?;
    if new_path.ends_with('/') && (to.is_dir() || !from.is_dir()) {
        to.extend(from.file_name());
    }
    let files =
        if from.is_dir() { call.job.workspace_of(&from).known_files(&from)? } else { vec![from.clone()] };
    let Some(sample) = files.iter().find(|file| !CATALOGUE.is_markup(file)).or(files.first()) else {
        fail!(NoServer, "No file in {} has a language server", from.display())
    };
    let written = call.job.ask(sample, Feature::MOVE_FILE, Access::Exclusive, |server| {
        let _open = server.open(sample)?;
        let plan = write::plan(server, &server.move_file(&from, &to)?)?;
        // Servers leave imports as they are where they cannot follow a move, as rust-analyzer does between folders.
        let verified = if call.args.get(&VERIFY) == Some(false) || plan.differences.is_empty() {
            write::commit(call, server.workspace(), &plan).map(|()| false)?
        } else {
            let (old, new) = (&paths::import_name(&from), &paths::import_name(&to));
            Rename { old, new, plan: &plan, leftovers: &rename::leftovers(server, &plan, old), uses: None }
                .verify_and_commit(call, server)?
        };
        Ok(Written { verified: Some(verified), ..Written::of(call, &plan) })
    })?;
    let names = format!("{} to {}, changing", call.show_path(&from), call.show_path(&to));
    call.reply(written.text(call, &format!("Moved {names}"), &format!("Would move {names}")), written)
}

pub fn code_actions(call: &mut Call) -> Result<Reply> {
    let whole_file = call.args.get(&SYMBOL).is_none() && call.args.get(&LINE).is_none();
    let target = if whole_file { None } else { Some(Target::of(call)?) };
    let file = target
        .as_ref()
        .map_or_else(|| call.file(&call.args.need(&FILE)?), |target| Ok(target.file.clone()))?;
    let (kind, wanted) = (call.args.get(&KIND), call.args.get(&APPLY));
    let list = |server: &LanguageServer| {
        offered_actions(server, &file, target.as_ref(), kind.as_deref(), wanted.is_some())
    };

    // A linter's fixes are as welcome as the type checker's.
    let mut offers = Vec::new();
    let route = call.job.ask_each(vec![file.clone()], Access::Shared, |server, _| {
        server.offers(Feature::CODE_ACTIONS).then(|| list(server)).transpose()
    });
    let any_server = route.iter().any(|outcome| outcome.launch.is_some());
    for outcome in route.into_iter().filter(|outcome| outcome.launch.is_some() || !any_server) {
        offers.extend(outcome.result?.zip(outcome.launch));
    }
    if offers.is_empty() {
        fail!(Unsupported, "No server for {} offers code actions", file.display());
    }
    let titles: Vec<_> =
        offers.iter().flat_map(|(actions, _)| actions).map(|action| fold(&action.title)).collect();
    let Some(wanted) = &wanted else {
        let actions: Vec<_> = offers.iter().flat_map(|(actions, _)| actions).collect();
        return call.reply(
            if titles.is_empty() { "No code actions found".to_owned() } else { titles.join("\n") },
            json!({ "actions": actions }),
        );
    };

    let is_wanted = |action: &Action| fold(&action.title) == fold(wanted);
    let not_offered = || {
        Code::BadRequest.because(format!(
            "`apply` must be one of the titles offered here, not {wanted:?}. They are:\n{}",
            titles.join("\n")
        ))
    };
    let (_, launch) =
        offers.iter().find(|(actions, _)| actions.iter().any(is_wanted)).ok_or_else(not_offered)?;
    let outcomes = call.job.ask_chosen(
        vec![file.clone()],
        |other| other.name() == launch.name(),
        Access::Exclusive,
        |server, _| {
            let _open = server.open(&file)?;
            plan_and_commit(
                call,
                server,
                &server
                    .edit_of_action(|| list(server)?.into_iter().find(is_wanted).ok_or_else(not_offered))?,
            )
        },
    );
    let plan =
        outcomes.into_iter().find(|outcome| outcome.launch.is_some()).ok_or_else(not_offered)?.result?;
    write::reply(call, &plan, &format!("Applied \"{wanted}\" to"), &format!("Would apply \"{wanted}\" to"))
}

fn offered_actions(
    server: &LanguageServer,
    file: &Path,
    target: Option<&Target>,
    kind: Option<&str>,
    to_write: bool,
) -> Result<Vec<Action>> {
    let needs_diagnostics =
        kind.is_none_or(|kind| kind.starts_with("quickfix") || kind.starts_with("source.fixAll"));
    let diagnostics =
        if needs_diagnostics { server.diagnose(&[file.to_owned()], Severity::Hint)? } else { Vec::new() };
    let offset = target.map(|target| target.spot(server, to_write)).transpose()?.map(|spot| spot.offset);
    server.code_actions(&server.open(file)?, offset.map(|offset| offset..offset), kind, &diagnostics)
}
