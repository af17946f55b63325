//! Comparisons of the eight words of a cache line, all at once. Each gives or takes a bit for each word, the first word's lowest.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

/// Says whether the processor has AVX2. Only [`with_vectors`](super::with_vectors) makes one that says so.
#[derive(Clone, Copy)]
pub(crate) struct Vectors {
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    has_avx2: bool,
}

#[inline(always)]
fn words_where(line: &[u64; 8], test: impl Fn(u64) -> bool) -> u32 {
    let mut bits = 0;
    for (index, &word) in line.iter().enumerate() {
        bits |= u32::from(test(word)) << index;
    }
    bits
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn halves(line: &[u64; 8]) -> [__m256i; 2] {
    bytemuck::cast(*line)
}

/// Turns the answers of two comparisons into bits.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn bits_of(first: __m256i, second: __m256i) -> u32 {
    let in_order = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(first, second));
    _mm256_movemask_ps(_mm256_castsi256_ps(in_order)) as u32
}

impl Vectors {
    /// For code that is not worth compiling twice.
    pub const NONE: Self = Self { has_avx2: false };

    /// # Safety
    /// The processor must have AVX2.
    #[cfg(target_arch = "x86_64")]
    pub(super) const unsafe fn avx2() -> Self {
        Self { has_avx2: true }
    }

    /// The words that equal `wanted` in the bits of `mask`. The other bits of `wanted` must be zero.
    #[inline(always)]
    pub fn equal(self, line: &[u64; 8], mask: u64, wanted: u64) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            let [first, second] = halves(line);
            // SAFETY: the processor has AVX2.
            return unsafe {
                let (mask, wanted) = (_mm256_set1_epi64x(mask as i64), _mm256_set1_epi64x(wanted as i64));
                bits_of(
                    _mm256_cmpeq_epi64(_mm256_and_si256(first, mask), wanted),
                    _mm256_cmpeq_epi64(_mm256_and_si256(second, mask), wanted),
                )
            };
        }
        words_where(line, |word| word & mask == wanted)
    }

    /// The words that are less than `limit`.
    #[inline(always)]
    pub fn below(self, line: &[u64; 8], limit: u64) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            let [first, second] = halves(line);
            // SAFETY: the processor has AVX2.
            return unsafe {
                // The comparison is of signed numbers, so both sides get their sign flipped.
                let (sign, limit) =
                    (_mm256_set1_epi64x(i64::MIN), _mm256_set1_epi64x(limit as i64 ^ i64::MIN));
                bits_of(
                    _mm256_cmpgt_epi64(limit, _mm256_xor_si256(first, sign)),
                    _mm256_cmpgt_epi64(limit, _mm256_xor_si256(second, sign)),
                )
            };
        }
        words_where(line, |word| word < limit)
    }
}

/// For each set of four bits, a word of ones for each bit that is set.
static MASKS: [[u64; 4]; 16] = {
    let mut masks = [[0; 4]; 16];
    let mut index = 0;
    while index < 16 * 4 {
        let (bits, word) = (index / 4, index % 4);
        masks[bits][word] = if bits >> word & 1 == 1 { u64::MAX } else { 0 };
        index += 1;
    }
    masks
};

/// The line with a zero for each word whose bit is not set.
#[inline(always)]
pub(crate) fn keep_words(line: &[u64; 8], bits: u32) -> [u64; 8] {
    // Without the table the compiler makes a masked store of this, which is very slow on AMD's processors.
    let masks = [&MASKS[bits as usize % 16], &MASKS[bits as usize / 16 % 16]];
    std::array::from_fn(|index| line[index] & masks[index / 4][index % 4])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::with_vectors;
    use crate::random::Random;

    #[test]
    fn vectors_agree_with_plain_loops() {
        let mut random = Random::new(0, "lines");
        let mut word = || [0, 1, 0x100, 0x1FF, 1 << 32, 1 << 63, u64::MAX][random.below(7)];
        for bits in 0..2000 {
            let (line, mask, other): ([u64; 8], u64, u64) = (std::array::from_fn(|_| word()), word(), word());
            let answers =
                |vectors: Vectors| (vectors.equal(&line, mask, other & mask), vectors.below(&line, other));
            assert_eq!(with_vectors(answers), answers(Vectors::NONE));
            assert_eq!(
                keep_words(&line, bits),
                std::array::from_fn(|index| line[index] * u64::from(bits >> index & 1))
            );
        }
    }
}
