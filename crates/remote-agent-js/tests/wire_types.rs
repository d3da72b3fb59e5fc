//! Keeps `ts/wire.ts` equal to what the Rust wire types generate.
#![cfg(not(target_arch = "wasm32"))]

use std::collections::BTreeMap;
use std::path::Path;

use forkline_protocol as wire;
use ts_rs::{Config, TS, TypeVisitor};

const REWRITE: &str = "UPDATE_WIRE_TYPES=1 cargo test -p remote-agent-js";

const HEADER: &str = "\
import type { Part } from './types.js';

/** Free-form JSON. It is `any` so that code written for Genkit's types compiles. */
// oxlint-disable-next-line typescript/no-explicit-any
export type JsonValue = any;
";

/// The declarations of the visited types and of all that they use, by name.
struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type with a declaration of its own has a path.
        let name = T::output_path().map(|_| T::ident(&self.0));
        if let Some(name) = name.filter(|name| name != "JsonValue" && !self.1.contains_key(name)) {
            // `types.ts` makes a union of these fields, and that is what the other types hold.
            let declaration = T::decl(&self.0).replace("type Part =", "type PartFields =");
            self.1.insert(name, format!("{}export {declaration}", T::docs().unwrap_or_default()));
            T::visit_dependencies(self);
        }
    }
}

fn generate() -> String {
    let mut all = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    all.visit::<wire::AgentInfo>();
    all.visit::<wire::AgentInit>();
    all.visit::<wire::AgentInput>();
    all.visit::<wire::AgentOutput>();
    all.visit::<wire::AgentStreamChunk>();
    all.visit::<wire::Comparison>();
    all.visit::<wire::Deleted>();
    all.visit::<wire::ExportRequest>();
    all.visit::<wire::ImportProgress>();
    all.visit::<wire::ImportReport>();
    all.visit::<wire::ModelChoice>();
    all.visit::<wire::Provenance>();
    all.visit::<wire::ReplayRequest>();
    all.visit::<wire::SearchPage>();
    all.visit::<wire::SearchRequest>();
    all.visit::<wire::SessionPage>();
    all.visit::<wire::SessionSnapshot>();
    all.visit::<wire::SessionTree>();
    all.visit::<wire::SessionsRequest>();
    all.visit::<wire::Share>();
    all.visit::<wire::SharedHistory>();
    all.visit::<wire::Siblings>();
    let mut file = format!("// Generated from crates/protocol by `{REWRITE}`.\n{HEADER}");
    for declaration in all.1.values() {
        file.push('\n');
        declaration.lines().for_each(|line| file.extend([line.trim_end(), "\n"]));
    }
    file
}

#[test]
fn the_typescript_wire_types_match_the_rust_ones() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("ts/wire.ts");
    if std::env::var_os("UPDATE_WIRE_TYPES").is_some() {
        std::fs::write(&path, generate()).unwrap();
    }
    let committed = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    assert!(committed == generate(), "ts/wire.ts is out of date; run `{REWRITE}`");
}
