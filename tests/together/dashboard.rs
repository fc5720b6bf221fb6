//! The dashboard, in Chromium.

use serde_json::json;

use super::abbey;
use crate::support::browser::Browser;
use crate::support::shared::{ADMIN, Guest, Host, eventually};

#[test]
fn the_dashboard_shows_a_live_world_as_text_and_edits_it() {
    const ENTER: char = '\u{e007}';
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let browser = Browser::start(&product);
    let mut guest = Guest::join(&product, &host.url, MARKUP, &[]);
    browser.post("url", json!({ "url": format!("{}/admin", host.url) }));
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
