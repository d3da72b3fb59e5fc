//! Chooses the folder that the binary takes its app from, and builds the app for `cargo install`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Names a folder that holds the built app: to this script, and from it to `src/app.rs`.
const APP: &str = "FORKLINE_APP";

/// What the app is built from. A packaged crate has none of it.
const SOURCES: [&str; 5] =
    ["web", "crates/bundle", "crates/protocol", "crates/remote-agent", "Cargo.lock"];

/// Settings for the binary, which would break or redirect the build of the app.
const NOT_PASSED_ON: [&str; 4] =
    ["CARGO_BUILD_TARGET", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS"];

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..").join("..");
    println!("cargo::rerun-if-env-changed={APP}");
    let folder = if env::var("PROFILE")? != "release" {
        // A debug binary reads its files as they are asked for.
        root.join("dist")
    } else if let Some(given) = env::var_os(APP).map(PathBuf::from) {
        if given.is_relative() {
            return Err(format!("{APP} must be an absolute path, not {}", given.display()).into());
        }
        watch(&given);
        given
    } else {
        build_if_possible(&root, Path::new(&env::var("OUT_DIR")?))?
    };
    println!("cargo::rustc-env={APP}={}", folder.display());
    Ok(())
}

/// Gives the app's folder, which does not exist if the app was not built.
fn build_if_possible(root: &Path, out: &Path) -> Result<PathBuf> {
    let folder = out.join("app");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    // Cargo sets this only for a package that the user chose, and never for a dependency.
    let is_library = option_env!("CARGO_PRIMARY_PACKAGE").is_none();
    let is_in_repository = SOURCES.iter().all(|source| root.join(source).exists());
    if is_library || !is_in_repository {
        return Ok(folder);
    }
    let wasm_library = wasm_library()?;
    watch(&wasm_library);
    if !wasm_library.is_dir() {
        println!("cargo::warning=no app is built without the wasm32-unknown-unknown target");
        return Ok(folder);
    }
    SOURCES.iter().for_each(|source| watch(&root.join(source)));

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["run", "--locked", "--package=forkline-bundle", "--features=command", "--"]);
    // The cargo that runs this script has locked its own build folder.
    cargo.arg(&folder).current_dir(root).env("CARGO_TARGET_DIR", out.join("target"));
    for name in NOT_PASSED_ON {
        cargo.env_remove(name);
    }
    if !cargo.status()?.success() {
        return Err(format!("the app did not build; for none, set {APP} to an empty folder").into());
    }
    Ok(folder)
}

/// Where the standard library for WebAssembly is, if it is installed.
fn wasm_library() -> Result<PathBuf> {
    let args = ["--print=target-libdir", "--target=wasm32-unknown-unknown"];
    let output = Command::new(env::var("RUSTC")?).args(args).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
