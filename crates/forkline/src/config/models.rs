//! `[models."PROVIDER/NAME"]`: how each model is reached, and what it costs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result};
use forkline::ConnectError;
use forkline::model::{Model, Prices, ProviderError, ProviderOptions};

use super::file::Place;

#[derive(Clone)]
pub struct Priced {
    pub model: Arc<dyn Model>,
    pub prices: Option<Prices>,
}

/// Connects each model once, however many agents use it.
pub struct Models<'a> {
    tables: Place<'a>,
    connected: HashMap<String, Priced>,
}

impl<'a> Models<'a> {
    pub fn new(tables: Place<'a>) -> Self {
        Self { tables, connected: HashMap::new() }
    }

    /// The model called `name`. `blame` makes the error for a fault that is not in its table.
    pub fn get(&mut self, name: &str, blame: impl Fn(Error) -> Error) -> Result<Priced> {
        if let Some(priced) = self.connected.get(name) {
            return Ok(priced.clone());
        }
        let table = self.tables.at(name);
        let prices = read_prices(&table.at("prices"))?;
        let model = connect(name, &table, &blame)?;
        // Two spellings of the local model would load it twice.
        if let Some((other, _)) = self.connected.iter().find(|it| it.1.model.name() == model.name())
        {
            let problem = format!("'{other}' and '{name}' are both {}; use one name", model.name());
            return Err(blame(Error::msg(problem)));
        }
        Ok(self.connected.entry(name.to_owned()).or_insert(Priced { model, prices }).clone())
    }
}

fn connect(
    name: &str,
    table: &Place<'_>,
    blame: &dyn Fn(Error) -> Error,
) -> Result<Arc<dyn Model>> {
    if forkline::is_local_model(name) {
        if let Some((_, place)) = table.entries().into_iter().find(|(key, _)| *key != "prices") {
            return Err(place.mistake("a local model takes only `prices`"));
        }
        return forkline::connect(&local_name(name, table.folder())).map_err(|it| blame(it.into()));
    }
    let options: ProviderOptions = table.read_table(&["prices"])?;
    if options.api_key.is_some() && options.api_key_env.is_some() {
        return Err(table.at("api_key").mistake("set this or `api_key_env`, not both"));
    }
    let with_variable = |key: &&str| table.at(key).text().is_some_and(|text| text.contains("${"));
    if let Some(key) = ["api_key", "base_url", "api_version"].into_iter().find(with_variable) {
        let problem = "variables are not filled in here; a key's goes in `api_key_env`";
        return Err(table.at(key).mistake(problem));
    }
    let chosen_variable = options.api_key_env.clone();
    forkline::connect_with(name, options).map_err(|error| match &error {
        ConnectError::Provider(ProviderError::Missing { variable, .. })
            if Some(variable) == chosen_variable.as_ref() =>
        {
            // Some keys are made of the same characters as a name, but none is all in capitals.
            let problem = match variable.contains(char::is_lowercase) {
                true => "no variable of this name is set; write the name here, not the key".into(),
                false => format!("the variable {variable} is not set"),
            };
            table.at("api_key_env").mistake(problem)
        }
        ConnectError::Provider(ProviderError::Invalid { setting, problem, .. })
            if table.at(setting).exists() =>
        {
            table.at(setting).mistake(problem)
        }
        _ => blame(error.into()),
    })
}

/// `local/PATH` with the path taken from `folder`, and never from the working folder.
fn local_name(name: &str, folder: &Path) -> String {
    match name.strip_prefix("local/") {
        Some(path) if folder.join(path).is_dir() || Path::new(path).is_dir() => {
            format!("local/{}", folder.join(path).display())
        }
        _ => name.to_owned(),
    }
}

fn read_prices(table: &Place<'_>) -> Result<Option<Prices>> {
    if !table.exists() {
        return Ok(None);
    }
    let numbers: HashMap<String, f64> = table.read_table(&[])?;
    match table.entries().iter().find(|(key, _)| !(0.0..f64::INFINITY).contains(&numbers[*key])) {
        Some((_, place)) => Err(place.mistake("a price must be a number, 0 or more")),
        None => table.read_table(&[]).map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::file::File;

    #[test]
    fn a_model_that_is_asked_for_twice_is_connected_once() {
        let text = "[models.'vllm/m']\nbase_url = 'http://model.invalid'";
        let file = File::parse(Path::new("agents.toml"), text).unwrap();
        let mut models = Models::new(file.root().at("models"));
        let mut get = || models.get("vllm/m", |error| error).unwrap().model;
        assert!(Arc::ptr_eq(&get(), &get()));
    }

    #[test]
    fn a_local_folder_is_relative_to_the_file() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let expected = format!("local/{}", folder.join("config").display());
        assert_eq!(local_name("local/config", &folder), expected);
        assert_eq!(local_name("local/owner/repo", &folder), "local/owner/repo");
    }
}
