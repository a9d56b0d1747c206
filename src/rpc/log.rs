//! The file given by `--log`.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use crate::error::{Code, Result};
use crate::platform::process::open_private_log;

/// The default writes nothing.
#[derive(Clone, Default)]
pub struct Log {
    file: Option<Arc<(File, Instant)>>,
    /// Whose traffic this copy records.
    program: Arc<str>,
}

impl Log {
    pub fn open(path: &Path) -> Result<Log> {
        let file = open_private_log(path).map_err(|cause| {
            Code::BadRequest.because(format!("Cannot open the log {}: {cause}", path.display()))
        })?;
        Ok(Log { file: Some(Arc::new((file, Instant::now()))), program: Arc::default() })
    }

    pub fn for_program(&self, name: &str) -> Log {
        Log { file: self.file.clone(), program: name.into() }
    }

    pub fn write<T: Display>(&self, mark: &str, text: impl FnOnce() -> T) {
        if let Some((file, opened)) = self.file.as_deref() {
            let line = format!("{:9.3} {} {mark} {}\n", opened.elapsed().as_secs_f64(), self.program, text());
            let _ = (&*file).write_all(line.as_bytes());
        }
    }
}
