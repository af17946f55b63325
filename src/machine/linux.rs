//! What Linux says of this machine and this process.

use procfs::process::{ClearRefs, Process};
use procfs::{CpuInfo, Current, Meminfo};
use std::path::Path;

pub(crate) fn processor() -> Option<String> {
    CpuInfo::current().ok()?.model_name(0).map(str::to_owned)
}

pub(crate) fn total_memory() -> Option<u64> {
    Some(Meminfo::current().ok()?.mem_total)
}

/// The memory that this process can still get: what is free, within every cgroup above it.
pub(super) fn available_memory() -> Option<u64> {
    let mut limits = Vec::from_iter(Meminfo::current().ok().and_then(|memory| memory.mem_available));
    for group in Process::myself().and_then(|process| process.cgroups()).into_iter().flatten() {
        let (root, file) = match &group.controllers[..] {
            [] => ("/sys/fs/cgroup", "memory.max"),
            names if names.iter().any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")
            }
            _ => continue,
        };
        for folder in Path::new(group.pathname.trim_start_matches('/')).ancestors() {
            let text = std::fs::read_to_string(Path::new(root).join(folder).join(file)).unwrap_or_default();
            limits.extend(text.trim().parse::<u64>());
        }
    }
    limits.into_iter().min()
}

pub(crate) fn resident_memory() -> Option<u64> {
    Some(Process::myself().ok()?.status().ok()?.vmrss? << 10)
}

/// The most memory held since the process began, or since [`reset_peak_memory`].
pub(crate) fn peak_memory() -> Option<u64> {
    Some(Process::myself().ok()?.status().ok()?.vmhwm? << 10)
}

/// Lets the next of several runs in one process have a peak of its own. False if it cannot.
pub(crate) fn reset_peak_memory() -> bool {
    Process::myself().and_then(|process| process.clear_refs(ClearRefs::PeakRSS)).is_ok()
}
