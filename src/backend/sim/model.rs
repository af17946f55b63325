//! The simulator's cost model. All times are nanoseconds of simulated time.

use crate::random::Random;

#[derive(Clone, Copy, Debug)]
pub(crate) struct CostModel {
    pub expansion: u64,
    /// The fixed cost of a message. The sender and the receiver each pay half.
    pub message: u64,
    /// The cost of each node in a message. The sender and the receiver each pay half.
    pub node: u64,
    /// How long a lock is held.
    pub lock: u64,
    /// The latency between two workers on the same machine.
    pub latency: u64,
    /// The latency between workers on different machines.
    pub remote_latency: u64,
    pub workers_per_machine: usize,
    /// Every cost is multiplied by a random factor. This is the standard deviation of that factor's
    /// logarithm.
    pub jitter: f64,
}

impl CostModel {
    /// The latency between workers `a` and `b`. The workers of one machine have consecutive numbers.
    pub(super) fn latency_between(&self, a: usize, b: usize) -> u64 {
        if a / self.workers_per_machine == b / self.workers_per_machine {
            self.latency
        } else {
            self.remote_latency
        }
    }

    /// The time that the sender and the receiver each spend on a message of `nodes` nodes.
    pub(super) fn handling(&self, nodes: usize) -> u64 {
        self.node.saturating_mul(nodes as u64).saturating_add(self.message) / 2
    }

    /// Returns `cost` times a log-normal factor with mean 1. The distribution's long tail models occasional
    /// stalls.
    #[inline]
    pub(super) fn jittered(&self, cost: u64, random: &mut Random) -> u64 {
        if self.jitter == 0.0 {
            return cost;
        }
        // This is the Box-Muller transform. `libm` returns the same bits on every platform.
        let normal = libm::sqrt(-2.0 * libm::log(1.0 - random.fraction()))
            * libm::cos(std::f64::consts::TAU * random.fraction());
        (cost as f64 * libm::exp(self.jitter * (normal - self.jitter / 2.0))).round() as u64
    }
}
