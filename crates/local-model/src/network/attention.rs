//! Attention over keys and values that lie token by token, so that branches can share them.

use half::bf16;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::Architecture;
use super::packed::{pack, unpack};

/// Appends one token's keys and values for one layer: for each head, its key and then its value,
/// with the first half of each packed beside its second half. That takes `key_size` words.
pub(super) fn remember(memory: &mut Vec<u32>, keys: &[f32], values: &[f32], head_size: usize) {
    for (key, value) in keys.chunks(head_size).zip(values.chunks(head_size)) {
        for (low, high) in [key, value].map(|vector| vector.split_at(head_size / 2)) {
            let pairs = low.iter().zip(high);
            memory
                .extend(pairs.map(|(&low, &high)| pack(bf16::from_f32(low), bf16::from_f32(high))));
        }
    }
}

/// Attends from each row of `queries` to its context: what [`remember`] wrote for each token up
/// to the row's own.
pub(super) fn attend(shape: &Architecture, queries: &[f32], contexts: &[&[&[u32]]]) -> Vec<f32> {
    let (heads, size) = (shape.num_attention_heads, shape.head_size());
    let heads_per_key = heads / shape.key_value_heads();
    let mut output = vec![0.0; queries.len()];
    let tasks = queries.par_chunks(size).zip(output.par_chunks_mut(size)).enumerate();
    tasks.for_each(|(index, (query, output))| {
        let offset = index % heads / heads_per_key * size;
        Arch::new().dispatch(Head { query, context: contexts[index / heads], offset, output });
    });
    output
}

/// One head of one row.
struct Head<'a> {
    query: &'a [f32],
    context: &'a [&'a [u32]],
    /// Where this head's key starts in each entry of `context`.
    offset: usize,
    output: &'a mut [f32],
}

impl WithSimd for Head<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.query.len() {
            // With the usual size as a constant, the inner loops are unrolled.
            64 => self.attend(simd, 64),
            size => self.attend(simd, size),
        }
    }
}

impl Head<'_> {
    #[inline(always)]
    fn attend<S: Simd>(self, simd: S, size: usize) {
        let (half, scale) = (size / 2, (size as f32).sqrt().recip());

        let (query, _) = S::as_simd_f32s(&self.query[..size]);
        let (query_low, query_high) = query.split_at(query.len() / 2);
        let mut weights = vec![0.0; self.context.len()];
        for (token, weight) in self.context.iter().zip(&mut weights) {
            let (key, _) = S::as_simd_u32s(&token[self.offset..][..half]);
            let mut sum = simd.splat_f32s(0.0);
            for ((&pairs, &query_low), &query_high) in key.iter().zip(query_low).zip(query_high) {
                let [low, high] = unpack(simd, pairs);
                sum = simd.mul_add_e_f32s(low, query_low, sum);
                sum = simd.mul_add_e_f32s(high, query_high, sum);
            }
            *weight = simd.reduce_sum_f32s(sum) * scale;
        }
        softmax(&mut weights);

        let mut output = vec![simd.splat_f32s(0.0); query.len()];
        let (output_low, output_high) = output.split_at_mut(query.len() / 2);
        for (token, &weight) in self.context.iter().zip(&weights) {
            let (value, _) = S::as_simd_u32s(&token[self.offset + half..][..half]);
            let weight = simd.splat_f32s(weight);
            let sums = output_low.iter_mut().zip(output_high.iter_mut());
            for (&pairs, (sum_low, sum_high)) in value.iter().zip(sums) {
                let [low, high] = unpack(simd, pairs);
                *sum_low = simd.mul_add_e_f32s(low, weight, *sum_low);
                *sum_high = simd.mul_add_e_f32s(high, weight, *sum_high);
            }
        }
        S::as_mut_simd_f32s(self.output).0.copy_from_slice(&output);
    }
}

fn softmax(scores: &mut [f32]) {
    let max = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - max).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}
