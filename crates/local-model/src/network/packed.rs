//! Two bfloat16 numbers in a `u32`. A bfloat16 is the upper half of an `f32`, so one shift or mask
//! widens a whole vector of them, and memory carries half the bytes.

use half::bf16;
use pulp::Simd;

pub(super) fn pack(low: bf16, high: bf16) -> u32 {
    u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16
}

/// The low numbers and the high numbers of `pairs`.
#[inline(always)]
pub(super) fn unpack<S: Simd>(simd: S, pairs: S::u32s) -> [S::f32s; 2] {
    let low = simd.wrapping_dyn_shl_u32s(pairs, simd.splat_u32s(16));
    let high = simd.and_u32s(pairs, simd.splat_u32s(0xffff_0000));
    [simd.transmute_f32s_u32s(low), simd.transmute_f32s_u32s(high)]
}
