//! Edits, replays, regenerates, merges, compares and deletes, then prints the tree.

mod shared;

use forkline::{ModelChoice, Replay, Store};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let agent = shared::assistant(Store::memory()?)?.client();
    let chat = agent.chat();
    // A turn has its id from the start, and a send waits for the one before it.
    let bob = chat.send_stream("My name is Bob.").snapshot_id();
    let asked = chat.send_stream("What is my name?");
    asked.response().await?;
    let asked = asked.snapshot_id();

    let john = chat.edit(&bob, "My name is John.");
    john.response().await?;
    let onto = Some(john.snapshot_id());
    let replayed =
        chat.replay(Replay { from: asked.clone(), to: asked.clone(), onto, ..Replay::default() });
    let replayed = replayed.await?.snapshot_id().cloned().expect("the agent has a store");
    for span in agent.compare(&asked, &replayed).await?.diff {
        println!("{:?}: {:?}", span.kind, span.text);
    }

    let again = chat.regenerate(&asked, ModelChoice::default()).snapshot_id();
    chat.merge(&[asked.clone(), again.clone()], ModelChoice::default()).response().await?;
    chat.edit_reply(&asked, "You are Bob, of course.").await?;
    agent.delete_branch(&again).await?;

    let tree = agent.tree(&chat.session_id().expect("a turn has ended")).await?;
    for root in tree.roots() {
        for node in tree.subtree(&root.snapshot_id) {
            let indent = "  ".repeat(tree.path(&node.snapshot_id).len() - 1);
            println!("{indent}[{}] {} -> {}", node.origin, node.question, node.preview);
        }
    }
    Ok(())
}
