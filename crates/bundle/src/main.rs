//! `forkline-bundle FOLDER`, run in the root of the repository, builds the app into a new folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use forkline_bundle::{Code, PAGE, lay_out};
use serde_json::Value;
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("usage: forkline-bundle FOLDER")?);
    let files = lay_out(Path::new("web"), &bind(&compile()?)?)?;
    fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for (name, bytes) in files {
        // The server edits the page as it sends it.
        if name != PAGE {
            let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
            gzip.write_all(&bytes)?;
            fs::write(folder.join(format!("{name}.gz")), gzip.finish()?)?;
        }
        fs::write(folder.join(name), bytes)?;
    }
    Ok(())
}

/// Gives the path of the app's WebAssembly.
fn compile() -> Result<PathBuf> {
    let output = Command::new(env::var_os("CARGO").context("run this with `cargo run`")?)
        .args(["build", "--locked", "--package=forkline-web", "--profile=wasm"])
        .args(["--target=wasm32-unknown-unknown", "--message-format=json-render-diagnostics"])
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the app did not compile");
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let program = messages.find_map(|message| Some(message.ok()?["executable"].as_str()?.into()));
    program.context("cargo named no program")
}

fn bind(compiled: &Path) -> Result<Code> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(compiled).web(true)?;
    let mut output =
        bindgen.remove_name_section(true).remove_producers_section(true).generate_output()?;
    let has_snippets = output.snippets().values().any(|snippets| !snippets.is_empty());
    ensure!(
        !has_snippets && output.local_modules().is_empty(),
        "the app imports JavaScript snippets, which the server has no path for"
    );
    Ok(Code { js: output.js().into(), wasm: output.wasm_mut().emit_wasm() })
}
