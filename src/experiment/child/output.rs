//! What a child prints: its lines to the runner, and a log of everything else.

use std::collections::VecDeque;

// Lines that start otherwise are a plug-in's own.
pub(super) const STARTED: &str = "parsearch-child: started";

pub(super) const SEARCHING: &str = "parsearch-child: searching";

/// A better solution of an anytime search follows.
pub(super) const IMPROVED: &str = "parsearch-child: improved ";

/// Every rank says this if it gets SIGTERM.
pub(super) const TERMINATED: &str = "parsearch-child: terminated";

pub(super) const OUTCOME: &str = "parsearch-child: outcome ";

/// Of a longer output, the start and the end are kept.
const MAX_KEPT: usize = 1 << 16;

#[derive(Default)]
pub(super) struct ChildLog {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl ChildLog {
    pub fn add(&mut self, bytes: &[u8]) {
        let (start, end) = bytes.split_at(bytes.len().min(MAX_KEPT / 2 - self.start.len()));
        self.start.extend(start);
        self.end.extend(end);
        self.left_out += self.end.drain(..self.end.len().saturating_sub(MAX_KEPT / 2)).count();
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.left_out > 0 {
            self.start.extend(format!("\n[{} bytes are left out]\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        self.start
    }
}

/// The first lines of a log that say something, to end a message with.
pub(super) fn gist(log: &[u8]) -> String {
    let text = String::from_utf8_lossy(log);
    let lines = text.lines().filter(|line| line.contains(char::is_alphabetic) && !line.starts_with("note:"));
    let said: String = lines.take(3).flat_map(|line| " ".chars().chain(line.chars())).take(400).collect();
    if said.is_empty() { said } else { format!(":{said}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_log_keeps_its_start_and_its_end() {
        let mut log = ChildLog::default();
        log.add(b"first");
        for _ in 0..1000 {
            log.add(&[b'.'; 1000]);
        }
        log.add(b"last");
        let bytes = log.into_bytes();
        assert!(bytes.starts_with(b"first") && bytes.ends_with(b"last") && bytes.len() < MAX_KEPT + 50);
    }
}
