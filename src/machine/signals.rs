//! Lets a process say something before SIGTERM ends it.

use signal_hook::consts::SIGTERM;
use signal_hook::low_level::{emulate_default_handler, pipe};
use std::io::Read;
use std::os::unix::net::UnixStream;

/// On SIGTERM, calls `last_words` from another thread, and then lets the signal end the process.
pub(crate) fn before_termination(last_words: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let (mut alarm, writer) = UnixStream::pair()?;
    std::thread::Builder::new().spawn(move || {
        if alarm.read_exact(&mut [0]).is_ok() {
            last_words();
            let _ = emulate_default_handler(SIGTERM);
        }
    })?;
    pipe::register(SIGTERM, writer).map(drop)
}
