//! The providers, against loopback servers that refuse what the real services refuse.

mod anthropic;
mod branches;
mod failures;
mod frames;
mod gemini;
mod long_histories;
mod mock;
mod openai;
mod rules;
