//! The transport over MPI. All sends are non-blocking, because blocking sends could deadlock when every
//! process sends to every other.

use super::transport::Transport;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::{Threading, Universe};
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};
use std::collections::VecDeque;

/// A non-blocking MPI operation in progress, and the buffer that it borrows.
///
/// The buffer is on the heap, and is neither touched nor freed until the operation has completed. If the
/// `Pending` is dropped before that, the buffer leaks.
struct Pending<T: 'static> {
    request: Request<'static, [T]>,
    buffer: std::mem::ManuallyDrop<Vec<T>>,
}

impl<T> Pending<T> {
    /// # Safety
    /// `begin` may use the slice for its request alone.
    unsafe fn new(buffer: Vec<T>, begin: impl FnOnce(&'static mut [T]) -> Request<'static, [T]>) -> Self {
        let mut buffer = std::mem::ManuallyDrop::new(buffer);
        // SAFETY: the items stay in place and unused until `finish` has consumed the request, which by the
        // caller's promise holds the only reference to them.
        let items = unsafe { std::slice::from_raw_parts_mut(buffer.as_mut_ptr(), buffer.len()) };
        Self { request: begin(items), buffer }
    }

    fn finish(self) -> Result<Vec<T>, Self> {
        match self.request.test() {
            Ok(_) => Ok(std::mem::ManuallyDrop::into_inner(self.buffer)),
            Err(request) => Err(Self { request, ..self }),
        }
    }
}

pub(super) struct Mpi {
    world: SimpleCommunicator,
    /// The sends whose buffers have not been reclaimed yet, oldest first.
    sends: VecDeque<Pending<u8>>,
    /// The all-reduce in progress. Its buffer holds this process's two counts, followed by the two sums.
    sum: Option<Pending<u64>>,
    /// Dropping this field finalizes MPI, so it must be the last field.
    _universe: Universe,
}

impl Mpi {
    pub fn start() -> Option<Self> {
        // The process has other threads, but only this one calls MPI.
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)?;
        Some(Self { world: universe.world(), sends: VecDeque::new(), sum: None, _universe: universe })
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        // Finalizing MPI would deadlock: it waits for the other processes, which are waiting for this one.
        if std::thread::panicking() {
            self.abort();
        }
    }
}

impl Transport for Mpi {
    fn place(&self) -> (usize, usize) {
        (self.world.rank() as usize, self.world.size() as usize)
    }

    fn send(&mut self, to: usize, bytes: Vec<u8>) {
        let receiver = self.world.process_at_rank(to as i32);
        // SAFETY: only the request receives the slice.
        self.sends
            .push_back(unsafe { Pending::new(bytes, |bytes| receiver.immediate_send(StaticScope, &*bytes)) });
    }

    fn reclaim(&mut self) -> Option<Vec<u8>> {
        self.sends.pop_front()?.finish().map_err(|pending| self.sends.push_front(pending)).ok()
    }

    fn receive(&mut self, bytes: &mut Vec<u8>) -> bool {
        let Some((message, status)) = self.world.any_process().immediate_matched_probe() else {
            return false;
        };
        bytes.resize(status.count(<u8 as mpi::traits::Equivalence>::equivalent_datatype()) as usize, 0);
        message.matched_receive_into(&mut bytes[..]);
        true
    }

    fn start_all_reduce(&mut self, counts: [u64; 2]) {
        let begin = |words: &'static mut [u64]| {
            let (own, sums) = words.split_at_mut(2);
            self.world.immediate_all_reduce_into(StaticScope, &*own, sums, SystemOperation::sum())
        };
        // SAFETY: only the request receives the two halves of the slice.
        self.sum = Some(unsafe { Pending::new([counts, [0; 2]].concat(), begin) });
    }

    fn sum(&mut self) -> Option<[u64; 2]> {
        let words = self.sum.take()?.finish().map_err(|pending| self.sum = Some(pending)).ok()?;
        Some([words[2], words[3]])
    }

    fn gather(&mut self, bytes: &[u8], for_all: bool) -> Vec<Vec<u8>> {
        // An empty slice may have the address 1, which Open MPI mistakes for MPI_IN_PLACE.
        let bytes = if bytes.is_empty() { &b"-"[..0] } else { bytes };
        let mut lengths = vec![0i32; self.world.size() as usize];
        self.world.all_gather_into(&(bytes.len() as i32), &mut lengths[..]);
        if !for_all && self.world.rank() != 0 {
            self.world.process_at_rank(0).gather_varcount_into(bytes);
            return Vec::new();
        }
        let starts: Vec<i32> =
            lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect();
        let mut all = vec![0; lengths.iter().sum::<i32>() as usize + 1];
        let mut parts = PartitionMut::new(&mut all[..], &lengths[..], &starts[..]);
        if for_all {
            self.world.all_gather_varcount_into(bytes, &mut parts);
        } else {
            self.world.process_at_rank(0).gather_varcount_into_root(bytes, &mut parts);
        }
        starts
            .iter()
            .zip(&lengths)
            .map(|(&start, &length)| all[start as usize..][..length as usize].to_vec())
            .collect()
    }

    fn abort(&mut self) -> ! {
        self.world.abort(1)
    }
}
