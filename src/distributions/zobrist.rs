//! The variants of Zobrist hashing. They differ only in which features share a key or have none.

use crate::error::Result;
use crate::kit::distribution::{Context, Distribution, DistributionEntry};
use crate::kit::domain::{Capability, Projection};

pub(crate) fn plain() -> DistributionEntry {
    DistributionEntry::new("zobrist", "a key per feature: even load, most nodes sent", |context| {
        context.zobrist(Some)
    })
    .needs(Capability::Features)
}

pub(crate) fn abstract_features() -> DistributionEntry {
    DistributionEntry::new("abstract-zobrist", "a key per group of features: few nodes sent", |context| {
        projected(context, &context.views.abstract_features, Capability::AbstractFeatures)
    })
    .needs(Capability::AbstractFeatures)
}

pub(crate) fn abstract_state() -> DistributionEntry {
    DistributionEntry::new("abstraction", "an owner per abstract state", |context| {
        projected(context, &context.views.abstract_state, Capability::AbstractState)
    })
    .needs(Capability::AbstractState)
}

fn projected(
    context: &Context<'_>,
    projection: &Option<Projection>,
    need: Capability,
) -> Result<Box<dyn Distribution>> {
    context.zobrist(projection.as_deref().ok_or_else(|| need.missing())?)
}
