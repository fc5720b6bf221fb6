//! Settings, layer over layer.

use crate::support::{Product, Ran, vector};

fn walk_a_second(product: &Product, variable: Option<&str>, flags: &[&str]) -> Ran {
    product.write_yard("yard.json", &[]);
    product.write("script.json", r#"[{"walk": 1}]"#);
    let mut command = product.command(&[&["run", "yard.json", "--script", "script.json", "--json"], flags].concat());
    Ran::of(command.envs(variable.map(|speed| ("ENFILADE_VISITOR__SPEED", speed))))
}

#[test]
fn each_layer_overrides_the_one_below() {
    let product = Product::new();
    let speed = |variable, flags| {
        (vector(&walk_a_second(&product, variable, flags).succeeded().json()["position"]).z * 100.0).round() / 100.0
    };
    assert_eq!(speed(None, &[]), 2.5);
    product.write("home/config.toml", "\u{feff}[visitor]\r\nspeed = 1 # slow\r\n");
    assert_eq!(speed(None, &[]), 1.0);
    assert_eq!(speed(Some("3.5"), &[]), 3.5);
    assert_eq!(speed(Some("3.5"), &["--set", "visitor.speed=4"]), 4.0);
}

#[test]
fn a_wrong_setting_is_named_with_its_source() {
    let product = Product::new();
    walk_a_second(&product, Some("fast"), &[]).failed(1, &["E002", "environment", "visitor.speed", "fast"]);
    walk_a_second(&product, None, &["--set", "visitor.radius=0"])
        .failed(1, &["E002", "--set", "visitor.radius", "0.02"]);
    product.write("home/config.toml", "[visitor]\nspeed = 1,5\n");
    walk_a_second(&product, None, &[]).failed(1, &["E002", "config.toml", "line 2"]);
    product.write("home/config.toml", "[visitor]\nsped = 1\n");
    assert!(walk_a_second(&product, None, &[]).succeeded().stderr.contains("visitor.sped: there is no such setting"));
}
