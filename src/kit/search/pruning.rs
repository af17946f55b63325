//! Which nodes the incumbent makes useless. With a weight, that depends on what the search is to prove.

use crate::options::Ratio;
use crate::store::Cost;

/// The kind of weighted search that a run makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WeightedMode {
    /// Every cheaper path reopens its state, and nodes are expanded singly. A run without a weight has this too.
    Textbook,
    /// Burns, Lemons, Ruml and Zhou's rules for pruning and for not reopening.
    Burns,
    Anytime,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pruning {
    /// From g + w·h ≥ U on. This keeps the bound w even if some states are not reopened.
    ByKey,
    /// From w·(g + h) ≥ U on. This needs the cheapest path to every state that could still matter.
    ByScaledF,
    /// From g + h ≥ U on, which keeps the optimum.
    ByF,
}

impl Pruning {
    /// The key from which every node is useless.
    #[inline(always)]
    pub fn key_bound(self, weight: Ratio, incumbent: Cost) -> Cost {
        incumbent.saturating_mul(if self == Self::ByF { weight.numerator } else { weight.denominator })
    }

    /// The g + h from which a node is useless even below that key, if there is one.
    #[inline(always)]
    pub fn unweighted_bound(self, weight: Ratio, incumbent: Cost) -> Option<Cost> {
        match self {
            Self::ByKey => None,
            _ if incumbent == Cost::MAX => None,
            Self::ByF => Some(incumbent),
            Self::ByScaledF => Some(
                (u128::from(incumbent) * u128::from(weight.denominator)).div_ceil(weight.numerator.into())
                    as Cost,
            ),
        }
    }
}
