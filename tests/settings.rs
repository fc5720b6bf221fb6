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

#[test]
fn a_value_is_read_however_it_is_typed() {
    let product = Product::new();
    let distance = |ran: Ran| (vector(&ran.succeeded().json()["position"]).z * 100.0).round() / 100.0;
    for flag in ["visitor.speed=.5", "visitor.speed= 0.5 ", "visitor.speed=5e-1", "visitor={speed = 0.5}"] {
        assert_eq!(distance(walk_a_second(&product, None, &["--set", flag])), 0.5, "{flag}");
    }
    for flag in ["interface.language=fr", "interface.language=\"fr\"", "loading.retries=07", "graphics.vsync=false"] {
        assert_eq!(walk_a_second(&product, None, &["--set", flag]).succeeded().stderr, "", "{flag}");
    }
    for file in ["visitor.speed = 2", "visitor = { speed = 2.0 }"] {
        product.write("home/config.toml", file);
        assert_eq!(distance(walk_a_second(&product, None, &[])), 2.0, "{file}");
    }
    for value in ["inf", "nan", "[1]", "2027-01-01", "true"] {
        product.write("home/config.toml", format!("[visitor]\nspeed = {value}"));
        walk_a_second(&product, None, &[]).failed(1, &["E002", "config.toml", "visitor.speed"]);
    }
}
