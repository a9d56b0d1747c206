//! What the questions that span many files share: choosing the files, and weighing their failures.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::client::Feature;
use crate::config::catalogue::CATALOGUE;
use crate::config::launch::LaunchPlan;
use crate::dialect::LanguageServer;
use crate::error::{Code, Error, Result, fail};
use crate::fate::Fate;
use crate::session::coverage::{Coverage, Covered};
use crate::session::{Job, Share};
use crate::wait::Access;
use crate::workspace::search;
use crate::workspace::text::Text;
use crate::workspace::words::is_mentioned;

/// Whether a server or its config went wrong, as opposed to there being none or the file being bad.
pub fn is_breakdown(cause: &Error) -> bool {
    !matches!(
        cause.code,
        Code::NoServer
            | Code::ServerNotFound
            | Code::Unsupported
            | Code::FileNotFound
            | Code::UnreadableFile
            | Code::TooLarge
    )
}

/// The cause to give if nothing could be answered. A breakdown goes before any other.
pub fn gravest(coverage: &Coverage) -> Option<Error> {
    let causes = coverage.failures().into_iter().map(|(cause, _)| cause);
    causes.min_by_key(|cause| (!is_breakdown(cause), cause.code == Code::NoServer)).cloned()
}

/// The workspace's source files, without data and prose.
pub fn code_files(job: &Job, within: &Path) -> Result<Vec<PathBuf>> {
    let earlier = job.cover(());
    let listed = job.source_files(&job.workspace_of(within).workspace.root);
    let mut omissions = job.cover(());
    omissions
        .coverage
        .excuse(|file, cause| if CATALOGUE.is_markup(file) { Some(cause.to_string()) } else { None });
    job.accept(earlier);
    job.accept(omissions);
    let mut files = listed?;
    files.retain(|file| !CATALOGUE.is_markup(file));
    Ok(files)
}

/// Those of `files` whose text passes `test`. One that has a server and cannot be read has failed.
pub fn holding(job: &Job, files: &[PathBuf], test: impl Fn(&str) -> bool + Sync) -> Vec<PathBuf> {
    let scanned = search::scan(files, |file, text| Some((file.to_owned(), test(text.as_str()))));
    if scanned.len() < files.len() {
        let read: HashSet<_> = scanned.iter().map(|(file, _)| file).collect();
        for file in files.iter().filter(|file| !read.contains(file)) {
            if let Err(cause) = Text::read(file)
                && job.stray_reason(file, &cause).is_none()
                && job.workspace_of(file).route(file).is_ok()
            {
                job.record(file.clone(), Fate::Failed(cause));
            }
        }
    }
    scanned.into_iter().filter(|(_, passes)| *passes).map(|(file, _)| file).collect()
}

/// Those of `files`, which are of one workspace, that mention `name`.
pub fn mentioning(job: &Job, files: &[PathBuf], name: &str) -> Vec<PathBuf> {
    let Some(first) = files.first() else { return Vec::new() };
    let likely = job.workspace_of(first).workspace.may_mention(name);
    let likely: HashSet<_> = likely.iter().map(|file| file.as_os_str()).collect();
    let files: Vec<_> = files.iter().filter(|file| likely.contains(file.as_os_str())).cloned().collect();
    holding(job, &files, |text| is_mentioned(text, name))
}

/// What the servers that navigate some files have answered.
pub struct Polled<T> {
    pub answers: Vec<T>,
    /// The gravest reason why some files got no answer, even stray ones,
    /// unless no server is enabled for them.
    pub obstacle: Option<Error>,
}

/// Asks each `chosen` server one question about its whole share of `files`.
pub fn poll<T: Send>(
    job: &Job,
    files: Vec<PathBuf>,
    chosen: impl Fn(&LaunchPlan) -> bool,
    ask: impl Fn(&LanguageServer, &[PathBuf]) -> Result<T> + Sync,
) -> Polled<T> {
    let navigates = |launch: &LaunchPlan| !launch.config.spec.linter && chosen(launch);
    let mut covered = job.fan_out(files, navigates, Access::Shared, |server, files| {
        // The answer travels with the first file.
        let mut answer = Some(ask(server, files)?);
        Ok(files.iter().map(|file| (file.clone(), Fate::Checked(answer.take()))).collect())
    });
    let mut obstacle = gravest(&covered.coverage);
    obstacle.take_if(|cause| cause.code == Code::NoServer);
    covered.coverage.excuse(|file, cause| match cause.code {
        // A server that lacks the feature is as good as none.
        Code::Unsupported => job.stray_reason(file, &Code::ServerNotFound.because(cause)),
        _ => job.stray_reason(file, cause),
    });
    let answers =
        job.accept(covered).into_iter().flat_map(|share| share.checked).filter_map(|(_, answer)| answer);
    Polled { answers: answers.collect(), obstacle }
}

/// Puts one question to each file's server. A file's failure costs no other, unless the server broke down.
pub fn ask_each<T: Send>(
    job: &Job,
    files: Vec<PathBuf>,
    feature: Feature,
    question: impl Fn(&LanguageServer, &Path) -> Result<T> + Sync,
) -> Covered<Vec<Share<T>>> {
    let navigates = |launch: &LaunchPlan| !launch.config.spec.linter;
    job.fan_out(files, navigates, Access::Shared, |server, files| {
        if !server.will_offer(feature)? {
            fail!(Unsupported, "{} does not offer {}", server.name(), feature.title);
        }
        let mut fates = Vec::new();
        for file in files {
            match question(server, file) {
                Err(cause) if is_breakdown(&cause) => return Err(cause),
                answer => fates.push((file.clone(), answer.into())),
            }
        }
        Ok(fates)
    })
}
