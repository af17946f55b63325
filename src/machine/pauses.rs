//! Notices when this process has been stopped and continued, or the machine has slept. A time that spans
//! such a pause measures nothing.

use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// Two clocks that are read one after the other differ by less than this.
const SHORTEST_SLEEP: Duration = Duration::from_millis(100);

/// Remembers a moment, to ask later whether there has been a pause since.
#[derive(Clone, Copy)]
pub(crate) struct PauseDetector {
    continuations: u64,
    slept: Duration,
}

impl PauseDetector {
    pub fn start() -> Self {
        Self { continuations: continuations(), slept: time_slept() }
    }

    pub fn has_paused(self) -> bool {
        Self::start().follows_a_pause(self)
    }

    fn follows_a_pause(self, earlier: Self) -> bool {
        self.continuations != earlier.continuations || self.slept > earlier.slept + SHORTEST_SLEEP
    }
}

/// A number that grows with each SIGCONT since the first call. SIGSTOP itself cannot be caught.
fn continuations() -> u64 {
    static COUNT: Mutex<u64> = Mutex::new(0);
    static HAS_CONTINUED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::<AtomicBool>::default();
        let _ = signal_hook::flag::register(signal_hook::consts::SIGCONT, flag.clone());
        flag
    });
    let mut count = COUNT.lock();
    *count += u64::from(HAS_CONTINUED.swap(false, SeqCst));
    *count
}

/// The boot clock goes on while the machine sleeps, and the monotonic one does not.
#[cfg(target_os = "linux")]
fn time_slept() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    // A delay between the two readings can only make the result smaller, so the largest of a few is taken.
    let reading = |_| {
        let [boot, awake] = [ClockId::Boottime, ClockId::Monotonic]
            .map(|clock| Duration::try_from(clock_gettime(clock)).unwrap_or_default());
        boot.saturating_sub(awake)
    };
    (0..3).map(reading).max().unwrap_or_default()
}

#[cfg(not(target_os = "linux"))]
fn time_slept() -> Duration {
    Duration::ZERO
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sleep_of_the_machine_is_a_pause_and_the_noise_of_two_clocks_is_not() {
        let earlier = PauseDetector::start();
        let later = |slept| PauseDetector { slept: earlier.slept + slept, ..earlier };
        assert!(later(Duration::from_secs(1)).follows_a_pause(earlier));
        assert!(!later(Duration::from_millis(1)).follows_a_pause(earlier) && !earlier.has_paused());
    }
}
