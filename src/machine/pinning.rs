//! Keeps a thread on one processor. Outside Linux it does nothing.

/// The processors that this thread may use, in the order in which workers should take them.
#[cfg(target_os = "linux")]
pub(crate) fn processors() -> Vec<usize> {
    let Ok(allowed) = rustix::thread::sched_getaffinity(None) else { return Vec::new() };

    let all = (0..rustix::thread::CpuSet::MAX_CPU).filter(|&number| allowed.is_set(number));
    let all = all.map(|number| Processor {
        package: topology(number, "physical_package_id").unwrap_or(0),
        core: physical_core(number),
        number,
    });
    in_order(all.collect(), rustix::thread::sched_getcpu())
}

/// The first number of one of Linux's facts about a processor.
fn topology(processor: usize, name: &str) -> Option<usize> {
    let text =
        std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu{processor}/topology/{name}")).ok()?;
    text.split([',', '-']).next()?.trim().parse().ok()
}

/// The lowest-numbered processor on the same physical core.
pub(crate) fn physical_core(processor: usize) -> usize {
    topology(processor, "thread_siblings_list").unwrap_or(processor)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn processors() -> Vec<usize> {
    in_order(Vec::new(), 0)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Processor {
    package: usize,
    core: usize,
    number: usize,
}

/// One processor of each physical core before any second one. The order begins where the scheduler
/// has put this thread, which is likely to be free, and fills that package first.
fn in_order(mut all: Vec<Processor>, current: usize) -> Vec<usize> {
    all.sort_unstable();
    let Some(&home) = all.iter().find(|processor| processor.number == current).or(all.first()) else {
        return Vec::new();
    };
    let cores = all.chunk_by(|a, b| (a.package, a.core) == (b.package, b.core));
    let mut ranked: Vec<(usize, &Processor)> =
        cores.flat_map(|siblings| siblings.iter().enumerate()).collect();
    ranked.sort_by_key(|&(sibling, own)| {
        (sibling, own.package != home.package, own.package, own.core < home.core)
    });
    ranked.into_iter().map(|(_, processor)| processor.number).collect()
}

/// While this lives, the thread that made it stays on one processor.
pub(crate) struct Pinned {
    #[cfg(target_os = "linux")]
    before: rustix::thread::CpuSet,
}

impl Pinned {
    #[cfg(target_os = "linux")]
    pub fn to(processor: usize) -> Option<Self> {
        let (before, mut only) =
            (rustix::thread::sched_getaffinity(None).ok()?, rustix::thread::CpuSet::new());
        only.set(processor);
        rustix::thread::sched_setaffinity(None, &only).ok().map(|()| Self { before })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn to(_: usize) -> Option<Self> {
        None
    }
}

#[cfg(target_os = "linux")]
impl Drop for Pinned {
    fn drop(&mut self) {
        let _ = rustix::thread::sched_setaffinity(None, &self.before);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn physical_cores_come_first_from_the_current_one_on() {
        // Two packages of three cores, whose second threads are numbered from 6. Number 1 is not allowed.
        let processor = |number| Processor { package: number % 6 / 3, core: number % 6, number };
        let allowed = (0..12).filter(|&number| number != 1).map(processor).collect();
        assert_eq!(in_order(allowed, 10), [4, 5, 3, 0, 7, 2, 10, 11, 9, 6, 8]);
    }
}
