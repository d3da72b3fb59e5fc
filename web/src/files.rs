//! Files on their way in and out of the browser.

use std::time::Duration;

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use remote_agent::Upload;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DataTransfer, File, FileList, HtmlElement, HtmlInputElement, Url};

/// A browser may open a download's address some time after the click.
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(60);

#[wasm_bindgen]
extern "C" {
    type Dropped;
    #[wasm_bindgen(method, getter)]
    fn items(this: &Dropped) -> JsValue;

    type Item;
    #[wasm_bindgen(method, js_name = webkitGetAsEntry)]
    fn entry(this: &Item) -> Option<Entry>;

    type Entry;
    #[wasm_bindgen(method, getter, js_name = isDirectory)]
    fn is_directory(this: &Entry) -> bool;
}

/// The files of a list.
pub fn all(list: Option<FileList>) -> Vec<File> {
    (0..).map_while(|index| list.as_ref()?.item(index)).collect()
}

/// The files that were chosen in `field`, which is emptied so that they can be chosen again.
pub fn take(field: &HtmlInputElement) -> Vec<File> {
    let files = all(field.files());
    field.set_value("");
    files
}

/// Whether a folder is among what was dropped. It is listed as a file that cannot be read.
pub fn has_folder(data: &DataTransfer) -> bool {
    let items = Array::from(&data.unchecked_ref::<Dropped>().items());
    items
        .iter()
        .any(|item| item.unchecked_ref::<Item>().entry().is_some_and(|it| it.is_directory()))
}

/// A file as the client uploads it, which is without reading it into memory.
#[cfg(target_arch = "wasm32")]
pub fn upload(file: File) -> Upload {
    Blob::from(file).into()
}

/// Outside a browser the app is only linted.
#[cfg(not(target_arch = "wasm32"))]
pub fn upload(_: File) -> Upload {
    unreachable!("only a browser has files")
}

/// A file that the browser keeps as it grows, on disk if it is large.
#[derive(Default)]
pub struct Pieces(Array);

impl Pieces {
    /// Adds to its end.
    pub fn push(&self, bytes: &[u8]) -> Result<(), JsValue> {
        let piece = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))?;
        self.0.push(&piece);
        Ok(())
    }

    /// Hands it to the browser as a download.
    pub fn save(self, name: &str) -> Result<(), JsValue> {
        let url = Url::create_object_url_with_blob(&Blob::new_with_blob_sequence(&self.0)?)?;
        let link: HtmlElement = document().create_element("a")?.unchecked_into();
        link.set_attribute("href", &url)?;
        link.set_attribute("download", name)?;
        link.click();
        set_timeout(move || drop(Url::revoke_object_url(&url)), DOWNLOAD_PATIENCE);
        Ok(())
    }
}
