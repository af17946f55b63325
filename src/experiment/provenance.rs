//! The program and the machine that make rows.

use crate::machine;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub version: String,
    pub commit: String,
    pub executable_hash: Option<String>,
    pub compiler: String,
    pub cpu: Option<String>,
    pub cores: usize,
    pub memory_bytes: Option<u64>,
    /// Of its name, which tells equal machines apart.
    pub host_hash: String,
}

impl Provenance {
    pub fn current() -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: env!("PARSEARCH_COMMIT").to_owned(),
            executable_hash: machine::executable_hash().map(|hash| format!("{hash:032x}")),
            compiler: env!("PARSEARCH_COMPILER").to_owned(),
            cpu: machine::processor(),
            cores: machine::cores(),
            memory_bytes: machine::total_memory(),
            host_hash: format!("{:08x}", machine::host_hash() as u32),
        }
    }

    /// How the executable of `earlier` differs from this one, if it does.
    pub fn other_executable(&self, earlier: &Self) -> Option<String> {
        let name = |own: &Self| {
            let hash: String = own.executable_hash.as_deref().unwrap_or("unknown").chars().take(8).collect();
            format!("{hash} of version {}", own.version)
        };
        (self.executable_hash != earlier.executable_hash)
            .then(|| format!("another executable ({}, and this one is {})", name(earlier), name(self)))
    }

    /// How the hardware of `earlier` differs from this, if it does.
    pub fn other_machine(&self, earlier: &Self) -> Option<String> {
        let gibibytes = |own: &Self| own.memory_bytes.unwrap_or(0) as f64 / f64::from(1 << 30);
        let name = |own: &Self| {
            let cpu = own.cpu.as_deref().unwrap_or("an unknown processor");
            format!("{cpu} with {} cores and {:.0} GiB", own.cores, gibibytes(own))
        };
        // The memory that a system reports moves a little from one boot to the next.
        let same_memory = (gibibytes(self) - gibibytes(earlier)).abs() <= 0.03 * gibibytes(self);
        (self.cpu != earlier.cpu || self.cores != earlier.cores || !same_memory)
            .then(|| format!("another machine ({}, and this one is {})", name(earlier), name(self)))
    }
}
