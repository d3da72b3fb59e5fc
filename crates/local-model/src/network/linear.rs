//! Multiplies a few rows by a large matrix, which is nearly all that a language model does.
//!
//! candle's `matmul` has no bfloat16 on the CPU, so it reads twice the bytes, and its quantized
//! kernels gain little from a batch. This kernel reads each weight once for all rows.

use candle_core::{DType, Device, Result, Tensor};
use half::bf16;
use pulp::{Arch, Scalar, Simd, WithSimd};
use rayon::prelude::*;

use super::packed::{pack, unpack};

/// Six rows of two vectors each leave four of AVX2's sixteen registers for the operands.
const ROWS_AT_ONCE: usize = 6;

/// A matrix of weights, cut into tiles of `2 * lanes` outputs. For each input, a tile has one
/// vector of pairs: its first `lanes` outputs in the low halves and the rest in the high halves.
pub(super) struct Linear {
    tiles: Vec<u32>,
    lanes: usize,
    inputs: usize,
    outputs: usize,
}

impl Linear {
    /// `weights` has a row for each output.
    pub fn new(weights: &Tensor) -> Result<Self> {
        let (outputs, inputs) = weights.dims2()?;
        let lanes = Arch::new().dispatch(Lanes);
        let mut rows = weights.to_dtype(DType::BF16)?.flatten_all()?.to_vec1::<bf16>()?;
        rows.resize(outputs.next_multiple_of(2 * lanes) * inputs, bf16::ZERO);
        let mut tiles = vec![0; rows.len() / 2];
        let tile_size = lanes * inputs;
        for (tile, rows) in tiles.chunks_mut(tile_size).zip(rows.chunks(2 * tile_size)) {
            let (low, high) = rows.split_at(tile_size);
            for (input, vector) in tile.chunks_mut(lanes).enumerate() {
                for (lane, pair) in vector.iter_mut().enumerate() {
                    *pair = pack(low[lane * inputs + input], high[lane * inputs + input]);
                }
            }
        }
        Ok(Self { tiles, lanes, inputs, outputs })
    }

    /// The weights of one output. In an embedding, that is the vector of one token.
    pub fn row(&self, output: usize) -> impl Iterator<Item = f32> {
        let tile_size = self.lanes * self.inputs;
        let tile = &self.tiles[output / (2 * self.lanes) * tile_size..][..tile_size];
        let (lane, half) = (output % self.lanes, output / self.lanes % 2);
        tile.chunks(self.lanes).map(move |vector| unpack(Scalar, vector[lane])[half])
    }

    /// Maps each row of `input` to a row of outputs.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let rows = input.dim(0)?;
        let input = input.flatten_all()?.to_vec1::<f32>()?;
        let width = 2 * self.lanes;
        let mut by_tile = vec![0.0; rows * self.outputs.next_multiple_of(width)];
        let tiles = self.tiles.par_chunks(self.lanes * self.inputs);
        tiles.zip(by_tile.par_chunks_mut(rows * width)).for_each(|(tile, output)| {
            Arch::new().dispatch(TileProduct { tile, input: &input, output });
        });
        let mut by_row = Vec::with_capacity(rows * self.outputs + width);
        for row in 0..rows {
            for tile in by_tile.chunks(rows * width) {
                by_row.extend_from_slice(&tile[row * width..][..width]);
            }
            by_row.truncate((row + 1) * self.outputs);
        }
        Tensor::from_vec(by_row, (rows, self.outputs), &Device::Cpu)
    }
}

/// Asks how many numbers this processor's vectors hold.
struct Lanes;

impl WithSimd for Lanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F32_LANES
    }
}

/// One tile times every row of `input`.
struct TileProduct<'a> {
    tile: &'a [u32],
    input: &'a [f32],
    output: &'a mut [f32],
}

impl WithSimd for TileProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (tile, _) = S::as_simd_u32s(self.tile);
        let (output, _) = S::as_mut_simd_f32s(self.output);
        let outputs = output.as_chunks_mut::<2>().0.chunks_mut(ROWS_AT_ONCE);
        for (input, output) in self.input.chunks(ROWS_AT_ONCE * tile.len()).zip(outputs) {
            match output.len() {
                1 => multiply::<S, 1>(simd, tile, input, output),
                2 => multiply::<S, 2>(simd, tile, input, output),
                3 => multiply::<S, 3>(simd, tile, input, output),
                4 => multiply::<S, 4>(simd, tile, input, output),
                5 => multiply::<S, 5>(simd, tile, input, output),
                _ => multiply::<S, ROWS_AT_ONCE>(simd, tile, input, output),
            }
        }
    }
}

/// `ROWS` is a constant so that the sums stay in registers.
#[inline(always)]
fn multiply<S: Simd, const ROWS: usize>(
    simd: S,
    tile: &[S::u32s],
    input: &[f32],
    output: &mut [[S::f32s; 2]],
) {
    let rows: [&[f32]; ROWS] = std::array::from_fn(|row| &input[row * tile.len()..][..tile.len()]);
    let mut sums = [[simd.splat_f32s(0.0); 2]; ROWS];
    for (index, &pairs) in tile.iter().enumerate() {
        let [low, high] = unpack(simd, pairs);
        for (row, sum) in rows.iter().zip(&mut sums) {
            let factor = simd.splat_f32s(row[index]);
            sum[0] = simd.mul_add_e_f32s(factor, low, sum[0]);
            sum[1] = simd.mul_add_e_f32s(factor, high, sum[1]);
        }
    }
    output.copy_from_slice(&sums);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, so that every sum is exact.
    fn matrix(rows: usize, columns: usize) -> Tensor {
        let numbers = (0..rows * columns).map(|index| (index * index % 23) as f32 - 11.0);
        Tensor::from_vec(numbers.collect(), (rows, columns), &Device::Cpu).unwrap()
    }

    #[test]
    fn products_equal_candles_for_any_number_of_rows() -> Result<()> {
        let weights = matrix(37, 48);
        let linear = Linear::new(&weights)?;
        for rows in 1..=13 {
            let input = matrix(rows, 48);
            let expected = input.matmul(&weights.t()?)?.to_vec2::<f32>()?;
            assert_eq!(linear.forward(&input)?.to_vec2::<f32>()?, expected);
        }
        let rows: Vec<Vec<f32>> = (0..37).map(|output| linear.row(output).collect()).collect();
        assert_eq!(rows, weights.to_vec2::<f32>()?);
        Ok(())
    }
}
