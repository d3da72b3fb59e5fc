//! Any file is read without a panic, and what another product's gives can be exported and read back.

#![no_main]

use std::io::{self, Cursor};
use std::ops::ControlFlow;

use forkline_interchange::{Exporter, Found, ReadLimits, read_file};
use forkline_protocol::{ExportFormat, SessionRecord};

fn sessions(file: &[u8]) -> Vec<(&'static str, SessionRecord)> {
    let limits = ReadLimits { total_bytes: 1 << 20, conversation_bytes: 1 << 18, files: 100 };
    let mut sessions = Vec::new();
    let _may_be_refused = read_file(Cursor::new(file), limits, &mut |found, _| {
        if let Found::Session { format, record, .. } = found {
            sessions.push((format, record));
        }
        ControlFlow::Continue(())
    });
    sessions
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    // It is the store that checks our own format.
    for (_, record) in sessions(file).into_iter().filter(|(format, _)| *format != "forkline") {
        assert!(record.snapshots.iter().any(|snapshot| snapshot.snapshot_id == record.head));
        for format in [ExportFormat::Markdown, ExportFormat::DpoTrl] {
            Exporter::new(format, io::sink()).unwrap().add(&record).unwrap();
        }
        assert_eq!(sessions(&serde_json::to_vec(&record).unwrap()), [("forkline", record)]);
    }
});
