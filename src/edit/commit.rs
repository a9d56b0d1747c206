//! Writing a plan to disk, wholly or not at all.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::apply::{Checkpoint, Writer};
use super::journal::Journal;
use super::node::Node;
use super::plan::Plan;
use super::refusal;
use crate::error::{Code, Error, Result};
use crate::wait::{self, Deadline};
use crate::workspace::store;

/// The right to write to a workspace, which one process has at a time.
pub struct Lock {
    _held: File,
    journal_path: PathBuf,
}

/// An edit that is on disk but not final. Unless it is kept, it is undone: here, or by the next process.
pub struct Written<'a> {
    lock: &'a Lock,
    journal: Option<Journal>,
}

/// Undoes the edit that a killed process left in this workspace, if there is one.
pub fn recover(workspace: &Path) -> Result<()> {
    let folder = store::state_folder(workspace);
    if !folder.join("journal").exists() {
        return Ok(());
    }
    match File::open(folder.join("lock")).or_else(|_| File::create(folder.join("lock"))) {
        Ok(file) if file.try_lock().is_ok() => Lock::over(file, &folder).map(drop),
        // Its owner is still at work.
        _ => Ok(()),
    }
}

impl Lock {
    pub fn take(workspace: &Path, deadline: &Deadline) -> Result<Lock> {
        Lock::take_in(&store::state_folder(workspace), deadline)
    }

    fn take_in(folder: &Path, deadline: &Deadline) -> Result<Lock> {
        let failed = |cause| {
            refusal(
                folder,
                format!(
                    "cannot keep the edit journal here ({cause}); set XDG_STATE_HOME to a writable folder"
                ),
            )
        };
        let mut file =
            store::create_private(folder).and_then(|()| File::create(folder.join("lock"))).map_err(failed)?;
        if file.try_lock().is_err() {
            let (sender, locked) = crossbeam_channel::unbounded();
            wait::spawn("lock", move || _ = sender.send(file.lock().map(|()| file)))?;
            let outcome = deadline.receive(&locked, "another lspipe to finish its edit")?;
            file = outcome.unwrap_or_else(|| Err(std::io::ErrorKind::Interrupted.into())).map_err(failed)?;
        }
        Lock::over(file, folder)
    }

    fn over(held: File, folder: &Path) -> Result<Lock> {
        let lock = Lock { _held: held, journal_path: folder.join("journal") };
        if lock.journal_path.exists() {
            let unreadable = |cause| {
                refusal(
                    &lock.journal_path,
                    format!("the journal of an interrupted edit cannot be read: {cause}"),
                )
            };
            lock.undo(&Journal::read(&lock.journal_path).map_err(unreadable)?)?;
        }
        Ok(lock)
    }

    pub fn write(&self, plan: &Plan) -> Result<Written<'_>> {
        self.write_with(plan, &|| Ok(()))
    }

    fn write_with(&self, plan: &Plan, checkpoint: Checkpoint) -> Result<Written<'_>> {
        let unchanged = || {
            plan.differences.iter().try_for_each(|each| match Node::read(&each.path)? == each.before {
                true => Ok(()),
                false => Err(refusal(
                    &each.path,
                    "it changed on disk while the edit was being prepared; ask again",
                )),
            })
        };
        let journal = Journal::new(plan.differences.clone());
        let journaled = checkpoint().and_then(|()| journal.write(&self.journal_path));
        journaled.map_err(|cause| refusal(&self.journal_path, cause))?;
        let writer = Writer { id: &journal.id, checkpoint };
        // Checked last, to leave the least time for somebody else's save.
        if let Err(error) = writer.stage(&plan.differences).and_then(|()| unchanged()) {
            writer.unstage(&plan.differences);
            return self.forget().and(Err(error));
        }
        match writer.switch(&plan.differences) {
            Ok(()) => Ok(Written { lock: self, journal: Some(journal) }),
            Err(error) => self.undo(&journal).and(Err(error)),
        }
    }

    fn undo(&self, journal: &Journal) -> Result<()> {
        Writer { id: &journal.id, checkpoint: &|| Ok(()) }
            .undo(&journal.differences)
            .map_err(|cause| self.stuck(&cause))?;
        self.forget()
    }

    fn forget(&self) -> Result<()> {
        fs::remove_file(&self.journal_path).map_err(|cause| self.stuck(&refusal(&self.journal_path, cause)))
    }

    fn stuck(&self, cause: &Error) -> Error {
        let cause = cause.message.split_once(": ").map_or(cause.message.as_str(), |(_, detail)| detail);
        Code::EditRefused.because(format!(
            "An edit is only partly on disk and cannot be undone yet: {cause}\nFix that; the next lspipe here undoes it from {}",
            self.journal_path.display()
        ))
    }
}

impl Written<'_> {
    pub fn keep(mut self) -> Result<()> {
        self.journal = None;
        self.lock.forget()
    }

    pub fn undo(mut self) -> Result<()> {
        self.journal.take().map_or(Ok(()), |journal| self.lock.undo(&journal))
    }
}

impl Drop for Written<'_> {
    fn drop(&mut self) {
        if let Some(journal) = self.journal.take() {
            // On failure the journal stays for the next process.
            let _ = self.lock.undo(&journal);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::BTreeMap;
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::time::Duration;

    use super::*;
    use crate::edit::{Edit, IfExisting, Step, TextEdit};

    fn snapshot(root: &Path) -> BTreeMap<PathBuf, Node> {
        let walk = ignore::WalkBuilder::new(root).standard_filters(false).build();
        walk.map(|entry| entry.unwrap().into_path())
            .map(|path| (path.clone(), Node::read(&path).unwrap()))
            .collect()
    }

    /// A plan with every kind of step, in a new workspace.
    fn busy_plan(root: &Path) -> Plan {
        fs::create_dir_all(root.join("old/deep")).unwrap();
        for name in ["edited", "deleted", "becomes-folder", "old/a", "old/deep/b"] {
            fs::write(root.join(name), name).unwrap();
        }
        std::os::unix::fs::symlink("a", root.join("old/link")).unwrap();
        let insert = |name: &str| Step::Text {
            path: root.join(name),
            version: None,
            edits: vec![TextEdit { span: Default::default(), text: "new ".into() }],
        };
        let delete =
            |name: &str| Step::Delete { path: root.join(name), recursive: false, may_be_missing: false };
        let steps = vec![
            insert("edited"),
            delete("deleted"),
            delete("becomes-folder"),
            Step::Create { path: root.join("becomes-folder/inner"), existing: IfExisting::Refuse },
            Step::Rename { from: root.join("old"), to: root.join("new/place"), existing: IfExisting::Refuse },
            insert("new/place/deep/b"),
        ];
        Plan::new(&Edit { steps, ..Edit::default() }, root, &|_| None).unwrap()
    }

    #[test]
    fn a_failure_or_death_at_any_operation_leaves_the_old_tree() {
        for dies in [false, true] {
            let (work, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            let root = work.path().canonicalize().unwrap();
            let plan = busy_plan(&root);
            let old = snapshot(&root);
            let take_lock = || Lock::take_in(state.path(), &Deadline::new(Duration::from_secs(60))).unwrap();
            let operations = (0..).find(|doomed| {
                let count = Cell::new(0);
                let checkpoint = || match count.replace(count.get() + 1) == *doomed {
                    true if dies => resume_unwind(Box::new(())),
                    true => Err(std::io::ErrorKind::StorageFull.into()),
                    false => Ok(()),
                };
                let outcome = catch_unwind(AssertUnwindSafe(|| {
                    take_lock().write_with(&plan, &checkpoint).and_then(Written::keep)
                }));
                match outcome {
                    Ok(Ok(())) => return true,
                    Ok(Err(error)) => assert_eq!(error.code, Code::EditRefused),
                    Err(_) => drop(take_lock()),
                }
                assert_eq!(snapshot(&root), old, "after operation {doomed}");
                false
            });
            assert!(operations > Some(15));
            assert_eq!(fs::read(root.join("new/place/deep/b")).unwrap(), b"new old/deep/b");
            let names: Vec<_> = snapshot(&root)
                .into_keys()
                .skip(1)
                .map(|path| path.strip_prefix(&root).unwrap().display().to_string())
                .collect();
            assert_eq!(
                names.join(" "),
                "becomes-folder becomes-folder/inner edited new new/place new/place/a new/place/deep new/place/deep/b new/place/link"
            );
        }
    }

    #[test]
    fn undoing_spares_what_was_saved_since() {
        let (work, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let root = work.path().canonicalize().unwrap();
        let lock = Lock::take_in(state.path(), &Deadline::new(Duration::from_secs(60))).unwrap();
        let written = lock.write(&busy_plan(&root)).unwrap();
        fs::write(root.join("edited"), "mine").unwrap();
        fs::write(root.join("new/place/added"), "mine").unwrap();
        written.undo().unwrap();
        let read = |name: &str| fs::read_to_string(root.join(name)).ok();
        let found = ["edited", "new/place/added", "old/deep/b", "new/place/a"].map(read);
        assert_eq!(found, [Some("mine".into()), Some("mine".into()), Some("old/deep/b".into()), None]);
    }
}
