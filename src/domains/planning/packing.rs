//! Assigns each variable a bit field in the words of a packed state.

use super::task::{Fact, Variable};

#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub word: usize,
    pub shift: u32,
    /// The mask of the unshifted value.
    pub mask: u64,
}

impl Field {
    #[inline(always)]
    pub fn get(&self, state: &[u64]) -> usize {
        (state[self.word] >> self.shift & self.mask) as usize
    }
}

/// An assignment of values to some of the variables that are stored in one word.
#[derive(Clone, Copy, Default)]
pub(super) struct Bits {
    word: usize,
    mask: u64,
    values: u64,
}

impl Bits {
    #[inline(always)]
    pub fn hold(&self, state: &[u64]) -> bool {
        state[self.word] & self.mask == self.values
    }

    #[inline(always)]
    pub fn set(&self, state: &mut [u64]) {
        state[self.word] = state[self.word] & !self.mask | self.values;
    }
}

/// A set of facts in packed form. Most sets touch only one word, so `first` is stored apart and needs no
/// loop.
#[derive(Clone, Default)]
pub(super) struct Facts {
    first: Bits,
    rest: Box<[Bits]>,
}

impl Facts {
    #[inline(always)]
    pub fn hold(&self, state: &[u64]) -> bool {
        self.first.hold(state) & self.rest.iter().all(|bits| bits.hold(state))
    }

    #[inline(always)]
    pub fn set(&self, state: &mut [u64]) {
        self.first.set(state);
        for bits in &self.rest {
            bits.set(state);
        }
    }
}

#[derive(Clone)]
pub(crate) struct Packing {
    pub(super) fields: Vec<Field>,
    /// The variable that each bit of a state belongs to.
    owners: Vec<usize>,
    pub words: usize,
}

impl Packing {
    /// Packs the variables by first-fit decreasing: widest first, each into the first word with room. No
    /// variable straddles two words.
    pub fn new(variables: &[Variable]) -> Self {
        let bits =
            |variable: usize| (usize::BITS - (variables[variable].values.len() - 1).leading_zeros()).max(1);
        let mut order: Vec<usize> = (0..variables.len()).collect();
        order.sort_by_key(|&variable| std::cmp::Reverse(bits(variable)));
        let (mut fields, mut used) = (vec![Field::default(); variables.len()], vec![0]);
        for variable in order {
            let word = used.iter().position(|used| used + bits(variable) <= u64::BITS).unwrap_or(used.len());
            used.resize(used.len().max(word + 1), 0);
            fields[variable] = Field { word, shift: used[word], mask: (1 << bits(variable)) - 1 };
            used[word] += bits(variable);
        }
        let mut owners = vec![0; 64 * used.len()];
        for (variable, field) in fields.iter().enumerate() {
            owners[64 * field.word + field.shift as usize..][..bits(variable) as usize].fill(variable);
        }
        Self { fields, owners, words: used.len() }
    }

    /// Calls `emit` with each variable in which two states differ.
    #[inline(always)]
    pub(super) fn changed_variables(&self, first: &[u64], second: &[u64], mut emit: impl FnMut(usize)) {
        for (word, (before, after)) in first.iter().zip(second).enumerate() {
            let mut difference = before ^ after;
            while difference != 0 {
                let variable = self.owners[64 * word + difference.trailing_zeros() as usize];
                let field = self.fields[variable];
                difference &= !(field.mask << field.shift);
                emit(variable);
            }
        }
    }

    /// Packs `facts`. If a variable occurs twice, its later value is used.
    pub(super) fn facts(&self, facts: impl IntoIterator<Item = Fact>) -> Facts {
        let mut all: Vec<Bits> = Vec::new();
        for Fact { variable, value } in facts {
            let Field { word, shift, mask } = self.fields[variable];
            let place = all.iter().position(|bits| bits.word == word).unwrap_or(all.len());
            all.resize(all.len().max(place + 1), Bits { word, mask: 0, values: 0 });
            all[place].mask |= mask << shift;
            all[place].values = all[place].values & !(mask << shift) | (value as u64) << shift;
        }
        Facts { first: all.pop().unwrap_or_default(), rest: all.into() }
    }
}
