//! Makes Lua's maths give the same results on every platform. Lua's own `math` library and its `^` operator call the
//! platform's C library.

use enfilade_messages::maths::PortableMaths;
use mlua::{Lua, Table};

/// The name of the local variable through which a [rewritten](with_portable_powers) script computes powers.
/// `sandbox.lua` supplies its value.
const POWER: &str = "_ENFILADE_POWER";

/// Replaces the functions of `math` that could round differently.
pub(super) fn install(lua: &Lua) -> mlua::Result<()> {
    let math: Table = lua.globals().get("math")?;
    let functions = [
        ("acos", f64::portable_acos as fn(f64) -> f64),
        ("asin", f64::portable_asin),
        ("cos", f64::portable_cos),
        ("exp", f64::portable_exp),
        ("sin", f64::portable_sin),
        ("tan", f64::portable_tan),
    ];
    for (name, function) in functions {
        math.set(name, lua.create_function(move |_, x: f64| Ok(function(x)))?)?;
    }
    math.set("atan", lua.create_function(|_, (y, x): (f64, Option<f64>)| Ok(y.portable_atan2(x.unwrap_or(1.0))))?)?;
    let log = |_: &Lua, (x, base): (f64, Option<f64>)| {
        Ok(match base {
            None => x.portable_ln(),
            Some(2.0) => x.portable_log2(),
            Some(10.0) => x.portable_log10(),
            Some(base) => x.portable_ln() / base.portable_ln(),
        })
    };
    math.set("log", lua.create_function(log)?)
}

/// Rewrites each `a ^ b` in a script as `a ^ POWER ^ b`, where `POWER` is the script's first argument.
///
/// The operator cannot be overloaded for numbers. But it is right-associative, so the `__pow` metamethod of a table in
/// the middle is given first `b` and then `a`, whatever expressions they are. Line numbers do not change.
pub(super) fn with_portable_powers(script: &str) -> String {
    let mut rewritten = format!("local {POWER} = ...; ");
    let mut rest = script;
    while let Some(start) = rest.find(['^', '"', '\'', '[', '-']) {
        let (code, after) = rest.split_at(start + token_length(&rest[start..]));
        rewritten.push_str(code);
        if rest[start..].starts_with('^') {
            rewritten.extend([POWER, "^"]);
        }
        rest = after;
    }
    rewritten + rest
}

/// The length in bytes of the string literal or comment that `code` begins with, or else 1.
fn token_length(code: &str) -> usize {
    if let Some(comment) = code.strip_prefix("--") {
        return 2 + long_bracket_length(comment).or(comment.find(['\n', '\r'])).unwrap_or(comment.len());
    }
    let Some(quote) = code.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        return long_bracket_length(code).unwrap_or(1);
    };
    let mut characters = code.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        if character == quote {
            return index + 1;
        } else if character == '\\' {
            characters.next();
        }
    }
    code.len()
}

/// The length of the `[==[ … ]==]` that some code begins with, if it does.
fn long_bracket_length(code: &str) -> Option<usize> {
    let level = code.strip_prefix('[')?.find(|character| character != '=')?;
    code[1 + level..].starts_with('[').then(|| {
        let closing = format!("]{}]", "=".repeat(level));
        code.find(&closing).map_or(code.len(), |at| at + closing.len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_operator_is_rewritten() {
        let saved_state = [r#""^\"^""#, "'^'", "[[^]]", "[=[]]^]=]", "-- ^ it's\n", "--[[\n^]]", "t[1]-2"];
        for code in saved_state {
            let expected = format!("local {POWER} = ...; {code} a^{POWER}^b");
            assert_eq!(with_portable_powers(&format!("{code} a^b")), expected);
        }
    }
}
