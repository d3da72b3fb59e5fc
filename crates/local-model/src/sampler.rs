//! Chooses the next token.

use forkline_model::ModelConfig;
use rand::prelude::*;

const DEFAULT_TEMPERATURE: f64 = 0.6;

/// Unless `topP` or `topK` is set, a token must be this likely relative to the likeliest. So the
/// model varies where it has a real choice, and not where it knows the answer.
const MIN_P: f64 = 0.35;

pub(crate) struct Sampler {
    temperature: f64,
    min_p: f64,
    top_k: usize,
    top_p: f64,
    random: StdRng,
}

impl Sampler {
    pub fn new(config: &ModelConfig) -> Self {
        let top_k = config.top_k.filter(|&count| count > 0);
        Self {
            temperature: config.temperature.unwrap_or(DEFAULT_TEMPERATURE),
            min_p: if config.top_p.is_some() || top_k.is_some() { 0.0 } else { MIN_P },
            top_k: top_k.map_or(usize::MAX, |count| count as usize),
            top_p: config.top_p.unwrap_or(1.0),
            random: StdRng::seed_from_u64(config.seed.map_or_else(rand::random, u64::from)),
        }
    }

    /// `None` if the logits are not numbers, as with damaged weights.
    pub fn sample(&mut self, logits: &[f32]) -> Option<u32> {
        let scored = || (0..).zip(logits.iter().copied());
        let (best, max) = scored().max_by(|a, b| a.1.total_cmp(&b.1))?;
        if !max.is_finite() {
            return None;
        }
        if self.temperature == 0.0 {
            return Some(best);
        }
        let floor = self.min_p.ln();
        let mut candidates: Vec<(u32, f64)> = scored()
            .map(|(token, logit)| (token, f64::from(logit - max) / self.temperature))
            .filter(|&(_, log_weight)| log_weight >= floor)
            .map(|(token, log_weight)| (token, log_weight.exp()))
            .collect();
        candidates.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        candidates.truncate(self.top_k);
        let mut wanted = self.top_p * candidates.iter().map(|(_, weight)| weight).sum::<f64>();
        let last = candidates.iter().position(|(_, weight)| {
            wanted -= weight;
            wanted <= 0.0
        });
        candidates.truncate(last.map_or(usize::MAX, |last| last + 1));
        Some(candidates.choose_weighted(&mut self.random, |&(_, weight)| weight).ok()?.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn draws(config: Value) -> Vec<u32> {
        let mut sampler = Sampler::new(&serde_json::from_value(config).unwrap());
        let logits = [0.05, 0.5, 0.3, 0.15].map(f32::ln);
        (0..500).map(|_| sampler.sample(&logits).unwrap()).collect()
    }

    #[test]
    fn each_setting_limits_the_tokens_that_are_drawn() {
        for (mut config, expected) in [
            (json!({}), vec![1, 2]),
            (json!({ "temperature": 0 }), vec![1]),
            (json!({ "temperature": 5 }), vec![0, 1, 2, 3]),
            (json!({ "temperature": 1, "topK": 3 }), vec![1, 2, 3]),
            (json!({ "temperature": 1, "topP": 0.7 }), vec![1, 2]),
            (json!({ "temperature": 1, "topP": 0 }), vec![1]),
            (json!({ "temperature": 1, "topP": 1 }), vec![0, 1, 2, 3]),
        ] {
            config["seed"] = json!(1);
            let mut drawn = draws(config.clone());
            drawn.sort();
            drawn.dedup();
            assert_eq!(drawn, expected, "{config}");
        }
    }

    #[test]
    fn only_a_seed_repeats_the_draws() {
        assert_eq!(draws(json!({ "seed": 7 })), draws(json!({ "seed": 7 })));
        assert_ne!(draws(json!({ "seed": 7 })), draws(json!({ "seed": 8 })));
        assert_ne!(draws(json!({})), draws(json!({})));
    }

    #[test]
    fn logits_that_are_not_numbers_give_no_token() {
        assert_eq!(Sampler::new(&ModelConfig::default()).sample(&[f32::NAN; 3]), None);
    }
}
