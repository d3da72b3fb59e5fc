//! `forkline export`. Its output appears whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Read, stdout};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use forkline::Store;
use forkline::protocol::ExportFormat;
use forkline::transfer::{Export, Exporter, Selection, Written};
use tempfile::{NamedTempFile, TempDir};

use crate::cli::ExportOptions;
use crate::import::counted;
use crate::store;

const SQLITE_SIGNATURE: &[u8; 15] = b"SQLite format 3";

pub async fn export(options: ExportOptions) -> Result<()> {
    let (store, _) = store::open_existing(options.whose.store.as_deref())?;
    let export = Export::find(&store, select(&store, &options).await?).await?;
    let (format, out) = (options.format, &options.out);
    if out == Path::new("-") {
        let written = export.write(move || Exporter::new(format, BufWriter::new(stdout()))).await?;
        eprintln!("{}", describe(format, written));
        return Ok(());
    }
    let is_zip = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    let written = match format {
        ExportFormat::Genkit if !is_zip => write_directory(export, out).await,
        _ => write_file(export, format, &std::path::absolute(out)?).await,
    };
    let written = written.with_context(|| format!("cannot export to {}", out.display()))?;
    println!("{}: {}", out.display(), describe(format, written));
    Ok(())
}

async fn select(store: &Store, options: &ExportOptions) -> Result<Selection> {
    let ExportOptions { whose, all_owners, .. } = options;
    ensure!(
        !(*all_owners && options.format == ExportFormat::Genkit),
        "a Genkit store would mix the owners' chats; export one --owner at a time"
    );
    let owner = whose.owner().unwrap_or_default();
    let mut scopes = store.scopes().await?;
    let stored = scopes.len();
    scopes.retain(|scope| *all_owners || scope.owner == owner);
    let has_others = scopes.len() < stored;
    scopes.retain(|scope| whose.agent.as_deref().is_none_or(|agent| *scope.agent == *agent));
    ensure!(
        !scopes.is_empty() || stored == 0,
        "the store has no chats of the owner '{}'{}; see --owner, --all-owners and --agent",
        owner.id(),
        whose.agent.as_ref().map_or(String::new(), |agent| format!(" with the agent '{agent}'"))
    );
    if has_others && whose.owner.is_none() {
        eprintln!("The store has other owners too; --all-owners exports their chats as well.");
    }
    Ok(Selection {
        scopes,
        session_id: options.session.clone().map(Into::into),
        snapshot_id: options.snapshot.clone().map(Into::into),
        with_owners: *all_owners,
    })
}

async fn write_file(export: Export, format: ExportFormat, out: &Path) -> Result<Written> {
    if let Ok(existing) = out.metadata() {
        ensure!(existing.is_file(), "that is not a plain file; name one, or - for standard output");
        let mut start = Vec::new();
        File::open(out)?.take(SQLITE_SIGNATURE.len() as u64).read_to_end(&mut start)?;
        ensure!(start != SQLITE_SIGNATURE, "that is a database, which the export would replace");
    }
    let folder = out.parent().context("that is not a file")?;
    fs::create_dir_all(folder)?;
    let draft = NamedTempFile::new_in(folder)?;
    let file = draft.reopen()?;
    let written = export.write(move || Exporter::new(format, BufWriter::new(file))).await?;
    draft.as_file().sync_all()?;
    draft.persist(out)?;
    Ok(written)
}

async fn write_directory(export: Export, out: &Path) -> Result<Written> {
    let tenant = out.join("global");
    ensure!(!tenant.exists(), "it holds a Genkit store already; name a new folder");
    fs::create_dir_all(out)?;
    let draft = TempDir::new_in(out)?;
    let (directory, drafted) = (draft.path().to_owned(), draft.path().join("global"));
    fs::create_dir(&drafted)?;
    let written = export.write(move || Ok(Exporter::genkit_directory(&directory))).await?;
    fs::rename(drafted, tenant)?;
    Ok(written)
}

fn describe(format: ExportFormat, written: Written) -> String {
    let content = match format {
        ExportFormat::DpoTrl | ExportFormat::DpoOpenai => counted(written.pairs, "pair"),
        _ => counted(written.snapshots, "snapshot"),
    };
    let mut text = format!("{content} from {}", counted(written.sessions, "conversation"));
    if written.unfit_pairs > 0 {
        text += &format!(
            "\nLeft out {}: a reply is unfinished, both are the same, or there is more than text.",
            counted(written.unfit_pairs, "pair")
        );
    }
    if written.replaced_ids > 0 {
        let ids = counted(written.replaced_ids, "id");
        text += &format!("\nReplaced {ids} that cannot be the name of a file.");
    }
    text
}
