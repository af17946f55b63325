//! The variants of Zobrist hashing. They differ only in which features share a key or have none.

use crate::kit::distribution::DistributionEntry;
use crate::kit::domain::Capability;

pub(crate) fn plain() -> DistributionEntry {
    DistributionEntry::new("zobrist", "a key per feature: even load, most nodes sent", |context| {
        context.zobrist(Some)
    })
    .needs(Capability::Features)
}

pub(crate) fn abstract_features() -> DistributionEntry {
    DistributionEntry::new("abstract-zobrist", "a key per group of features: few nodes sent", |context| {
        match &context.views.abstract_features {
            Some(projection) => context.zobrist(&**projection),
            None => super::afg::build_greedy(context),
        }
    })
    .needs(Capability::AbstractFeatures)
}

pub(crate) fn abstract_state() -> DistributionEntry {
    DistributionEntry::new("abstraction", "an owner per abstract state", |context| {
        let projection = context.views.abstract_state.as_deref();
        context.zobrist(projection.ok_or_else(|| Capability::AbstractState.missing())?)
    })
    .needs(Capability::AbstractState)
}
