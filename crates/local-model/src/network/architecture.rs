//! The shape of a network, from `config.json`.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::LoadError;
use crate::error::BoxError;

/// Every width must divide into whole SIMD vectors of weight pairs.
const WIDTH_STEP: usize = 16;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Architecture {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub vocab_size: usize,
    pub max_position_embeddings: u32,
    pub rms_norm_eps: f32,
    pub bos_token_id: Option<u32>,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    rope_theta: Option<f32>,
    /// Where newer versions of transformers put `rope_theta`.
    rope_parameters: Option<RopeParameters>,
}

#[derive(Clone, Debug, Deserialize)]
struct RopeParameters {
    rope_theta: f32,
}

impl Architecture {
    /// Refuses other architectures, and the variations of Llama that are not implemented.
    pub fn check_kind(config: &Value) -> Result<(), LoadError> {
        let supported = [
            ("/model_type", json!("llama")),
            ("/hidden_act", json!("silu")),
            ("/attention_bias", json!(false)),
            ("/mlp_bias", json!(false)),
            ("/rope_interleaved", json!(false)),
            ("/rope_parameters/rope_type", json!("default")),
            ("/rope_scaling", Value::Null),
            ("/quantization_config", Value::Null),
        ];
        for (key, wanted) in supported {
            if let Some(found) = config.pointer(key).filter(|found| **found != wanted) {
                return Err(LoadError::Unsupported(format!("{} {found}", &key[1..])));
            }
        }
        Ok(())
    }

    pub fn read(config: &Value) -> Result<Self, BoxError> {
        let this = Self::deserialize(config)?;
        let heads = this.num_attention_heads;
        if heads == 0 || !heads.is_multiple_of(this.key_value_heads()) {
            return Err("num_attention_heads is no multiple of num_key_value_heads".into());
        }
        let widths = [this.hidden_size, this.intermediate_size, this.head_size()];
        if !widths.iter().all(|&width| width > 0 && width.is_multiple_of(WIDTH_STEP)) {
            return Err(format!("the widths {widths:?} must be multiples of {WIDTH_STEP}").into());
        }
        Ok(this)
    }

    pub fn key_value_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    /// The width of one token's queries.
    pub fn query_size(&self) -> usize {
        self.num_attention_heads.saturating_mul(self.head_size())
    }

    /// The width of one token's keys, and of its values.
    pub fn key_size(&self) -> usize {
        self.key_value_heads().saturating_mul(self.head_size())
    }

    pub fn rope_base(&self) -> f32 {
        let nested = self.rope_parameters.as_ref().map(|rope| rope.rope_theta);
        nested.or(self.rope_theta).unwrap_or(10_000.0)
    }

    /// The name and shape of every tensor in the weights.
    pub fn tensors(&self) -> impl Iterator<Item = (String, Vec<usize>)> {
        let (hidden, inner) = (self.hidden_size, self.intermediate_size);
        let mut outside_layers = vec![
            ("model.embed_tokens.weight".to_owned(), vec![self.vocab_size, hidden]),
            ("model.norm.weight".to_owned(), vec![hidden]),
        ];
        if !self.tie_word_embeddings {
            outside_layers.push(("lm_head.weight".to_owned(), vec![self.vocab_size, hidden]));
        }
        let in_layers = (0..self.num_hidden_layers).flat_map(move |layer| {
            [
                ("input_layernorm", vec![hidden]),
                ("self_attn.q_proj", vec![self.query_size(), hidden]),
                ("self_attn.k_proj", vec![self.key_size(), hidden]),
                ("self_attn.v_proj", vec![self.key_size(), hidden]),
                ("self_attn.o_proj", vec![hidden, self.query_size()]),
                ("post_attention_layernorm", vec![hidden]),
                ("mlp.gate_proj", vec![inner, hidden]),
                ("mlp.up_proj", vec![inner, hidden]),
                ("mlp.down_proj", vec![hidden, inner]),
            ]
            .map(|(name, shape)| (format!("model.layers.{layer}.{name}.weight"), shape))
        });
        outside_layers.into_iter().chain(in_layers)
    }
}
