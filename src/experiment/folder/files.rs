//! The files of a result folder beside its tables: its lock, and what single runs leave.

use crate::error::{Error, Result};
use crate::machine::{remove_unfinished_files, replace_file};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The files that a run may have for itself, each as its folder and what follows the run's id.
pub(super) const RUN_FILES: [(&str, &str); 3] =
    [("stderr", "txt"), ("traces", "timeline.csv"), ("traces", "flows.csv")];

pub(super) fn run_file(folder: &Path, (inner, ending): (&str, &str), run_id: &str) -> PathBuf {
    folder.join(inner).join(format!("{run_id}.{ending}"))
}

/// Copies the files of a run, which may have another id in the folder `to`.
pub(super) fn copy_run_files(from: &Path, old_id: &str, to: &Path, new_id: &str) -> Result<()> {
    copy_files(&RUN_FILES, from, old_id, to, new_id)
}

pub(crate) fn copy_traces(from: &Path, to: &Path, run_id: &str) -> Result<()> {
    copy_files(&RUN_FILES[1..], from, run_id, to, run_id)
}

fn copy_files(files: &[(&str, &str)], from: &Path, old_id: &str, to: &Path, new_id: &str) -> Result<()> {
    // An id from an edited table could name any path.
    for &file in files.iter().filter(|_| !old_id.contains('/') && !new_id.contains('/')) {
        if let Ok(bytes) = std::fs::read(run_file(from, file, old_id)) {
            replace_file(&run_file(to, file, new_id), &bytes)?;
        }
    }
    Ok(())
}

/// Makes the folder if need be, and keeps every other writer out of it. The system releases the lock however
/// this process ends.
pub(super) fn lock(path: &Path) -> Result<File> {
    let unwritable = |error| Error::io(path, "write the result folder", error).into_input();
    std::fs::create_dir_all(path).map_err(unwritable)?;
    let file = File::create(path.join(".lock")).map_err(unwritable)?;
    // A runner that was killed while it started a child leaves the lock with that child for a moment.
    let asked = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && asked.elapsed() < Duration::from_secs(1)
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            let cause = "another parsearch is writing this folder; wait for it, or choose another with --out";
            return Err(Error::input(cause).at(path.display()));
        }
        // Some network file systems have no locks, and are no less usable for one runner.
        Err(TryLockError::Error(_)) => {}
        Ok(()) => remove_unfinished_files(path, Duration::ZERO),
    }
    Ok(file)
}
