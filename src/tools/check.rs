//! Diagnosing many files at once, with an account of all that could not be checked.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::call::{Call, Reply, counted};
use super::table::{PATHS, SEVERITY, SHARD};
use crate::client::answer::{Diagnostic, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::error::{Code, Error, Result, fail};
use crate::fate::Settled;
use crate::wait::{Access, lock};
use crate::workspace::store::stable_hash;
use crate::workspace::text::Text;

#[derive(Default)]
pub struct CheckRun {
    pub diagnostics: Vec<Diagnostic>,
    pub checked: Vec<Checked>,
    /// How many files their project leaves out.
    pub excluded: usize,
    pub gaps: Vec<Gap>,
    /// Servers that failed, and config that cannot be used.
    pub failures: Vec<Error>,
}

#[derive(Deserialize, Serialize)]
pub struct Checked {
    pub server: String,
    pub root: PathBuf,
    pub files: usize,
}

/// A file that was not checked, or not by all that should have.
pub struct Gap {
    pub file: PathBuf,
    pub cause: Error,
    /// False for a stray file that nobody would expect to be checked.
    pub serious: bool,
}

impl CheckRun {
    /// `named` files are checked whatever their project says. With `remember`, this counts as a look for `lsp_after_edit`.
    pub fn take(
        call: &Call,
        named: &[PathBuf],
        walked: Vec<PathBuf>,
        mildest: Severity,
        remember: bool,
    ) -> CheckRun {
        let is_named: HashSet<_> = named.iter().collect();
        let files =
            named.iter().cloned().chain(walked.into_iter().filter(|file| !is_named.contains(file))).collect();
        let outcomes = call.job.ask_each(files, Access::Shared, |server, files| {
            let mut unreadable = Vec::new();
            let readable = files.iter().filter(|file| {
                files.len() == 1
                    || Text::read(file).map_err(|cause| unreadable.push(((*file).clone(), cause))).is_ok()
            });
            let (mut files, found): (Vec<_>, Vec<_>) =
                readable.cloned().partition(|file| is_named.contains(file));
            let (inside, outside) =
                if found.is_empty() { Default::default() } else { server.split_by_project(found)? };
            files.extend(inside);
            let is_left_out = |file: &PathBuf| {
                server.split_by_project(vec![file.clone()]).is_ok_and(|(inside, _)| inside.is_empty())
            };
            unreadable.retain(|(file, _)| is_named.contains(file) || !is_left_out(file));
            let diagnostics = server.diagnose(&files, mildest)?;
            if let Some(first) = files.first().filter(|_| remember) {
                lock(&call.job.workspace_of(first).history).record(server.name(), &files, &diagnostics);
            }
            Ok((diagnostics, files.len(), outside.len(), unreadable))
        });
        let mut survey = CheckRun::default();
        let gap = |file: PathBuf, cause: Error| Gap {
            serious: is_named.contains(&file) || is_serious(call, &file, &cause),
            file,
            cause,
        };
        for outcome in outcomes {
            match (outcome.result, outcome.launch) {
                (Ok((diagnostics, files, excluded, unreadable)), launch) => {
                    survey.diagnostics.extend(diagnostics);
                    survey.excluded += excluded;
                    survey.gaps.extend(unreadable.into_iter().map(|(file, cause)| gap(file, cause)));
                    let launch = launch.filter(|_| files > 0);
                    survey.checked.extend(launch.map(|launch| Checked {
                        server: launch.name().to_owned(),
                        root: launch.root.clone(),
                        files,
                    }));
                }
                (Err(cause), _)
                    if matches!(cause.code, Code::NoServer | Code::ServerNotFound | Code::UnreadableFile) =>
                {
                    survey.gaps.extend(outcome.files.into_iter().map(|file| gap(file, cause.clone())));
                }
                (Err(cause), _) if survey.failures.contains(&cause) => {}
                (Err(cause), _) => survey.failures.push(cause),
            }
        }
        Diagnostic::sort(&mut survey.diagnostics);
        survey
    }
}

fn is_serious(call: &Call, file: &Path, cause: &Error) -> bool {
    match cause.code {
        Code::NoServer | Code::FileNotFound => false,
        Code::ServerNotFound => {
            call.job.workspace_of(file).config().is_ok_and(|config| config.expects_server_for(file))
        }
        _ => !CATALOGUE.is_markup(file),
    }
}

/// One of several equal shares of a workspace's files.
#[derive(Clone, Copy)]
pub struct Shard {
    number: u64,
    count: u64,
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Shard> {
        match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Shard { number, count }),
            _ => fail!(BadRequest, "A shard is K/N with K from 1 to N, such as 2/4, not `{text}`"),
        }
    }
}

impl Shard {
    /// By the path within the workspace, so that every machine agrees.
    pub fn holds(self, file: &Path, workspace: &Path) -> bool {
        // The low bits of FNV are poorly mixed.
        let hash = stable_hash(file.strip_prefix(workspace).unwrap_or(file).as_os_str().as_encoded_bytes());
        (hash ^ (hash >> 29)) % self.count == self.number - 1
    }
}

/// The `data` of `lsp_check`.
#[derive(Deserialize, Serialize)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub total: usize,
    /// Added to every reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<Settled>,
    pub checked: Vec<Checked>,
    pub skipped: Vec<String>,
    /// Why the result cannot be relied on at all.
    pub blind: Vec<String>,
    /// Why it is only assumed or partial.
    pub uncertain: Vec<String>,
    /// What may lie hidden behind the errors found.
    pub hidden: Vec<String>,
}

pub fn run(call: &mut Call) -> Result<Reply> {
    call.job.per_answer = true;
    let (mut named, mut walked, mut nested) = (Vec::new(), Vec::new(), Vec::new());
    for given in call.args.need(&PATHS)? {
        match call.path(&given) {
            folder if folder.is_dir() => {
                let pool = call.job.workspace_of(&folder);
                walked.extend(pool.known_files(&folder)?);
                nested.extend(pool.workspace.with_tree(|tree| tree.nested_repositories(&folder)));
            }
            _ => named.push(call.file(&given)?),
        }
    }
    let had_files = named.iter().chain(&walked).any(|file| call.job.workspace_of(file).route(file).is_ok());
    let shard: Option<Shard> = call.args.get(&SHARD).map(|text| text.parse()).transpose()?;
    for files in [&mut named, &mut walked] {
        files.retain(|file| {
            shard.is_none_or(|shard| shard.holds(file, &call.job.session.home.workspace.root))
        });
        files.sort();
        files.dedup();
    }
    let mildest = call
        .args
        .get(&SEVERITY)
        .map_or(Severity::Warning, |name| Severity::named(&name).unwrap_or(Severity::Hint));
    let survey = CheckRun::take(call, &named, walked, mildest, false);

    let mut gaps = BTreeMap::<_, Vec<_>>::new();
    for gap in &survey.gaps {
        let cause = if gap.cause.code == Code::NoServer && !gap.serious {
            "No language server is enabled"
        } else if gap.serious {
            &gap.cause.message
        } else {
            // Without the install hint, which `doctor` gives.
            gap.cause.message.lines().next().unwrap_or_default()
        };
        gaps.entry((gap.serious, cause)).or_default().push(&gap.file);
    }
    let describe = |serious: bool| {
        let chosen = gaps.iter().filter(move |((is_serious, _), _)| *is_serious == serious);
        chosen.map(|((_, cause), files)| {
            format!(
                "{}, such as {}: {cause}",
                counted(files.len(), "file"),
                crate::workspace::paths::relative(files[0], &call.caller.root).display()
            )
        })
    };
    let excluded = (survey.excluded > 0).then(|| {
        format!("{} that the project's own configuration leaves out", counted(survey.excluded, "file"))
    });
    let nested = nested.iter().map(|folder| format!("{}, a repository of its own", call.show_path(folder)));
    let mut blind: Vec<_> = survey.failures.iter().map(Error::to_string).chain(describe(true)).collect();
    if blind.is_empty() && survey.checked.is_empty() && !(shard.is_some() && had_files) {
        blind.push("Nothing was checked: no file here belongs to a project with a language server. See `lspipe doctor`.".to_owned());
    }
    let (hidden, uncertain): (Vec<_>, Vec<_>) =
        call.job.caveats().into_iter().partition(|caveat| caveat.behind_errors);
    let reasons =
        |caveats: Vec<crate::fate::Caveat>| caveats.into_iter().map(|caveat| caveat.reason).collect();
    let (total, skipped) =
        (survey.diagnostics.len(), describe(false).chain(excluded).chain(nested).collect());
    let report = Report {
        diagnostics: survey.diagnostics,
        total,
        settled: None,
        checked: survey.checked,
        skipped,
        blind,
        uncertain: reasons(uncertain),
        hidden: reasons(hidden),
    };
    call.reply(counted(total, "diagnostic"), report)
}
