//! Writing a plan to disk, wholly or not at all.
//!
//! A journal exists from before the first write until the edit is kept or undone, and its writer holds
//! the workspace's lock all that time. So a journal under a free lock is that of an interrupted edit.
//!
//! In a sandbox with a read-only home, journal and lock are in a spare folder. Anything in that sandbox can
//! write a journal there, so no lspipe outside it plays one back.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::apply::{Direction, Venue, Writer};
use super::failure::{Failure, refusal};
use super::journal::{Journal, Progress};
use super::plan::Plan;
use super::recovery;
use super::switch::Hooks;
use super::undo::{Remains, undo};
use crate::error::{Code, Error, Result, fail};
use crate::printing::tell;
use crate::wait::Deadline;
use crate::workspace::{git, store};

/// The right to write to a workspace, which one thread of one process has at a time.
pub struct Lock {
    held: File,
    /// The lock of those who keep their journal in the other folder, if any ever has.
    held_elsewhere: Option<File>,
    workspace: PathBuf,
    journal_path: PathBuf,
}

/// An edit that is on disk but not final. Unless it is kept, it is undone: here, or by the next process.
pub struct Written<'a> {
    lock: &'a Lock,
    journal: Option<Journal>,
    /// Both ends of each move.
    moved: HashSet<PathBuf>,
}

/// Deals with the edit that a killed process left in this workspace, and says what became of it.
/// If there is none, this costs two looks at the disk.
pub fn recover(workspace: &Path) -> Result<Option<String>> {
    let (usual, spare) = (store::state_folder(workspace), spare_folder(workspace));
    let recovered = recover_in(workspace, &usual)?;
    if recovered.is_some() || !spare.join("journal").exists() {
        return Ok(recovered);
    }
    if spare == usual || store::prepare_spare_base().is_err() {
        return Ok(None);
    }
    if !store::can_write_in(&usual) {
        return recover_in(workspace, &spare);
    }
    if File::open(spare.join("lock")).is_ok_and(|lock| lock.try_lock_shared().is_err()) {
        return Ok(None);
    }
    fail!(
        EditRefused,
        "An edit that was made in a sandbox was interrupted, and may be partly on disk. The next lspipe in \
         that sandbox deals with it, as does one that is run with XDG_STATE_HOME={}.",
        store::spare_base().display()
    )
}

/// The state folder that `spare_base` would give as `XDG_STATE_HOME`.
fn spare_folder(workspace: &Path) -> PathBuf {
    store::spare_base().join("lspipe").join(store::key_of(workspace))
}

/// How long recovery waits for the lock.
/// A child that the killed writer was starting holds it until its `exec`.
const LINGERING: std::time::Duration = std::time::Duration::from_millis(500);

fn recover_in(workspace: &Path, folder: &Path) -> Result<Option<String>> {
    if !folder.join("journal").exists() {
        return Ok(None);
    }
    let _turn = wait_for_other_recovery(folder);
    let Ok(file) = open_lock(&folder.join("lock")) else { return Ok(None) };
    match Deadline::new(LINGERING).lock_file(file, "the edit's lock") {
        Ok(Ok(file)) => Lock::over(file, workspace, folder).recover(),
        // Its writer is still at work.
        _ => Ok(None),
    }
}

/// Never truncates, since a checkout that holds the state folder could have put a symlink here.
fn open_lock(path: &Path) -> std::io::Result<File> {
    File::options().create(true).append(true).open(path).or_else(|cause| File::open(path).or(Err(cause)))
}

fn lock_if_present(folder: &Path, deadline: &Deadline) -> Result<Option<File>> {
    let Ok(file) = File::open(folder.join("lock")) else { return Ok(None) };
    Ok(deadline.lock_file(file, "another lspipe to finish its edit")?.ok())
}

/// Without this, a request could take a recovery under way for a live edit, and read a tree half undone.
fn wait_for_other_recovery(folder: &Path) -> Option<File> {
    let file = open_lock(&folder.join("recovery")).ok()?;
    file.lock().ok()?;
    Some(file)
}

impl Lock {
    /// Fails if it finds an interrupted edit, once that is dealt with: the caller's plan predates this.
    pub fn take(workspace: &Path, deadline: &Deadline) -> Result<Lock> {
        let (usual, spare) = (store::state_folder(workspace), spare_folder(workspace));
        // Each side makes its own lock before it looks for the other's, so at least one sees both.
        // Both take the usual one first.
        if !store::can_write_in(&usual) && store::prepare_spare_base().is_ok() {
            let _ = store::create_private(&spare).and_then(|()| open_lock(&spare.join("lock")));
            let held_elsewhere = lock_if_present(&usual, deadline)?;
            let mut lock = Lock::take_in(workspace, &spare, deadline)?;
            lock.held_elsewhere = held_elsewhere;
            return Ok(lock);
        }
        let mut lock = Lock::take_in(workspace, &usual, deadline)?;
        if spare != usual && spare.exists() && store::prepare_spare_base().is_ok() {
            lock.held_elsewhere = lock_if_present(&spare, deadline)?;
        }
        Ok(lock)
    }

    fn take_in(workspace: &Path, folder: &Path, deadline: &Deadline) -> Result<Lock> {
        let failed = |cause| {
            refusal(
                folder,
                format!(
                    "cannot keep the edit journal here ({cause}); set XDG_STATE_HOME to a writable folder"
                ),
            )
        };
        let file =
            store::create_private(folder).and_then(|()| open_lock(&folder.join("lock"))).map_err(failed)?;
        let file = deadline.lock_file(file, "another lspipe to finish its edit")?.map_err(failed)?;
        let lock = Lock::over(file, workspace, folder);
        if lock.journal_path.exists() {
            let _turn = wait_for_other_recovery(folder);
            if let Some(sentence) = lock.recover()? {
                fail!(EditRefused, "This edit was not made; ask again. {sentence}");
            }
        }
        Ok(lock)
    }

    fn over(held: File, workspace: &Path, folder: &Path) -> Lock {
        Lock {
            held,
            held_elsewhere: None,
            workspace: workspace.to_owned(),
            journal_path: folder.join("journal"),
        }
    }

    fn site<'a>(&'a self, journal: &'a Journal, hooks: Hooks<'a>) -> Venue<'a> {
        Venue { workspace: &self.workspace, journal, hooks }
    }

    fn recover(&self) -> Result<Option<String>> {
        let Ok(written) = self.journal_path.metadata().and_then(|metadata| metadata.modified()) else {
            return Ok(None);
        };
        // Playing it back would write what its author chose, wherever they chose.
        if git::came_with(&self.workspace, &self.journal_path) {
            return Err(refusal(
                &self.journal_path,
                "this journal came with the checkout, so it is not played back; \
                 delete it, or set XDG_STATE_HOME to a folder outside the checkout",
            ));
        }
        let journal = Journal::read(&self.journal_path).map_err(|cause| {
            refusal(&self.journal_path, format!("the journal of an interrupted edit cannot be read: {cause}"))
        })?;
        let before_undoing = || match journal.progress {
            Progress::Whole => self.record(Progress::Switching, Hooks::NONE),
            Progress::Staging | Progress::Switching | Progress::Unknown => Ok(()),
        };
        let sentence = recovery::recover(self.site(&journal, Hooks::NONE), written, before_undoing)
            .map_err(|failure| self.stuck(&failure))?;
        self.forget().map_err(|error| error.after(format_args!("{sentence} ")))?;
        Ok(Some(sentence))
    }

    pub fn write(&self, plan: &Plan) -> Result<Written<'_>> {
        self.write_with(plan, Hooks::NONE)
    }

    fn write_with(&self, plan: &Plan, hooks: Hooks) -> Result<Written<'_>> {
        if self.journal_path.exists() {
            return Err(refusal(&self.journal_path, "an earlier edit is still open; ask again"));
        }
        let journal = Journal::new(plan.differences.clone());
        hooks
            .run(|| journal.write(&self.journal_path))
            .map_err(|cause| refusal(&self.journal_path, cause))?;
        let moved = plan.origins.iter().flat_map(|(to, from)| [to.clone(), from.clone()]).collect();
        let site = self.site(&journal, hooks);
        let mut writer = site.writer(&journal.differences, Direction::Do);
        let Err(failure) = self.switch(&mut writer, hooks) else {
            return Ok(Written { lock: self, journal: Some(journal), moved });
        };
        let remains = roll_back(site, &mut writer, &moved).map_err(|failure| self.stuck(&failure))?;
        self.forget()?;
        if remains.is_empty() {
            return Err(failure.into_refusal());
        }
        fail!(EditRefused, "Edit refused: {failure}.{}", remains.describe(&self.workspace))
    }

    fn switch(&self, writer: &mut Writer, hooks: Hooks) -> Result<(), Failure> {
        writer.check_owners()?;
        writer.stage()?;
        writer.check_unchanged()?;
        self.record(Progress::Switching, hooks)?;
        writer.switch()?;
        self.record(Progress::Whole, hooks)
    }

    fn record(&self, progress: Progress, hooks: Hooks) -> Result<(), Failure> {
        hooks
            .run(|| progress.record(&self.journal_path))
            .map_err(|cause| Failure::at(&self.journal_path, cause))
    }

    fn forget(&self) -> Result<()> {
        fs::remove_file(&self.journal_path).map_err(|cause| {
            Code::EditRefused.because(format!(
                "The edit's journal cannot be removed, so the next lspipe here takes it for interrupted: {}",
                Failure::at(&self.journal_path, cause)
            ))
        })
    }

    fn stuck(&self, failure: &Failure) -> Error {
        Code::EditRefused.because(format!(
            "An edit is only partly on disk and cannot be undone yet: {failure}\n\
             Fix that; the next lspipe here undoes it from {}",
            self.journal_path.display()
        ))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing would not be enough while a child that is being started has a copy of the descriptor.
        for file in [&self.held].into_iter().chain(&self.held_elsewhere) {
            let _ = file.unlock();
        }
    }
}

/// Undoes what `writer` has done so far.
fn roll_back(site: Venue, writer: &mut Writer, moved: &HashSet<PathBuf>) -> Result<Remains, Failure> {
    let mut remains = Remains::default();
    writer.mend(&mut remains.aside)?;
    let touched = writer.switches.iter().filter(|switch| switch.touched);
    let touched: Vec<_> = touched.map(|switch| switch.difference).collect();
    // Staged files go first, since a full disk may need their room.
    writer.unstage()?;
    undo(site, touched, moved, &mut remains)?;
    writer.tidy(&mut remains.aside)?;
    Ok(remains)
}

impl Written<'_> {
    pub fn keep(mut self) -> Result<()> {
        self.journal = None;
        self.lock.forget()
    }

    /// `Ok` means that none of the edit remains. Otherwise the error names what does.
    pub fn undo(mut self) -> Result<()> {
        self.undo_with(Hooks::NONE)
    }

    fn undo_with(&mut self, hooks: Hooks) -> Result<()> {
        let Some(journal) = self.journal.take() else { return Ok(()) };
        let lock = self.lock;
        let mut remains = Remains::default();
        let all = journal.differences.iter().collect();
        lock.record(Progress::Switching, hooks)
            .and_then(|()| undo(lock.site(&journal, hooks), all, &self.moved, &mut remains))
            .map_err(|failure| lock.stuck(&failure))?;
        lock.forget()?;
        if remains.is_empty() {
            return Ok(());
        }
        fail!(EditRefused, "The edit was taken back, but not wholly.{}", remains.describe(&lock.workspace))
    }
}

impl Drop for Written<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.undo_with(Hooks::NONE) {
            tell(format_args!("lspipe: {error}"));
        }
    }
}

#[cfg(test)]
mod tests;
