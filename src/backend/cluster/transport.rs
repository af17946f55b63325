//! How one MPI process reaches the others.

/// One rank's connection to the others. Only `gather` waits for them.
pub(crate) trait Transport {
    /// This rank's number, and how many there are.
    fn place(&self) -> (usize, usize);

    fn send(&mut self, to: usize, bytes: Vec<u8>);

    /// The buffer of a message that has left.
    fn reclaim(&mut self) -> Option<Vec<u8>>;

    /// Replaces `bytes` with a message that has arrived, if any has.
    fn receive(&mut self, bytes: &mut Vec<u8>) -> bool;

    /// Adds to the next sum over all ranks.
    fn join_sum(&mut self, counts: [u64; 2]);

    /// That sum, once every rank has joined it.
    fn sum(&mut self) -> Option<[u64; 2]>;

    /// Each rank's bytes, for every rank or else for the first alone.
    fn gather(&mut self, bytes: &[u8], for_all: bool) -> Vec<Vec<u8>>;

    /// Ends every rank with exit code 1.
    fn abort(&mut self) -> !;
}
