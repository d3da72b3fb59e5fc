//! How a question is asked: for how many replies, of which models, as variants or lanes.

use leptos::prelude::*;
use remote_agent::protocol::ModelInfo;
use remote_agent::{ChatView, ModelChoice};

use crate::browser;

/// The most replies that fit side by side.
pub const MAX_COLUMNS: usize = 4;

const DEFAULT_COLUMNS: usize = 2;

/// The settings under the composer. The count and the models are kept for later visits.
#[derive(Clone, Copy)]
pub struct Columns {
    /// How many replies a question gets.
    pub count: RwSignal<usize>,
    /// Whether each column continues its own history.
    pub lanes: RwSignal<bool>,
    models: RwSignal<Vec<String>>,
}

impl Columns {
    pub(super) fn new(view: RwSignal<ChatView>) -> Self {
        let saved = browser::load("variants").parse().ok();
        let count = saved.filter(|count| (1..=MAX_COLUMNS).contains(count));
        let columns = Self {
            count: RwSignal::new(count.unwrap_or(DEFAULT_COLUMNS)),
            lanes: RwSignal::new(false),
            models: RwSignal::new(browser::load("models").lines().map(str::to_owned).collect()),
        };
        Effect::new(move |_| browser::save("variants", &columns.count.get().to_string()));
        Effect::new(move |_| browser::save("models", &columns.models.read().join("\n")));
        let lanes_on_screen = Memo::new(move |_| {
            let view = view.read();
            let lanes = view.turns.iter().filter(|_| view.has_lanes);
            lanes.map(|turn| turn.provenance().model.unwrap_or_default()).collect::<Vec<_>>()
        });
        Effect::new(move || columns.adopt_lanes(lanes_on_screen.get()));
        columns
    }

    /// A chat that is in lanes goes on in the same ones, and any other chat does not.
    fn adopt_lanes(self, models: Vec<String>) {
        self.lanes.set(!models.is_empty());
        if !models.is_empty() {
            self.count.set(models.len());
            self.models.set(models);
        }
    }

    /// The model of a column: the chosen one if the agent still has it, or else its default.
    pub fn model(self, column: usize, offered: &[ModelInfo]) -> Option<&ModelInfo> {
        let models = self.models.read();
        offered.iter().find(|model| Some(&model.name) == models.get(column)).or(offered.first())
    }

    /// Chooses the model of a column.
    pub fn set_model(self, column: usize, name: String) {
        let mut models = self.models.write();
        let length = models.len().max(column + 1);
        models.resize(length, String::new());
        models[column] = name;
    }

    /// Turns lanes on or off. Lanes are for comparing models, so they start with different ones.
    pub fn set_lanes(self, is_on: bool, offered: &[ModelInfo]) {
        self.lanes.set(is_on);
        let is_like_first = |column| self.model(column, offered) == self.model(0, offered);
        if is_on && (1..self.count.get_untracked()).all(is_like_first) {
            let names = offered.iter().cycle().take(MAX_COLUMNS).map(|model| model.name.clone());
            self.models.set(names.collect());
        }
    }

    pub(super) fn choices(self, offered: &[ModelInfo]) -> Vec<ModelChoice> {
        let choice = |column| self.model(column, offered).map(|model| model.name.as_str().into());
        (0..self.count.get_untracked()).map(|it| choice(it).unwrap_or_default()).collect()
    }
}
