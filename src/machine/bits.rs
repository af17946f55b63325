//! Instructions on bits and bytes that plain Rust does not reach.

use super::lines::Vectors;

/// Runs `work` compiled for AVX2, hardware popcount and the other bit instructions, if the processor has them. They are not
/// part of the x86-64 baseline that we build for. Only what is inlined into `work` gains.
#[inline(always)]
pub(crate) fn with_bit_instructions<T>(work: impl FnOnce() -> T) -> T {
    with_vectors(
        #[inline(always)]
        |_| work(),
    )
}

/// As [`with_bit_instructions`], and tells `work` whether it may use AVX2.
#[inline(always)]
pub(crate) fn with_vectors<T>(work: impl FnOnce(Vectors) -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "popcnt,lzcnt,bmi1,bmi2,avx2")]
        fn with_them<T>(work: impl FnOnce(Vectors) -> T) -> T {
            // SAFETY: this function runs only where there is AVX2.
            work(unsafe { Vectors::avx2() })
        }
        static ARE_THERE: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            is_x86_feature_detected!("popcnt")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("avx2")
        });
        if *ARE_THERE {
            // SAFETY: the processor has been asked for each of them.
            return unsafe { with_them(work) };
        }
    }
    work(Vectors::NONE)
}

/// A bit for each of `bytes` that equals `wanted`, the first byte's lowest.
#[inline(always)]
pub(crate) fn equal_bytes(bytes: &[u8; 16], wanted: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the load is of the sixteen borrowed bytes.
    unsafe {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8};
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(wanted as i8)))
            as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    equal_bytes_by_words(*bytes, wanted)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn equal_bytes_by_words(bytes: [u8; 16], wanted: u8) -> u32 {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let in_word = |word: u64| {
        let (differences, low_bits) = (word ^ (u64::from(wanted) * EACH_BYTE), 0x7F * EACH_BYTE);
        let top_bits = !(((differences & low_bits) + low_bits) | differences | low_bits);
        // The product gathers the eight bits in its highest byte.
        ((top_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32
    };
    let both = u128::from_le_bytes(bytes);
    in_word(both as u64) | in_word((both >> 64) as u64) << 8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn both_forms_agree_with_a_loop() {
        let mut random = Random::new(0, "bytes");
        let mut byte = || [0, 1, 0x7F, 0x80, 0xFF][random.below(5)];
        for _ in 0..2000 {
            let (bytes, wanted): ([u8; 16], u8) = (std::array::from_fn(|_| byte()), byte());
            let expected: u32 = (0..16).filter(|&index| bytes[index] == wanted).map(|index| 1 << index).sum();
            assert_eq!([equal_bytes(&bytes, wanted), equal_bytes_by_words(bytes, wanted)], [expected; 2]);
        }
    }
}
