//! Streams two replies at once, picks one and goes on.

mod shared;

use forkline::{Parts, Store};
use futures_util::{StreamExt, stream};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let chat = shared::assistant(Store::memory()?)?.chat();
    let variants = chat.variants("Suggest a name for my cat.", 2);

    let numbered = variants.iter().zip(1..);
    let mut chunks = stream::select_all(
        numbered.map(|(turn, number)| turn.stream().map(move |it| (number, it))),
    );
    while let Some((number, chunk)) = chunks.next().await {
        println!("{number}: {:?}", chunk?.text());
    }

    chat.pick(&variants[1].snapshot_id()).await?;
    println!("{}", chat.send("Why that name?").await?.text());
    Ok(())
}
