//! The dashboard, in Chromium.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::abbey;
use crate::support::shared::{ADMIN, Guest, Host, eventually, http};
use crate::support::{Product, Running};

/// A headless Chromium, driven by WebDriver.
struct Browser {
    address: String,
    session: String,
    _driver: Running,
}

impl Browser {
    fn start(product: &Product) -> Self {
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
    fn post(&self, path: &str, body: Value) -> Value {
        http(&self.address, "POST", &format!("/session/{}/{path}", self.session), &[], &body.to_string())
            .expect(200)
            .json()["value"]
            .take()
    }

    fn evaluate(&self, expression: &str) -> Value {
        self.post("execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// Waits until something that matches is shown, with these words in it.
    #[track_caller]
    fn shows(&self, selector: &str, words: &str) {
        let is_it = format!("it => it.checkVisibility() && it.textContent.includes({})", json!(words));
        let expression = format!("[...document.querySelectorAll({})].some({is_it})", json!(selector));
        eventually(&format!("{selector} with {words:?}"), || (self.evaluate(&expression) == true).then_some(()));
    }

    #[track_caller]
    fn act(&self, selector: &str, action: &str, body: Value) {
        self.shows(selector, "");
        let element = self.post("element", json!({ "using": "css selector", "value": selector }));
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("element/{id}/{action}"), body);
    }

    fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    fn fill(&self, selector: &str, text: &str) {
        self.act(selector, "clear", json!({}));
        self.act(selector, "value", json!({ "text": text }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http(&self.address, "DELETE", &format!("/session/{}", self.session), &[], "");
    }
}

#[test]
fn the_dashboard_shows_a_live_world_as_text_and_edits_it() {
    const ENTER: char = '\u{e007}';
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let product = abbey();
    let (host, browser) = (Host::start(&product, &["."]), Browser::start(&product));
    let mut guest = Guest::join(&product, &host.url, MARKUP, &[]);
    browser.post("url", json!({ "url": host.url }));
    browser.fill("#token", &format!("wrong{ENTER}"));
    browser.shows("#sign-in [role=alert]", "token");
    assert_eq!(browser.evaluate("document.body.innerText.includes('garden')"), false);
    browser.fill("#token", &format!("{ADMIN}{ENTER}"));
    for selector in [
        "[data-layer=vault]",
        "[data-corridor=stairs]",
        "#plan[data-shows=hall]",
        "[data-actor='physics/garden']",
        "[data-actor='session/1']",
    ] {
        browser.shows(selector, "");
    }
    browser.shows("#dashboard", MARKUP);

    let marker =
        || browser.evaluate("document.querySelector('#plan [data-visitor]')?.getBoundingClientRect().x").as_f64();
    let before = eventually("her on the plan", marker);
    guest.step(json!({ "walkTo": [3, 0] }));
    eventually("her move", || marker().filter(|x| (x - before).abs() > 20.0));
    browser.shows("#audit [data-action='waypoint:unlock']", "hall/font");

    browser.click("[data-layer=garden]");
    browser.shows("#plan[data-shows=garden]", "");
    browser.fill("#layer-form [name=displayName]", "<i>Cloister</i>");
    browser.click("#layer-form [type=submit]");
    browser.shows("#layer-form [role=status]", "Saved");
    assert_eq!(host.get("layers/garden")["displayName"], "<i>Cloister</i>");
    browser.shows("#audit [data-action='layer:change']", "Cloister");
    browser.fill("#layer-form [name=requirements]", "waypoint:hall/none");
    browser.click("#layer-form [type=submit]");
    browser.shows("#layer-form", "no waypoint");

    assert_eq!(browser.evaluate("document.querySelectorAll('#dashboard img, #dashboard i').length"), 0);
    let foreign = "performance.getEntriesByType('resource').filter(it => !it.name.startsWith(location.origin)).length";
    assert_eq!(browser.evaluate(foreign), 0);
    let log = browser.post("se/log", json!({ "type": "browser" }));
    // The wrong token and the wrong requirement were refused, as they should be.
    assert!(log.as_array().unwrap().iter().all(|entry| entry["source"] == "network"), "{log:#}");
}
