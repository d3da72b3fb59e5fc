//! A model with random weights and a token for each byte, for tests. It never ends a reply.

use std::collections::HashMap;
use std::fs;

use candle_core::{Device, Tensor};
use rand::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::{AddedToken, Tokenizer};

use crate::network::Architecture;

pub(crate) fn tokenizer() -> Tokenizer {
    let mut alphabet = Vec::from_iter(ByteLevel::alphabet());
    alphabet.sort();
    let vocabulary: Vocab = alphabet.into_iter().map(String::from).zip(0..).collect();
    let bytes = BPE::builder().vocab_and_merges(vocabulary, Vec::new()).build().unwrap();
    let mut tokenizer = Tokenizer::new(bytes);
    let byte_level = ByteLevel::default().add_prefix_space(false);
    tokenizer.with_pre_tokenizer(Some(byte_level)).with_decoder(Some(byte_level));
    let special = ["<|im_start|>", "<|im_end|>"].map(|name| AddedToken::from(name, true));
    tokenizer.add_special_tokens(special).unwrap();
    tokenizer
}

pub(crate) fn config() -> Value {
    json!({
        "model_type": "llama", "hidden_size": 64, "intermediate_size": 48, "vocab_size": 258,
        "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
        "max_position_embeddings": 256, "rms_norm_eps": 1e-5,
    })
}

pub(crate) fn folder() -> TempDir {
    let mut random = StdRng::seed_from_u64(1);
    let mut tensors = HashMap::new();
    for (name, shape) in Architecture::read(&config()).unwrap().tensors() {
        let mut numbers: Vec<f32> =
            (0..shape.iter().product()).map(|_| random.random_range(-1.0..1.0)).collect();
        if name == "lm_head.weight" {
            // Only the printable ASCII characters, which come first, can be likely.
            numbers[94 * shape[1]..].fill(0.0);
        }
        tensors.insert(name, Tensor::from_vec(numbers, shape, &Device::Cpu).unwrap());
    }
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    candle_core::safetensors::save(&tensors, path("model.safetensors")).unwrap();
    tokenizer().save(path("tokenizer.json"), false).unwrap();
    fs::write(path("config.json"), config().to_string()).unwrap();
    fs::write(path("tokenizer_config.json"), r#"{"chat_template":"<|im_start|>"}"#).unwrap();
    folder
}
