//! Reads a conversation back from its file, given only a snapshot's id.

mod shared;

use forkline::Store;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("chats.db");

    let id = {
        let turn = shared::assistant(Store::open(&file)?)?.chat().send_stream("My name is Bob.");
        turn.response().await?;
        turn.snapshot_id()
    };

    let chat = shared::assistant(Store::open(&file)?)?.client().load_chat(id).await?;
    chat.send("What is my name?").await?;
    for message in chat.messages() {
        println!("{}: {}", message.role, message.text());
    }
    Ok(())
}
