//! What things cost on the simulator's clock, in nanoseconds.

use crate::random::Random;

#[derive(Clone, Copy, Debug)]
pub(crate) struct CostModel {
    pub expansion: u64,
    /// Paid half by the sender and half by the receiver, as is `node`.
    pub message: u64,
    pub node: u64,
    /// How long a lock is held.
    pub lock: u64,
    pub latency: u64,
    pub remote_latency: u64,
    pub workers_per_machine: usize,
    /// The standard deviation of the logarithm of a random factor on every cost.
    pub jitter: f64,
}

impl CostModel {
    /// Machines hold consecutive workers.
    pub(super) fn latency_between(&self, a: usize, b: usize) -> u64 {
        if a / self.workers_per_machine == b / self.workers_per_machine {
            self.latency
        } else {
            self.remote_latency
        }
    }

    /// Either side's share of a message.
    pub(super) fn handling(&self, nodes: usize) -> u64 {
        self.node.saturating_mul(nodes as u64).saturating_add(self.message) / 2
    }

    /// `cost` times a log-normal factor with mean 1. Its long tail gives the odd stall.
    #[inline]
    pub(super) fn jittered(&self, cost: u64, random: &mut Random) -> u64 {
        if self.jitter == 0.0 {
            return cost;
        }
        // Box and Muller's transform. `libm` gives the same bits on every platform.
        let normal = libm::sqrt(-2.0 * libm::log(1.0 - random.fraction()))
            * libm::cos(std::f64::consts::TAU * random.fraction());
        (cost as f64 * libm::exp(self.jitter * (normal - self.jitter / 2.0))).round() as u64
    }
}
