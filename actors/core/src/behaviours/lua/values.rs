//! Converts between Lua values and CBOR. Table keys are sorted, since Lua's own order differs from run to run.

use std::cmp::Ordering;

use ciborium::Value;
use mlua::{IntoLua, Lua, Table};

/// The largest value that is copied out of Lua. Each value within it counts as 8 bytes, plus its length if it is a
/// string.
const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 16;

/// Copies a value out of Lua. Also returns its size, counted as for `MAX_BYTES`.
pub(super) fn from_lua(value: &mlua::Value) -> Result<(Value, usize), String> {
    let mut size = 0;
    copy(value, 0, &mut size).map(|copy| (copy, size))
}

fn copy(value: &mlua::Value, depth: usize, size: &mut usize) -> Result<Value, String> {
    *size += 8 + value.as_string().map_or(0, |text| text.as_bytes().len());
    if *size > MAX_BYTES {
        return Err(format!("it has over {} KiB", MAX_BYTES >> 10));
    }
    if depth > MAX_DEPTH {
        return Err(format!("it holds itself, or its tables are over {MAX_DEPTH} deep"));
    }
    Ok(match value {
        mlua::Value::Nil => Value::Null,
        mlua::Value::Boolean(truth) => Value::Bool(*truth),
        mlua::Value::Integer(number) => Value::from(*number),
        // Every NaN is given the same bits, since they differ between platforms.
        mlua::Value::Number(number) => Value::Float(if number.is_nan() { f64::NAN } else { *number }),
        mlua::Value::String(text) => Value::Text(text.to_string_lossy()),
        mlua::Value::Table(table) => {
            let keys = keys(table)?;
            let mut inner = |value: &mlua::Value| copy(value, depth + 1, size);
            let value_at = |key| table.raw_get(key).unwrap_or(mlua::Nil);
            let is_sequence =
                !keys.is_empty() && keys.iter().zip(1..).all(|(key, index)| key.as_integer() == Some(index));
            if is_sequence {
                Value::Array(keys.iter().map(|key| inner(&value_at(key))).collect::<Result<_, _>>()?)
            } else {
                Value::Map(
                    keys.iter().map(|key| Ok((inner(key)?, inner(&value_at(key))?))).collect::<Result<_, String>>()?,
                )
            }
        }
        other => {
            return Err(format!("it holds a {}, not only numbers, strings, booleans and tables", other.type_name()));
        }
    })
}

/// A table's keys, sorted: integers, floats, strings and then booleans, each in ascending order.
pub(super) fn keys(table: &Table) -> Result<Vec<mlua::Value>, String> {
    use mlua::Value::{Boolean, Integer, Number, String};
    let keys = table.pairs::<mlua::Value, mlua::Value>().map(|pair| pair.map(|(key, _)| key));
    let mut keys = keys.collect::<mlua::Result<Vec<_>>>().map_err(|error| error.to_string())?;
    let rank = |key: &mlua::Value| match key {
        Integer(_) => Some(0),
        Number(_) => Some(1),
        String(_) => Some(2),
        Boolean(_) => Some(3),
        _ => None,
    };
    if keys.iter().any(|key| rank(key).is_none()) {
        return Err("only numbers, strings and booleans can be keys here, since nothing else has an order".to_owned());
    }
    keys.sort_unstable_by(|a, b| {
        rank(a).cmp(&rank(b)).then_with(|| match (a, b) {
            (Integer(a), Integer(b)) => a.cmp(b),
            (Number(a), Number(b)) => a.total_cmp(b),
            (String(a), String(b)) => a.as_bytes().cmp(&b.as_bytes()),
            (Boolean(a), Boolean(b)) => a.cmp(b),
            _ => Ordering::Equal,
        })
    });
    Ok(keys)
}

pub(super) fn to_lua(lua: &Lua, value: &impl serde::Serialize) -> mlua::Result<mlua::Value> {
    fn convert(lua: &Lua, value: Value) -> mlua::Result<mlua::Value> {
        match value {
            Value::Bool(truth) => truth.into_lua(lua),
            Value::Integer(number) => i128::from(number).into_lua(lua),
            Value::Float(number) => number.into_lua(lua),
            Value::Text(text) => text.into_lua(lua),
            Value::Array(items) => {
                items.into_iter().map(|item| convert(lua, item)).collect::<mlua::Result<Vec<_>>>()?.into_lua(lua)
            }
            Value::Map(entries) => {
                let table = lua.create_table()?;
                for (key, value) in entries {
                    table.raw_set(convert(lua, key)?, convert(lua, value)?)?;
                }
                table.into_lua(lua)
            }
            _ => Ok(mlua::Nil),
        }
    }
    convert(lua, Value::serialized(value).map_err(mlua::Error::runtime)?)
}
