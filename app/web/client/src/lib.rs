//! Enfilade in a browser. A module is instantiated in two kinds of Web Worker, and never on the page's thread.
//!
//! An `Engine` has the runtime, the explorer and a `Display`. It hands each load to the page, which fetches the files
//! and has another worker call [`load`], so that neither the page nor the walk waits for a decoder. A `Guest` joins the
//! engine to a shared world. `app/web/src` has the other side of each interface, and `docs/architecture.md` the whole.

#![cfg(target_family = "wasm")]

#[cfg(feature = "engine")]
pub mod engine;
mod loader;

use enfilade_assets::json::parse;
pub use loader::load;
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// Has each panic's message passed to a function, just before the module traps.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(listener: js_sys::Function) {
    std::panic::set_hook(Box::new(move |panic| _ = listener.call1(&JsValue::NULL, &panic.to_string().into())));
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
