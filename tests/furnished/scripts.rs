//! Lua.

use serde_json::{Value, json};

use super::{furnished, object, position_of, reports, script, thing};
use crate::support::plan::story;
use crate::support::{events, outcomes};

#[test]
fn callbacks_come_in_order_and_reach_the_whole_api() {
    let source = r#"
        function init() report("init"); state.ticks = 0 end
        function tick() state.ticks = state.ticks + 1 end
        function enter(visitor) report("enter"); ui.text(visitor, "Hello") end
        function leave() report("leave") end
        function press(_, digit) report(digit) end
        function interact(visitor)
          local me = input.of(visitor)
          report(world.cast(me.eye, me.gaze).object)
          ui.window(visitor, { title = "Which?", choices = { "Up", "Away" } })
        end
        function answer(_, choice)
          flags.set("chose " .. choice)
          objects.move("lamp", { position = { 0, 5, 0 }, seconds = 0.5 })
          objects.push("crate", { 4, 0, 0 })
          sound.play("ding")
          after(0.2, "vanish", options.who)
        end
        function vanish(who) objects.show(who, false); report(state.ticks > 12) end
    "#;
    let product = furnished(json!([
        thing("desk", [0.0, 1.6, 3.0], json!({ "name": "script", "url": "desk.lua", "sounds": { "ding": "tone.wav" }, "options": { "who": "lamp" } })),
        thing("crate", [3.0, 0.2, 0.0], json!({ "name": "body" })),
        { "id": "lamp", "type": "light" },
    ]));
    product.write("desk.lua", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    product.write_tone("tone.wav", 0.1);
    let run = product.stroll(json!([{ "walkTo": [0, 2] }, { "press": 7 }, { "interact": true }, { "answer": 1 }, { "wait": 1 }, { "walkTo": [0, 0] }]));
    assert_eq!(
        reports(&run),
        json!(["init", "enter", 7, "desk", true, "leave"]),
        "{:?}",
        events(&run, "object:problem")
    );
    assert_eq!(
        (&run["flags"], &object(&run, "lamp")["visible"], position_of(&run, "lamp").y),
        (&json!(["chose 2"]), &json!(false), 5.0)
    );
    assert!(position_of(&run, "crate").x > 3.5 && events(&run, "sound:started").len() == 1);
}

#[test]
fn a_machine_goes_from_state_to_state_and_a_script_hears_of_the_last_visitor_leaving() {
    let source = r#"
        machine.define("shut", {
          shut = { interact = function() machine.go("open") end, finish = function() report("unlatched") end },
          open = { begin = function() report(machine.current()); ui.prompt("") end },
        })
        function shutdown() report("shutdown") end
    "#;
    let world = json!({ "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "yard", "map": "yard.json" }] });
    let product = furnished(json!([thing("gate", [0.0, 1.6, 1.0], script(source))]));
    product.write_yard("yard.json", &[]);
    product.write("world.json", world.to_string());
    let run = product.walk(
        ".",
        json!([{ "interact": true }, { "interact": true }, { "visit": "yard" }, { "wait": 0.1 }]),
        &["--strict"],
    );
    assert_eq!(
        (outcomes(&run), reports(&run)),
        (vec!["done", "refused", "done", "done"], json!(["unlatched", "open", "shutdown"]))
    );
}

#[test]
fn no_script_can_disturb_the_walk_or_another_script() {
    let steps = json!([{ "walk": 1 }, { "jump": true }, { "walkTo": [3, -2] }]);
    let witness = thing(
        "witness",
        [0.0, 5.0, 0.0],
        script("function init() after(1, 'say') end function say() report('alive') end"),
    );
    let (_, undisturbed) = furnished(json!([witness])).trace("hall.json", steps.clone());
    let rogues = [
        ("function tick()\nwhile true do end end", "E701 source:2"),
        ("while true do end", "E701 source:1"),
        ("function tick() while true do\npcall(function() while true do end end) end end", "E701 source:2"),
        ("function tick() while true do xpcall(error, function() while true do end end) end end", "E701 source:1"),
        ("function tick() local s = 'x' while true do s = s .. s end end", "E701 source:1"),
        ("function tick() pcall(string.rep, 'x', 1e9) end", "E701 source:1"),
        (
            "hoard = {} function tick() pcall(function() for i = 1, 200 do hoard[#hoard + 1] = ('x'):rep(999) .. i end end) end",
            "E701 source:1",
        ),
        ("function tick() (('a'):rep(300)):find(('a-'):rep(12) .. 'b') end", "E701 source:1"),
        ("function tick() table.move({}, 1, 1e15, 2) end", "E701 source:1"),
        ("local function f() return 1 + f() end function tick() f() end", "E701 source:1"),
        ("function tick() setmetatable({}, { __gc = function() while true do end end }) end", "E700 source:1"),
        ("function tick()\n\nio.open('hall.json') end", "E700 source:3"),
        ("function tick()\nobjects.move('nobody', {}) end", "E700 source:2"),
        ("function tick()\nend end", "E700 source:2"),
        ("function tick() state.me = state end", "E700 source: after tick"),
    ];
    let objects =
        rogues.iter().zip(0..).map(|((source, _), index)| thing(&format!("{index}"), [0.0, 5.0, 0.0], script(source)));
    let (run, trace) = furnished(objects.chain([witness]).collect()).trace("hall.json", steps);
    assert_eq!((trace, reports(&run)), (undisturbed, json!(["alive"])));
    let problems = story(&run, &["object:problem"], &["object", "code", "message"]);
    for (index, (source, expected)) in rogues.iter().enumerate() {
        let own = Vec::from_iter(problems.iter().filter(|line| line.starts_with(&format!("object:problem {index} "))));
        assert!(own.len() == 1 && expected.split(' ').all(|word| own[0].contains(word)), "{source}: {own:?}");
    }
}

#[test]
fn nothing_outside_can_be_reached() {
    let names = "io os package require load loadfile dofile debug coroutine collectgarbage warn";
    let source = format!(
        "function init() for name in ('{names}'):gmatch('%a+') do if _G[name] then report(name) end end report(tostring({{}}) .. type(('').dump)) end"
    );
    assert_eq!(
        reports(&furnished(json!([thing("spy", [0.0; 3], script(&source))])).stroll(json!([{ "wait": 0.1 }]))),
        json!(["tablenil"])
    );
}

#[test]
fn a_recording_with_scripts_and_props_replays_and_crashes_change_nothing() {
    let juggler = "function init() state.kicks = 0 after(0.3, 'kick') end
        function kick()
          for name in pairs({ a = 1, b = 2, c = 3 }) do objects.push(name, { math.random() - 0.5, 3 * math.random(), 0 }) end
          state.kicks = state.kicks + 1
          flags.set('kick ' .. state.kicks)
          after(0.7, 'kick')
        end";
    let prop = |id, y| thing(id, [0.05 * y, y, 1.2], json!({ "name": "body", "bounce": 0.5 }));
    let product =
        furnished(json!([prop("a", 0.2), prop("b", 0.7), prop("c", 1.3), thing("juggler", [9.0; 3], script(juggler))]));
    let steps = json!([{ "wait": 1 }, { "interact": true }, { "walk": 0.5 }, { "interact": true }, { "wait": 2 }]);
    let run = product.walk("hall.json", steps.clone(), &["--strict", "--record", "log", "--threads", "1"]);
    assert!(events(&run, "prop:released").len() == 1 && run["flags"].as_array().unwrap().len() > 3, "{run}");
    let replay = product.json(&["replay", "log"]);
    assert_eq!((&replay["hash"], &replay["diverged"], &replay["complete"]), (&run["hash"], &Value::Null, &json!(true)));
    assert_eq!(product.walk("hall.json", steps.clone(), &["--threads", "4"])["hash"], run["hash"]);

    let panics = [40, 41, 100].map(|tick| json!({ "actor": "behaviours/*", "fault": "panic", "at": tick }));
    product.write("faults.json", json!(panics).to_string());
    let crashed = product.walk("hall.json", steps.clone(), &["--strict", "--faults", "faults.json", "--record", "log"]);
    assert_eq!((events(&crashed, "actor:restarted").len(), &crashed["flags"]), (3, &run["flags"]));
    assert_eq!((&crashed["objects"], &crashed["hash"]), (&run["objects"], &run["hash"]));
    assert_eq!(product.json(&["replay", "log"])["hash"], crashed["hash"]);
    for seed in ["1", "2", "3", "4"] {
        let shaken = product.walk("hall.json", steps.clone(), &["--chaos", seed, "--record", "log"]);
        assert_eq!(product.json(&["replay", "log"])["hash"], shaken["hash"], "chaos {seed}");
    }
}

#[cfg(unix)]
#[test]
fn a_script_that_is_loaded_again_keeps_its_state_and_one_that_failed_gets_another_chance() {
    let product =
        furnished(json!([thing("counter", [0.0, 1.6, 1.0], json!({ "name": "script", "url": "count.lua" }))]));
    let counting_by = |step: &str| {
        product.write("count.lua", format!("function interact() state.n = (state.n or 0) + {step} report(state.n) end"))
    };
    counting_by("1");
    let mut visitor = crate::support::shared::Guest::of(&mut product.command(&[
        "run",
        "hall.json",
        "--script",
        "-",
        "--record",
        "log",
    ]));
    for step in ["10", "nil", "100", "end end", "1000"] {
        visitor.step(json!({ "interact": true }));
        counting_by(step);
        visitor.step(json!({ "reload": true }));
    }
    assert_eq!(reports(&visitor.last), json!([1, 11, 111, 211]));
    assert!(visitor.finish().succeeded().stderr.contains("count.lua:1"));
    assert_eq!(product.json(&["replay", "log"])["complete"], true);
}

#[test]
fn a_prop_slides_by_its_own_friction_whatever_else_is_on_the_same_floor() {
    let kicked = |id: &str, x: f64, friction: f64| {
        let source =
            format!("function init() after(0.1, 'kick') end function kick() objects.push('{id}', {{ 0, 0, 2 }}) end");
        let mut prop = thing(id, [x, 0.2, 3.0], json!({ "name": "body", "friction": friction }));
        prop["components"].as_array_mut().unwrap().push(script(&source));
        prop
    };
    let ice = kicked("ice", -3.0, 0.0);
    let rubber = kicked("rubber", 3.0, 1.0);
    for objects in [json!([ice, rubber]), json!([rubber, ice])] {
        let run = furnished(objects).stroll(json!([{ "wait": 1 }]));
        let [far, near] = ["ice", "rubber"].map(|id| super::position_of(&run, id).z - 3.0);
        assert!((far - 1.75).abs() < 0.1 && (near - 0.18).abs() < 0.05, "{far} and {near}");
    }
}

#[test]
fn powers_work_as_in_plain_lua() {
    let source = r#"function init()
        local twice = setmetatable({}, { __pow = function(a, b) return type(a) .. type(b) end })
        report({ 2 ^ 3 ^ 2, -2 ^ 2, 2 ^ -1, (1 + 1) ^ (2 ^ 1), "3" ^ 2, twice ^ 2, 2 ^ twice, ("a^b"):match("[^a]+") })
        report((pcall(function() return nil ^ 2 end)))
      end"#;
    let run = furnished(json!([thing("sum", [0.0; 3], script(source))])).stroll(json!([{ "wait": 0.1 }]));
    assert_eq!(reports(&run), json!([[512.0, -4.0, 0.5, 4.0, 9.0, "tablenumber", "numbertable", "^b"], false]));
}
