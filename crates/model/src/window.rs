//! Fits a history into a model's window.
