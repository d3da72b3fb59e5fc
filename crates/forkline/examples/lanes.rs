//! Runs two lanes, each continuing its own history, and finds them again after a reload.

mod shared;

use forkline::{ModelChoice, Store};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let agent = shared::assistant(Store::memory()?)?;
    // A lane may also name a model of its own: `chat.lanes(["openai/x", "googleai/y"])`.
    let at = |temperature: f64| {
        let config = [("temperature".into(), temperature.into())].into_iter().collect();
        ModelChoice { model: None, config: Some(config) }
    };
    let first = agent.chat().lanes([at(0.0), at(1.0)]).send("Suggest a name for my cat.");
    first[0].response().await?;

    let reloaded = agent.client().load_chat(first[0].snapshot_id()).await?;
    let lanes = reloaded.current_lanes().expect("the snapshot is in a lane");
    for (turn, lane) in lanes.send("Spell that name.").iter().zip(1..) {
        for message in turn.response().await?.messages() {
            println!("lane {lane}, {}: {}", message.role, message.text());
        }
    }
    Ok(())
}
