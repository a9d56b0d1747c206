//! The threads that run requests. Tasks start in the order in which they were given.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Sender, bounded};

use crate::wait::{self, lock};

/// Further tasks wait for a thread.
const MAX_THREADS: usize = 192;

type Task = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct Workers(Arc<Mutex<Crew>>);

#[derive(Default)]
struct Crew {
    threads: usize,
    queue: VecDeque<Task>,
    /// One thread stays for the next task, since starting one takes longer than many a request.
    parked: Option<Sender<Task>>,
    dismissed: bool,
}

impl Workers {
    pub fn run(&self, task: Task) {
        let mut crew = lock(&self.0);
        if let Some(parked) = crew.parked.take() {
            drop(crew);
            return drop(parked.send(task));
        }
        crew.queue.push_back(task);
        if crew.threads < MAX_THREADS {
            crew.threads += 1;
            drop(crew);
            let crew = self.0.clone();
            if wait::spawn("request", move || work(&crew, true)).is_err() {
                work(&self.0, false);
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        let mut crew = lock(&self.0);
        (crew.dismissed, crew.parked) = (true, None);
    }
}

fn work(crew: &Mutex<Crew>, may_park: bool) {
    let next = || {
        let mut crew = lock(crew);
        if crew.queue.is_empty() && may_park && crew.parked.is_none() && !crew.dismissed {
            let (sender, handed) = bounded(1);
            crew.parked = Some(sender);
            drop(crew);
            return handed.recv().ok();
        }
        let task = crew.queue.pop_front();
        crew.threads -= usize::from(task.is_none());
        task
    };
    std::iter::from_fn(next).for_each(|task| task());
}
