//! What Linux says of this machine and this process.

use procfs_core::process::{StatM, Status};
use procfs_core::{CpuInfo, FromRead, Meminfo, ProcessCGroups};
use std::path::Path;

pub(crate) fn processor() -> Option<String> {
    name_of(&CpuInfo::from_file("/proc/cpuinfo").ok()?)
}

/// On aarch64 Linux gives no name, only the numbers of the designer and of the design.
fn name_of(info: &CpuInfo) -> Option<String> {
    if let Some(name) = info.model_name(0) {
        return Some(name.to_owned());
    }
    let (designer, design) = (info.get_field(0, "CPU implementer")?, info.get_field(0, "CPU part")?);
    let name = match (designer, design) {
        ("0x41", "0xd03") => "Arm Cortex-A53",
        ("0x41", "0xd08") => "Arm Cortex-A72",
        ("0x41", "0xd0b") => "Arm Cortex-A76",
        ("0x41", "0xd0c") => "Arm Neoverse N1",
        ("0x41", "0xd49") => "Arm Neoverse N2",
        ("0x41", "0xd40") => "Arm Neoverse V1",
        ("0x41", "0xd4f") => "Arm Neoverse V2",
        ("0x46", "0x001") => "Fujitsu A64FX",
        ("0x48", "0xd01") => "HiSilicon Kunpeng 920",
        ("0x61", _) => return Some(format!("Apple part {design}")),
        _ => return Some(format!("aarch64 implementer {designer} part {design}")),
    };
    Some(name.to_owned())
}

pub(crate) fn total_memory() -> Option<u64> {
    Some(Meminfo::from_file("/proc/meminfo").ok()?.mem_total)
}

/// The memory that this process can still get: what is free, within every cgroup above it.
pub(super) fn available_memory() -> Option<u64> {
    let mut limits =
        Vec::from_iter(Meminfo::from_file("/proc/meminfo").ok().and_then(|memory| memory.mem_available));
    for group in ProcessCGroups::from_file("/proc/self/cgroup").into_iter().flatten() {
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
    Some(StatM::from_file("/proc/self/statm").ok()?.resident * rustix::param::page_size() as u64)
}

/// The most memory held since the process began, or since [`reset_peak_memory`].
pub(crate) fn peak_memory() -> Option<u64> {
    Some(Status::from_file("/proc/self/status").ok()?.vmhwm? << 10)
}

/// Lets the next of several runs in one process have a peak of its own. False if it cannot.
pub(crate) fn reset_peak_memory() -> bool {
    // Linux gives this number to that request.
    std::fs::write("/proc/self/clear_refs", "5").is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use procfs_core::FromBufRead;

    #[test]
    fn processors_are_named_on_both_architectures() {
        let name = |fields: &str| {
            name_of(&CpuInfo::from_buf_read(format!("processor\t: 0\n{fields}\n\n").as_bytes()).unwrap())
        };
        assert_eq!(name("model name\t: AMD EPYC").unwrap(), "AMD EPYC");
        assert_eq!(name("CPU implementer\t: 0x41\nCPU part\t: 0xd0c").unwrap(), "Arm Neoverse N1");
        assert_eq!(
            name("CPU implementer\t: 0xc0\nCPU part\t: 0xac3").unwrap(),
            "aarch64 implementer 0xc0 part 0xac3"
        );
    }
}
