//! Has a release build embed the app again whenever `dist/` changes. Cargo itself watches only the
//! files that were embedded, so a binary built before the app would stay without it.

fn main() {
    let embeds_app = std::env::var("PROFILE").is_ok_and(|profile| profile == "release");
    let watched = if embeds_app { "../../dist" } else { "build.rs" };
    println!("cargo::rerun-if-changed={watched}");
}
