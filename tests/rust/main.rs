//! The whole product in process and over HTTP, through the Rust client.
