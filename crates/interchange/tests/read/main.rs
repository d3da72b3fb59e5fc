//! The readers, through their public API.

mod archives;
mod bad_input;
mod chatgpt;
mod fixtures;
mod genkit;
mod products;
mod samples;
mod support;
mod trees;
