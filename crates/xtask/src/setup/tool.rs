//! The Rust and WebAssembly tools: how to tell that one works, and how to get it without conda.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};

use super::conda::{self, Environment};
use super::{CARGO_TOOLS, NPM_TOOLS};
use crate::shell::{Run, Shell};

/// The target of the client and the app.
pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// The command only reads what the library of the same version wrote.
const WASM_BINDGEN: &str = "0.2.132";

/// Something that a command may need beyond cargo.
#[derive(Clone, Copy)]
pub enum Tool {
    WasmTarget,
    Clippy,
    Rustfmt,
    WasmBindgen,
    WasmOpt,
    WasmPack,
    Trunk,
    CargoDeny,
    CargoMachete,
}

impl Tool {
    /// Every tool. The compiler is first, since it may have to build the others.
    pub const ALL: &[Self] = &[
        Self::WasmTarget,
        Self::Clippy,
        Self::Rustfmt,
        Self::WasmBindgen,
        Self::WasmOpt,
        Self::WasmPack,
        Self::Trunk,
        Self::CargoDeny,
        Self::CargoMachete,
    ];

    pub(super) fn is_ready(self, shell: &Shell) -> bool {
        let version = |program| shell.probe(&format!("{program} --version")).map(version_in);
        match self {
            Self::WasmTarget => shell
                .probe(&format!("rustc --print target-libdir --target {WASM_TARGET}"))
                .is_some_and(|folder| Path::new(&folder).is_dir()),
            Self::Clippy => version("cargo clippy").is_some(),
            Self::Rustfmt => version("cargo fmt").is_some(),
            Self::WasmBindgen => version("wasm-bindgen") == Some(version_in(WASM_BINDGEN)),
            Self::WasmOpt => version("wasm-opt") >= Some(vec![121]),
            Self::WasmPack => version("wasm-pack") >= Some(vec![0, 14]),
            Self::Trunk => version("trunk") >= Some(vec![0, 21, 14]),
            Self::CargoDeny => version("cargo-deny") >= Some(vec![0, 19]),
            Self::CargoMachete => version("cargo-machete") >= Some(vec![0, 9]),
        }
    }

    /// The environment that has it, if conda-forge does.
    pub(super) fn environment(self) -> Option<Environment> {
        match self {
            Self::WasmBindgen => None,
            Self::CargoDeny | Self::CargoMachete => Some(conda::LINTERS),
            _ => Some(conda::RUST),
        }
    }

    /// Installs it with rustup, or else into the cache.
    pub(super) fn install(self, shell: &Shell) -> Result<()> {
        let rustup = |args: &str| {
            let result = shell.line(&format!("rustup {args}")).and_then(|mut it| it.run());
            result.with_context(|| format!("{self} needs rustup, micromamba or conda"))
        };
        // A debug build is ready much sooner, and these tools compute little.
        let cargo = |package: &str| {
            let mut command = shell.line("cargo install --locked --force --debug --root")?;
            command.arg(shell.cache.join(CARGO_TOOLS)).arg(package);
            command.env("CARGO_PROFILE_DEV_DEBUG", "0").run()
        };
        match self {
            Self::WasmTarget => rustup(&format!("target add {WASM_TARGET}")),
            Self::Clippy | Self::Rustfmt => rustup(&format!("component add {self}")),
            Self::WasmBindgen => cargo(&format!("wasm-bindgen-cli@{WASM_BINDGEN}")),
            // The wasm-opt crate stops at version 116, which cannot read wasm-bindgen's output.
            Self::WasmOpt => {
                let mut npm = shell.line("npm install --no-audit --no-fund binaryen@121.0.0")?;
                npm.arg("--prefix").arg(shell.cache.join(NPM_TOOLS)).run()
            }
            Self::WasmPack => cargo("wasm-pack@0.14.0"),
            Self::Trunk => cargo("trunk@0.21.14"),
            Self::CargoDeny => cargo("cargo-deny@0.19.0"),
            Self::CargoMachete => cargo("cargo-machete@0.9.1"),
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WasmTarget => write!(formatter, "Rust's {WASM_TARGET} target"),
            Self::Clippy => write!(formatter, "clippy"),
            Self::Rustfmt => write!(formatter, "rustfmt"),
            Self::WasmBindgen => write!(formatter, "wasm-bindgen {WASM_BINDGEN}"),
            Self::WasmOpt => write!(formatter, "wasm-opt"),
            Self::WasmPack => write!(formatter, "wasm-pack"),
            Self::Trunk => write!(formatter, "trunk"),
            Self::CargoDeny => write!(formatter, "cargo-deny"),
            Self::CargoMachete => write!(formatter, "cargo-machete"),
        }
    }
}

/// The numbers of the first version in what a program printed.
fn version_in(text: impl AsRef<str>) -> Vec<u32> {
    let mut words = text.as_ref().split_whitespace();
    let word = words.find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    word.unwrap_or_default().split(['.', '-']).map_while(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_as_each_tool_prints_them() {
        assert_eq!(version_in("wasm-opt version 121 (version_121)"), [121]);
        assert_eq!(version_in("trunk 0.22.0-beta.1"), [0, 22, 0]);
        assert!(version_in("wasm-pack 0.9.1") < version_in("wasm-pack 0.14.0"));
        assert!(version_in("no version here").is_empty());
    }

    #[test]
    fn the_wasm_bindgen_command_matches_the_library() {
        let manifest = include_str!("../../../../Cargo.toml");
        assert!(manifest.contains(&format!("wasm-bindgen = \"={WASM_BINDGEN}\"")));
    }
}
