//! The Llama network.
//!
//! A token's result depends only on the tokens before it, bit for bit. Neither the cache nor the
//! other rows of a batch change a reply, so a seed repeats it.

mod architecture;
mod attention;
mod linear;
mod llama;
mod packed;
mod weights;

pub(crate) use architecture::Architecture;
pub(crate) use llama::{Llama, Run, TokenState};
pub(crate) use weights::Weights;
