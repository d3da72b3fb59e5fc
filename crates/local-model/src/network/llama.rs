//! The forward pass, over the next tokens of several sequences at once.

use std::sync::Arc;

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::ops::rms_norm;
use candle_nn::rotary_emb::rope_thd;

use super::attention::{attend, remember};
use super::linear::Linear;
use super::{Architecture, Weights};
use crate::LoadError;
use crate::error::{BoxError, reading};

/// All that the network computed for one token, given the tokens before it.
pub(crate) struct TokenState {
    /// Its keys and values, layer after layer.
    memory: Vec<u32>,
    /// What predicts the next token. With it, a prompt that is wholly cached needs no layer.
    output: Vec<f32>,
}

/// The next tokens of one sequence.
pub(crate) struct Run<'a> {
    pub past: Vec<&'a TokenState>,
    pub tokens: &'a [u32],
}

pub(crate) struct Llama {
    shape: Architecture,
    embedding: Arc<Linear>,
    layers: Vec<Layer>,
    norm: Tensor,
    head: Arc<Linear>,
}

struct Layer {
    attention_norm: Tensor,
    query_key_value: Linear,
    attention_output: Linear,
    feed_forward_norm: Tensor,
    gate_up: Linear,
    down: Linear,
}

impl Layer {
    fn load(weights: &Weights, index: usize) -> std::result::Result<Self, BoxError> {
        let tensor = |name: &str| weights.tensor(&format!("model.layers.{index}.{name}"));
        // Matrices with the same input are stacked, so that the threads meet less often.
        let linear = |names: &[&str]| -> std::result::Result<Linear, BoxError> {
            let parts: std::result::Result<Vec<_>, _> = names.iter().map(|n| tensor(n)).collect();
            Ok(Linear::new(&Tensor::cat(&parts?, 0)?)?)
        };
        Ok(Self {
            attention_norm: tensor("input_layernorm")?.to_dtype(DType::F32)?,
            query_key_value: linear(&["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"])?,
            attention_output: linear(&["self_attn.o_proj"])?,
            feed_forward_norm: tensor("post_attention_layernorm")?.to_dtype(DType::F32)?,
            gate_up: linear(&["mlp.gate_proj", "mlp.up_proj"])?,
            down: linear(&["mlp.down_proj"])?,
        })
    }

    fn feed_forward(&self, input: &Tensor) -> Result<Tensor> {
        let gate_up = self.gate_up.forward(input)?.chunk(2, 1)?;
        self.down.forward(&(gate_up[0].silu()? * &gate_up[1])?)
    }
}

impl Llama {
    pub fn load(shape: Architecture, weights: &Weights) -> std::result::Result<Self, LoadError> {
        reading(&weights.path, || {
            let embedding = Arc::new(Linear::new(&weights.tensor("model.embed_tokens")?)?);
            let head = if shape.tie_word_embeddings {
                Arc::clone(&embedding)
            } else {
                Arc::new(Linear::new(&weights.tensor("lm_head")?)?)
            };
            let layers = (0..shape.num_hidden_layers).map(|index| Layer::load(weights, index));
            let layers = layers.collect::<std::result::Result<_, _>>()?;
            let norm = weights.tensor("model.norm")?.to_dtype(DType::F32)?;
            Ok(Self { shape, embedding, layers, norm, head })
        })
    }

    /// The state of each token of `runs`, in order.
    pub fn forward(&self, runs: &[Run]) -> Result<Vec<TokenState>> {
        let shape = &self.shape;
        let tokens = runs.iter().flat_map(|run| run.tokens);
        let embedded = tokens.flat_map(|&token| self.embedding.row(token as usize)).collect();
        let mut hidden = Tensor::from_vec(embedded, ((), shape.hidden_size), &Device::Cpu)?;
        let rotation = Rotation::new(shape, runs)?;
        let words = self.layers.len() * shape.key_size();
        let mut memories: Vec<_> = (0..hidden.dim(0)?).map(|_| Vec::with_capacity(words)).collect();

        for (index, layer) in self.layers.iter().enumerate() {
            let input = rms_norm(&hidden, &layer.attention_norm, shape.rms_norm_eps)?;
            let projected = layer.query_key_value.forward(&input)?;
            let attended = self.attention(index, &projected, &rotation, runs, &mut memories)?;
            hidden = (hidden + layer.attention_output.forward(&attended)?)?;
            let input = rms_norm(&hidden, &layer.feed_forward_norm, shape.rms_norm_eps)?;
            hidden = (hidden + layer.feed_forward(&input)?)?;
        }

        let outputs = rms_norm(&hidden, &self.norm, shape.rms_norm_eps)?.to_vec2()?;
        let states = memories.into_iter().zip(outputs);
        Ok(states.map(|(memory, output)| TokenState { memory, output }).collect())
    }

    /// For each state, the score of every token that could follow it.
    pub fn logits(&self, states: &[&TokenState]) -> Result<Vec<Vec<f32>>> {
        let outputs = states.iter().flat_map(|state| &state.output).copied().collect();
        let outputs = Tensor::from_vec(outputs, ((), self.shape.hidden_size), &Device::Cpu)?;
        self.head.forward(&outputs)?.to_vec2()
    }

    /// Adds this layer's keys and values to `memories`, then attends to them and to the past.
    fn attention(
        &self,
        layer: usize,
        projected: &Tensor,
        rotation: &Rotation,
        runs: &[Run],
        memories: &mut [Vec<u32>],
    ) -> Result<Tensor> {
        let (query_size, key_size) = (self.shape.query_size(), self.shape.key_size());
        let queries = rotation.apply(&projected.narrow(1, 0, query_size)?)?;
        let keys = rotation.apply(&projected.narrow(1, query_size, key_size)?)?;
        let values = projected.narrow(1, query_size + key_size, key_size)?.to_vec2()?;
        for ((memory, keys), values) in memories.iter_mut().zip(keys.chunks(key_size)).zip(values) {
            remember(memory, keys, &values, self.shape.head_size());
        }

        let mut new = memories.iter();
        let sequences: Vec<Vec<&[u32]>> = (runs.iter())
            .map(|run| {
                let past = run.past.iter().map(|state| &state.memory);
                let all = past.chain(new.by_ref().take(run.tokens.len()));
                all.map(|memory| &memory[layer * key_size..][..key_size]).collect()
            })
            .collect();
        let contexts: Vec<&[&[u32]]> = (runs.iter().zip(&sequences))
            .flat_map(|(run, sequence)| run.positions().map(|position| &sequence[..=position]))
            .collect();
        Tensor::from_vec(attend(&self.shape, &queries, &contexts), ((), query_size), &Device::Cpu)
    }
}

impl Run<'_> {
    fn positions(&self) -> std::ops::Range<usize> {
        self.past.len()..self.past.len() + self.tokens.len()
    }
}

/// The rotary position embedding of each row of a batch.
struct Rotation {
    cos: Tensor,
    sin: Tensor,
}

impl Rotation {
    fn new(shape: &Architecture, runs: &[Run]) -> Result<Self> {
        let pairs = shape.head_size() / 2;
        let frequency = |pair: usize| shape.rope_base().powf(-(pair as f32) / pairs as f32);
        let angles = (runs.iter().flat_map(Run::positions))
            .flat_map(|position| (0..pairs).map(move |pair| position as f32 * frequency(pair)));
        let angles = Tensor::from_vec(angles.collect(), ((), pairs), &Device::Cpu)?;
        Ok(Self { cos: angles.cos()?, sin: angles.sin()? })
    }

    fn apply(&self, rows: &Tensor) -> Result<Vec<f32>> {
        let (count, pairs) = self.cos.dims2()?;
        let heads = rows.reshape((1, count, (), 2 * pairs))?;
        rope_thd(&heads, &self.cos, &self.sin)?.flatten_all()?.to_vec1()
    }
}
