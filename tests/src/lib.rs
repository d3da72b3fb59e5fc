//! Agents and models that the programs of this package share.
