//! A conversation.

use std::cell::Cell;

use js_sys::{Function, Promise};
use remote_agent::{
    AgentInput, Chat, Choices, Lookup, ModelChoice, Replay, SnapshotId, Subscription, Task, Turn,
};
use wasm_bindgen::prelude::*;

use crate::agent::snapshot_id;
use crate::convert::{Thrown, argument, object, promise, to_js};
use crate::response::response_to_js;
use crate::turn::{TaskHandle, TurnHandle, stopped};
use crate::view::Shown;

/// One chat, with the JavaScript values that were last made of it.
#[wasm_bindgen]
pub struct ChatHandle {
    chat: Chat,
    shown: Cell<Option<Box<Shown>>>,
    subscription: Cell<Option<Subscription>>,
}

impl ChatHandle {
    pub(crate) fn new(chat: Chat) -> Self {
        Self { chat, shown: Cell::default(), subscription: Cell::default() }
    }

    /// Takes the values out while `read` runs, so that nothing is borrowed as it calls JavaScript.
    fn show(&self, read: fn(&mut Shown, &Chat) -> JsValue) -> JsValue {
        let mut shown = self.shown.take().unwrap_or_default();
        let value = read(&mut shown, &self.chat);
        self.shown.set(Some(shown));
        value
    }
}

#[wasm_bindgen]
impl ChatHandle {
    /// Calls `on_change` in the midst of every change, so it must only take note.
    pub fn watch(&self, on_change: Function) {
        let notify = move || drop(on_change.call0(&JsValue::UNDEFINED));
        self.subscription.set(Some(self.chat.subscribe(notify)));
    }

    /// The snapshot where it stands.
    #[wasm_bindgen(js_name = snapshotId)]
    pub fn snapshot_id(&self) -> JsValue {
        self.chat.snapshot_id().as_deref().into()
    }

    /// Its session.
    #[wasm_bindgen(js_name = sessionId)]
    pub fn session_id(&self) -> JsValue {
        self.chat.session_id().as_deref().into()
    }

    /// The history, and the questions that wait for their replies.
    pub fn messages(&self) -> JsValue {
        self.show(Shown::messages)
    }

    /// The custom state.
    pub fn state(&self) -> JsValue {
        self.show(Shown::state)
    }

    /// The artifacts.
    pub fn artifacts(&self) -> JsValue {
        self.show(Shown::artifacts)
    }

    /// What there is to draw.
    pub fn view(&self) -> JsValue {
        self.show(Shown::view)
    }

    /// Sends `input`, for one reply or several.
    pub fn variants(&self, input: &JsValue, choices: &JsValue) -> Result<JsValue, Thrown> {
        Ok(handles(self.chat.variants(read_input(input)?, read_choices(choices)?)))
    }

    /// Sends `input` to each lane.
    #[wasm_bindgen(js_name = sendToLanes)]
    pub fn send_to_lanes(&self, input: &JsValue, choices: &JsValue) -> Result<JsValue, Thrown> {
        Ok(handles(self.chat.lanes(read_choices(choices)?).send(read_input(input)?)))
    }

    /// The model and settings of each lane that the chat is in.
    #[wasm_bindgen(js_name = currentLanes)]
    pub fn current_lanes(&self) -> JsValue {
        self.chat.current_lanes().map(|lanes| to_js(lanes.choices())).unwrap_or_default()
    }

    /// Asks a snapshot's question again.
    pub fn regenerate(&self, id: &JsValue, choices: &JsValue) -> Result<JsValue, Thrown> {
        Ok(handles(self.chat.regenerate_variants(&snapshot_id(id)?, read_choices(choices)?)))
    }

    /// Asks another question in place of a snapshot's.
    pub fn edit(
        &self,
        id: &JsValue,
        input: &JsValue,
        choices: &JsValue,
    ) -> Result<JsValue, Thrown> {
        let (id, input) = (snapshot_id(id)?, read_input(input)?);
        Ok(handles(self.chat.edit_variants(&id, input, read_choices(choices)?)))
    }

    /// Has a model combine variants.
    pub fn merge(&self, ids: &JsValue, choice: &JsValue) -> Result<JsValue, Thrown> {
        let ids: Vec<SnapshotId> = argument("snapshotIds", ids)?;
        Ok(handles(vec![self.chat.merge(&ids, object("options", choice)?)]))
    }

    /// Adds a variant whose reply is `text`.
    #[wasm_bindgen(js_name = editReply)]
    pub fn edit_reply(&self, id: &JsValue, text: &JsValue) -> Result<Promise, Thrown> {
        let response = self.chat.edit_reply(&snapshot_id(id)?, &argument::<String>("text", text)?);
        Ok(promise(async { Ok(response_to_js(response.await?)) }))
    }

    /// Asks a branch's questions again.
    pub fn replay(&self, replay: &JsValue) -> Result<Promise, Thrown> {
        let response = self.chat.replay(object::<Replay>("replay", replay)?);
        Ok(promise(async { Ok(response_to_js(response.await?)) }))
    }

    /// Starts a turn in the background.
    pub fn detach(&self, input: &JsValue) -> Result<Promise, Thrown> {
        let task = self.chat.detach(read_input(input)?);
        Ok(promise(async { Ok(TaskHandle(task.await?).into()) }))
    }

    /// Stops the running turns.
    pub fn abort(&self) -> Promise {
        let stop = self.chat.abort();
        promise(async { stopped(stop.await) })
    }

    /// Chooses a variant.
    pub fn pick(&self, id: &JsValue) -> Result<Promise, Thrown> {
        Ok(moved(self.chat.pick(&snapshot_id(id)?)))
    }

    /// Moves to a snapshot.
    pub fn checkout(&self, id: &JsValue) -> Result<Promise, Thrown> {
        Ok(moved(self.chat.checkout(&snapshot_id(id)?)))
    }

    /// Moves to before the first message.
    #[wasm_bindgen(js_name = checkoutStart)]
    pub fn checkout_start(&self) -> Promise {
        moved(self.chat.checkout_start())
    }

    /// Moves to the branch below a snapshot.
    #[wasm_bindgen(js_name = checkoutBranch)]
    pub fn checkout_branch(&self, id: &JsValue) -> Result<Promise, Thrown> {
        Ok(moved(self.chat.checkout_branch(&snapshot_id(id)?)))
    }

    /// Moves to a snapshot or a session's head as the server has it now.
    pub fn restore(&self, lookup: &JsValue) -> Result<Promise, Thrown> {
        Ok(moved(self.chat.restore(object::<Lookup>("lookup", lookup)?)))
    }

    /// Loads more turns before those that it has.
    #[wasm_bindgen(js_name = loadEarlier)]
    pub fn load_earlier(&self, turns: &JsValue) -> Result<Promise, Thrown> {
        let (chat, turns) = (self.chat.clone(), argument::<u32>("turns", turns)?);
        Ok(promise(async move { Ok(chat.load_earlier(turns).await.map(|()| JsValue::UNDEFINED)?) }))
    }
}

fn read_input(input: &JsValue) -> Result<AgentInput, Thrown> {
    input.as_string().map_or_else(|| object("input", input), |text| Ok(text.into()))
}

fn read_choices(choices: &JsValue) -> Result<Choices, Thrown> {
    if choices.is_array() {
        argument::<Vec<ModelChoice>>("choices", choices).map(Choices::from)
    } else {
        argument::<u32>("choices", choices).map(|count| Choices::from(count as usize))
    }
}

fn handles(turns: Vec<Turn>) -> JsValue {
    turns.into_iter().map(|turn| JsValue::from(TurnHandle(turn))).collect::<js_sys::Array>().into()
}

fn moved(task: Task<()>) -> Promise {
    promise(async { Ok(task.await.map(|()| JsValue::UNDEFINED)?) })
}
