//! From a script's Variants to the JSON that a match reads, and back.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use instep::cli::{Json, json};
use instep::front::to_fx;

/// An Array that holds itself is deeper than this.
const MAX_DEPTH: usize = 32;
/// Arrays that share their items can stand for far more text than they take memory.
const MAX_BYTES: usize = 1 << 20;

/// Writes a value as JSON. An error says where in the value, which is called `name`, the fault is.
pub(crate) fn to_json(name: &str, value: &Variant) -> Result<String, String> {
    let mut text = String::new();
    write(value, 0, &mut text).map_err(|fault| format!("{name}{fault}")).map(|()| text)
}

fn write(value: &Variant, depth: usize, text: &mut String) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(format!(" is more than {MAX_DEPTH} levels deep"));
    }
    match value.get_type() {
        VariantType::NIL => text.push_str("null"),
        VariantType::BOOL | VariantType::INT => text.push_str(&value.to_string()),
        // Rust prints 3.0 as 3, so the floats of Godot's own JSON parser serve as integers.
        VariantType::FLOAT => text.push_str(&finite(value.to())?.to_string()),
        VariantType::STRING | VariantType::STRING_NAME => {
            text.push_str(&quoted(&value.to_string()))
        }
        VariantType::VECTOR2 => write_vector(&value.to::<Vector2>().to_array(), text)?,
        VariantType::VECTOR3 => write_vector(&value.to::<Vector3>().to_array(), text)?,
        VariantType::VECTOR2I => {
            text.push_str(&json!(value.to::<Vector2i>().to_array()).to_string())
        }
        VariantType::VECTOR3I => {
            text.push_str(&json!(value.to::<Vector3i>().to_array()).to_string())
        }
        VariantType::DICTIONARY => {
            text.push('{');
            for (index, (key, item)) in value.to::<AnyDictionary>().iter_shared().enumerate() {
                let key = key_text(&key).ok_or(" has a key that is no string and no integer")?;
                text.push_str(if index == 0 { "" } else { "," });
                text.push_str(&(quoted(&key) + ":"));
                write(&item, depth + 1, text).map_err(|fault| format!(".{key}{fault}"))?;
            }
            text.push('}');
        }
        _ => {
            text.push('[');
            for (index, item) in to_array(value)?.iter_shared().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write(&item, depth + 1, text).map_err(|fault| format!("[{index}]{fault}"))?;
            }
            text.push(']');
        }
    }
    if text.len() > MAX_BYTES {
        return Err(format!(" makes it longer than {MAX_BYTES} bytes"));
    }
    Ok(())
}

fn write_vector(parts: &[f32], text: &mut String) -> Result<(), String> {
    let exact = |&part: &f32| finite(part.into()).map(|_| to_fx(part).to_string());
    let parts = parts.iter().map(exact).collect::<Result<Vec<_>, _>>()?;
    text.push_str(&format!("[{}]", parts.join(",")));
    Ok(())
}

fn finite(number: f64) -> Result<f64, String> {
    if number.is_finite() { Ok(number) } else { Err(format!(" is {number}, and must be finite")) }
}

fn key_text(key: &Variant) -> Option<String> {
    let kinds = [VariantType::STRING, VariantType::STRING_NAME, VariantType::INT];
    kinds.contains(&key.get_type()).then(|| key.to_string())
}

fn quoted(text: &str) -> String {
    Json::from(text).to_string()
}

/// A packed array gives one too.
fn to_array(value: &Variant) -> Result<AnyArray, String> {
    let kind = || godot::global::type_string(value.get_type().ord().into());
    value.try_to_relaxed().map_err(|_| format!(" is of type {}, which a match cannot read", kind()))
}

/// An integer that is too large for Godot becomes its digits, which a command takes too.
pub(crate) fn to_variant(json: &Json) -> Variant {
    match json {
        Json::Null => Variant::nil(),
        Json::Bool(is_true) => is_true.to_variant(),
        Json::Number(number) => match number.as_i64() {
            Some(integer) => integer.to_variant(),
            None if number.is_u64() => number.to_string().to_variant(),
            None => number.as_f64().unwrap_or_default().to_variant(),
        },
        Json::String(text) => text.to_variant(),
        Json::Array(items) => VarArray::from_iter(items.iter().map(to_variant)).to_variant(),
        Json::Object(_) => to_dictionary(json).to_variant(),
    }
}

/// What is no object gives an empty Dictionary.
pub(crate) fn to_dictionary(json: &Json) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in json.as_object().into_iter().flatten() {
        dictionary.set(&key.to_variant(), &to_variant(value));
    }
    dictionary
}
