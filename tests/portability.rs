//! A result does not depend on the platform's C library.

use glam::DVec3;
use serde_json::json;

use crate::support::house::House;
use crate::support::plan::room;
use crate::support::{Product, Ran, ply};

const FUNCTIONS: [&str; 12] =
    ["acos", "asin", "atan", "cbrt", "cos", "exp", "exp2", "log", "log10", "log2", "sin", "tan"];
const FUNCTIONS_OF_TWO: [&str; 3] = ["atan2", "hypot", "pow"];

/// Builds `other.so`, a maths library whose every result is a little off.
fn build_other_libm(product: &Product) {
    let mut source = "#define _GNU_SOURCE\n#include <dlfcn.h>\n".to_owned();
    for (number, suffix) in [("double", ""), ("float", "f")] {
        let signatures = [(&FUNCTIONS[..], &["a"][..]), (&FUNCTIONS_OF_TWO, &["a", "b"])];
        for (name, names) in signatures.into_iter().flat_map(|(all, names)| all.iter().map(move |name| (name, names))) {
            let parameters = Vec::from_iter(names.iter().map(|name| format!("{number} {name}"))).join(", ");
            source += &format!(
                "{number} {name}{suffix}({parameters}) {{
                   static {number} (*real)({parameters});
                   if (!real) real = dlsym(RTLD_NEXT, \"{name}{suffix}\");
                   return real({}) * 1.001;
                 }}\n",
                names.join(", ")
            );
        }
        source += &format!(
            "void sincos{suffix}({number} a, {number} *s, {number} *c) {{ *s = sin{suffix}(a); *c = cos{suffix}(a); }}\n"
        );
    }
    product.write("other.c", source);
    Ran::of(product.program("cc").args(["-shared", "-fPIC", "-fno-builtin", "other.c", "-o", "other.so"])).succeeded();
}

#[test]
fn a_log_replays_with_another_c_library() {
    let source = "function tick()
        state.t = (state.t or 0) + 0.01
        local t = state.t
        state.sum = math.sin(t) + math.cos(t) + math.tan(t) + math.exp(t) + math.log(t, 3) + math.atan(t, 2) + t ^ 0.3
        objects.push('crate', { state.sum / 100, 0, 0 })
      end";
    let objects = json!([
        { "id": "crate", "type": "shape", "transform": { "position": [3, 1, 0], "rotation": [10, 20, 30] },
          "components": [{ "name": "body" }] },
        { "components": [{ "name": "script", "source": source }] },
    ]);
    let mut yard = room(json!([]));
    yard["customLayers"] = json!([{ "id": "things", "awaited": true, "objects": objects }]);
    let product = Product::with([("yard", yard)]);
    product.write("house.ply", ply::splats(&House::random(7).splats(), DVec3::ZERO));
    build_other_libm(&product);

    for target in ["yard.json", "house.ply", "demo"] {
        let steps = json!([{ "move": { "forward": 1, "turn": 50, "ticks": 60 } }]);
        let run = product.walk(target, steps, &["--record", "walk.log"]);
        // With a home of its own, it has no cache to take the colliders from.
        let mut replay = product.command(&["replay", "walk.log", "--json"]);
        replay.env("LD_PRELOAD", product.path("other.so")).env("ENFILADE_HOME", product.path("other home"));
        assert_eq!(Ran::of(&mut replay).succeeded().json()["hash"], run["hash"], "{target}");
    }
}
