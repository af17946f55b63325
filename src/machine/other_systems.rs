//! Outside Linux, nothing is known of the hardware or of this process's memory.

pub(crate) fn processor() -> Option<String> {
    None
}

pub(crate) fn total_memory() -> Option<u64> {
    None
}

pub(crate) use total_memory as available_memory;
pub(crate) use total_memory as peak_memory;
pub(crate) use total_memory as resident_memory;

pub(crate) fn reset_peak_memory() -> bool {
    false
}
