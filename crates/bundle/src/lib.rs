//! Lays out the app's files from `web/index.html` as Trunk does, for a machine without Trunk.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result, bail};

/// The name of the page, in `web/` and among the built files.
pub const PAGE: &str = "index.html";

/// The app's code, as wasm-bindgen leaves it.
pub struct Code {
    /// The JavaScript module that loads `wasm`.
    pub js: Vec<u8>,
    /// The WebAssembly module.
    pub wasm: Vec<u8>,
}

/// The contents of each file of the app, by its name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The page in the folder `web`, `code`, and all that the page's `data-trunk` links name.
/// A kind of link that is not known here is an error, and so is one that spans lines.
pub fn lay_out(web: &Path, code: &Code) -> Result<Files> {
    let (mut files, mut page) = (Files::new(), String::new());
    for line in String::from_utf8(read(&web.join(PAGE))?)?.lines() {
        page += &match line.contains("data-trunk") {
            true => follow(line, web, code, &mut files)
                .with_context(|| format!("cannot follow `{}`", line.trim()))?,
            false => line.to_owned(),
        };
        page.push('\n');
    }
    files.insert(PAGE.to_owned(), page.into_bytes());
    Ok(files)
}

/// Adds the files of one link, and gives the HTML that takes its place.
fn follow(link: &str, web: &Path, code: &Code, files: &mut Files) -> Result<String> {
    let source = || {
        let path = attribute(link, "href")?;
        anyhow::Ok((path.rsplit('/').next().unwrap_or(path), read(&web.join(path))?))
    };
    Ok(match attribute(link, "rel")? {
        kind @ ("css" | "icon") => {
            let (name, bytes) = source()?;
            let rel = if kind == "css" { "stylesheet" } else { kind };
            format!(r#"<link rel="{rel}" href="{}" />"#, add_hashed(files, name, bytes))
        }
        "copy-file" => {
            let (name, bytes) = source()?;
            files.insert(name.to_owned(), bytes);
            String::new()
        }
        // The loader is that of `pattern_script` in Trunk.toml.
        "rust" => {
            let js = add_hashed(files, "app.js", code.js.clone());
            let wasm = add_hashed(files, "app.wasm", code.wasm.clone());
            format!(
                r#"<script type="module" src="./start.js" data-js="{js}" data-wasm="{wasm}"></script>"#
            )
        }
        kind => bail!("`{kind}` is not known to crates/bundle"),
    })
}

/// Gives the file's address. The server lets browsers keep any file with a dash in its name.
fn add_hashed(files: &mut Files, name: &str, bytes: Vec<u8>) -> String {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    let name = name.replacen('.', &format!("-{:016x}.", hasher.finish()), 1);
    let address = format!("./{name}");
    files.insert(name, bytes);
    address
}

fn attribute<'a>(link: &'a str, name: &str) -> Result<&'a str> {
    let value = link.split_once(&format!(" {name}=\"")).and_then(|(_, rest)| rest.split_once('"'));
    Ok(value.with_context(|| format!("it has no `{name}`"))?.0)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root() -> &'static Path {
        Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
    }

    fn app(wasm: &str) -> (String, Files) {
        let code = Code { js: b"js".into(), wasm: wasm.into() };
        let mut files = lay_out(&root().join("web"), &code).unwrap();
        (String::from_utf8(files.remove(PAGE).unwrap()).unwrap(), files)
    }

    #[test]
    fn the_page_names_every_file_and_no_other() {
        let (page, files) = app("wasm");
        let mut named: Vec<_> = page.split('"').filter_map(|it| it.strip_prefix("./")).collect();
        named.sort_unstable();
        assert_eq!(named, Vec::from_iter(files.keys()));
        assert!(page.contains(r#"<link rel="stylesheet" href="./base-"#));
    }

    #[test]
    fn the_loader_is_the_one_that_trunk_writes() {
        let (page, _) = app("wasm");
        let loader = page.lines().find(|line| line.starts_with("<script")).unwrap();
        let pattern = loader
            .replace(attribute(loader, "data-js").unwrap(), "./{js}")
            .replace(attribute(loader, "data-wasm").unwrap(), "./{wasm}")
            .replace("./", "{base}");
        assert!(fs::read_to_string(root().join("Trunk.toml")).unwrap().contains(&pattern));
    }

    #[test]
    fn only_a_file_that_changed_gets_a_new_name() {
        let ((_, old), (_, new)) = (app("old"), app("new"));
        let renamed: Vec<_> = new.iter().filter(|(name, _)| !old.contains_key(*name)).collect();
        assert!(matches!(renamed[..], [(_, bytes)] if bytes == b"new"));
    }

    #[test]
    fn a_link_of_an_unknown_kind_is_an_error() {
        let (link, code) = (r#"<link data-trunk rel="scss" />"#, Code { js: vec![], wasm: vec![] });
        let error = follow(link, root(), &code, &mut Files::new()).unwrap_err();
        assert!(error.to_string().contains("`scss` is not known"));
    }
}
