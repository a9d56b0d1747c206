//! The threads that run requests. Tasks start in the order in which they were given.

use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, unbounded};

use crate::wait::{self, lock};

/// Further tasks wait for a thread.
const MAX_THREADS: usize = 192;
/// Starting a thread takes longer than many a request. With two, one is free even if the caller's
/// next request overtakes the thread that answered the last.
const SPARE_THREADS: usize = 2;

type Task = Box<dyn FnOnce() + Send>;

/// When this is dropped, its threads finish the tasks that are left, and end.
pub struct Workers {
    tasks: Sender<Task>,
    queue: Receiver<Task>,
    load: Arc<Mutex<Load>>,
}

#[derive(Default)]
struct Load {
    threads: usize,
    unfinished_tasks: usize,
}

impl Workers {
    pub fn new() -> Workers {
        let (tasks, queue) = unbounded();
        Workers { tasks, queue, load: Arc::default() }
    }

    pub fn run(&self, task: Task) {
        let mut load = lock(&self.load);
        if load.threads <= load.unfinished_tasks && load.threads < MAX_THREADS {
            let (queue, shared) = (self.queue.clone(), self.load.clone());
            if wait::spawn("request", move || work(&queue, &shared)).is_ok() {
                load.threads += 1;
            }
        }
        if load.threads == 0 {
            drop(load);
            return task();
        }
        load.unfinished_tasks += 1;
        drop(load);
        // It cannot fail, since we hold a receiver.
        let _ = self.tasks.send(task);
    }
}

fn work(queue: &Receiver<Task>, load: &Mutex<Load>) {
    for task in queue {
        task();
        let mut load = lock(load);
        load.unfinished_tasks -= 1;
        if load.threads > load.unfinished_tasks + SPARE_THREADS {
            load.threads -= 1;
            return;
        }
    }
}
