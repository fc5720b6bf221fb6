//! A headless Chromium, driven by WebDriver.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::shared::{eventually, http};
use super::{Product, Running};

pub struct Browser {
    address: String,
    session: String,
    _driver: Running,
}

impl Browser {
    pub fn start(product: &Product) -> Self {
        let mut driver = product.program("chromedriver");
        driver.arg("--port=0").env("HOME", product.path("browser")).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = Running(driver.spawn().expect("chromedriver is missing; use tests/run"));
        let mut lines = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port =
            lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
        let address = format!("127.0.0.1:{}", port.unwrap());
        // It is kept from looking up any name, for itself or for the page.
        let flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --window-size=1360,1000";
        let flags =
            Vec::from_iter(flags.split(' ').chain(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]));
        let wanted = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "ALL" } });
        let reply =
            http(&address, "POST", "/session", &[], &json!({ "capabilities": { "alwaysMatch": wanted } }).to_string());
        Self {
            session: reply.expect(200).json()["value"]["sessionId"].as_str().unwrap().to_owned(),
            address,
            _driver: driver,
        }
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        http(&self.address, "POST", &format!("/session/{}/{path}", self.session), &[], &body.to_string())
            .expect(200)
            .json()["value"]
            .take()
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// Waits until something that matches is shown, with these words in it.
    #[track_caller]
    pub fn shows(&self, selector: &str, words: &str) {
        let is_it = format!("it => it.checkVisibility() && it.textContent.includes({})", json!(words));
        let expression = format!("[...document.querySelectorAll({})].some({is_it})", json!(selector));
        eventually(&format!("{selector} with {words:?}"), || (self.evaluate(&expression) == true).then_some(()));
    }

    #[track_caller]
    pub fn act(&self, selector: &str, action: &str, body: Value) {
        self.shows(selector, "");
        let element = self.post("element", json!({ "using": "css selector", "value": selector }));
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("element/{id}/{action}"), body);
    }

    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    pub fn fill(&self, selector: &str, text: &str) {
        self.act(selector, "clear", json!({}));
        self.act(selector, "value", json!({ "text": text }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http(&self.address, "DELETE", &format!("/session/{}", self.session), &[], "");
    }
}
