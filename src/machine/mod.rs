//! What the operating system says of this machine and this process. Where it says nothing, as
//! outside Linux, the answer is `None`. Also the one hint that is given to the processor.

mod pinning;

pub(crate) use pinning::{Pinned, processors};

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// The cores that this process may use, by its affinity and its cgroup.
pub(crate) fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// The value of a `name: value` line.
fn field(file: &str, name: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim().to_owned())
}

fn kibibytes(file: &str, name: &str) -> Option<u64> {
    Some(field(file, name)?.strip_suffix("kB")?.trim().parse::<u64>().ok()? << 10)
}

pub(crate) fn processor() -> Option<String> {
    field("/proc/cpuinfo", "model name")
}

pub(crate) fn total_memory() -> Option<u64> {
    kibibytes("/proc/meminfo", "MemTotal")
}

/// The memory that this process can still get: what is free, within every cgroup above it.
fn available_memory() -> Option<u64> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group: &Path| {
            std::fs::read_to_string(PathBuf::from(root).join(group).join(file)).ok()?.trim().parse().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit).min()
    });
    limits.chain(kibibytes("/proc/meminfo", "MemAvailable")).min()
}

/// 80% of the memory available.
pub(crate) fn default_memory_limit() -> u64 {
    available_memory().map_or(1 << 60, |bytes| bytes / 5 * 4)
}

pub(crate) fn this_program() -> std::io::Result<PathBuf> {
    // This link still leads to the running program after a build has replaced its file.
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { std::env::current_exe() }
}

pub(crate) fn executable_hash() -> Option<u128> {
    let (mut file, mut hash, mut bytes) =
        (this_program().and_then(std::fs::File::open).ok()?, Xxh3::new(), [0; 1 << 16]);
    while let count @ 1.. = std::io::Read::read(&mut file, &mut bytes).ok()? {
        hash.update(&bytes[..count]);
    }
    Some(hash.digest128())
}

/// Tells hosts apart, and can be published where their names should not be.
pub(crate) fn host_hash() -> u64 {
    xxh3_64(rustix::system::uname().nodename().to_bytes())
}

pub(crate) fn resident_memory() -> Option<u64> {
    kibibytes("/proc/self/status", "VmRSS")
}

/// The most memory held since the process began, or since [`reset_peak_memory`].
pub(crate) fn peak_memory() -> Option<u64> {
    kibibytes("/proc/self/status", "VmHWM")
}

/// Lets the next of several runs in one process have a peak of its own. False if it cannot.
pub(crate) fn reset_peak_memory() -> bool {
    std::fs::write("/proc/self/clear_refs", "5").is_ok()
}

/// The processor time of all threads of this process so far.
pub(crate) fn processor_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Asks the processor to start loading the cache line of `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes no state.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Prefetches every cache line of `value`.
#[inline(always)]
pub(crate) fn prefetch_all<T: ?Sized>(value: &T) {
    (0..size_of_val(value))
        .step_by(64)
        .for_each(|offset| prefetch(std::ptr::from_ref(value).cast::<u8>().wrapping_add(offset)));
}
