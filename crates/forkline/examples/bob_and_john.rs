//! Forks one snapshot twice. Each branch knows only its own name.

mod shared;

use forkline::Store;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let agent = shared::assistant(Store::memory()?)?.client();
    let hello = agent.chat().send_stream("Hello!");
    println!("{}", hello.response().await?.text());

    for name in ["Bob", "John"] {
        let branch = agent.chat_from(hello.snapshot_id());
        branch.send(format!("My name is {name}.")).await?;
        println!("{name}'s branch: {}", branch.send("What is my name?").await?.text());
    }
    Ok(())
}
