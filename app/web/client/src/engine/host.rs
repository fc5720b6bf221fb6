//! The JavaScript object that an engine calls. `app/web/src/worker/host.ts` describes each method.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::ImageData;

#[wasm_bindgen]
extern "C" {
    /// The engine's worker.
    #[derive(Clone, Debug)]
    #[wasm_bindgen(typescript_type = "any")]
    pub type EngineHost;

    #[wasm_bindgen(method, js_name = startLoad)]
    pub(super) fn start_load(this: &EngineHost, id: u32, job: &[u8], is_world: bool);
    #[wasm_bindgen(method, js_name = cancelLoad)]
    pub(super) fn cancel_load(this: &EngineHost, id: u32);
    #[wasm_bindgen(method, js_name = needFull)]
    pub(super) fn need_full(this: &EngineHost);
    #[wasm_bindgen(method)]
    pub(super) fn emit(this: &EngineHost, event: &str);
    #[wasm_bindgen(method)]
    pub(super) fn warn(this: &EngineHost, warning: &str);
    #[wasm_bindgen(method, js_name = openLink)]
    pub(super) fn open_link(this: &EngineHost, url: &str);
    #[wasm_bindgen(method, js_name = showPixels)]
    pub(super) fn show_pixels(this: &EngineHost, pixels: &[u8], width: u32);
    #[wasm_bindgen(method, js_name = addPicture)]
    pub(super) fn add_picture(this: &EngineHost, pixels: &[u8], width: u32);
    #[wasm_bindgen(method, js_name = addSound)]
    pub(super) fn add_sound(this: &EngineHost, file: u32, bytes: &[u8]);
    #[wasm_bindgen(method, js_name = removeSound)]
    pub(super) fn remove_sound(this: &EngineHost, file: u32);
    #[wasm_bindgen(method, js_name = takeVideoFrame)]
    pub(super) fn take_video_frame(this: &EngineHost, url: &str, seconds: f64) -> Option<ImageData>;
    #[wasm_bindgen(method)]
    pub(super) fn connect(this: &EngineHost);
    #[wasm_bindgen(method)]
    pub(super) fn transmit(this: &EngineHost, message: &[u8]);
    #[wasm_bindgen(method)]
    pub(super) fn disconnect(this: &EngineHost);
    #[wasm_bindgen(method)]
    fn timer(this: &EngineHost, seconds: f64) -> Promise;
}

impl EngineHost {
    /// Lets the worker's other tasks run for a while.
    pub(super) async fn sleep(&self, seconds: f64) {
        _ = JsFuture::from(self.timer(seconds)).await;
    }
}
