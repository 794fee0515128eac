//! What an unquoted word means to kubectl: YAML 1.1, where `on` is true and `0644` is 420.

use serde_json::Value;

/// None for `.inf` and `.nan`, which JSON cannot hold.
pub fn plain(text: &str) -> Option<Value> {
    let may_be_number = matches!(text.as_bytes(), [b'0'..=b'9' | b'+' | b'-' | b'.', ..]);
    Some(match text {
        _ if !may_be_number && text.len() > "false".len() => text.into(),
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        ".nan" | ".NaN" | ".NAN" => return None,
        _ if !may_be_number => text.into(),
        _ if matches!(
            text.strip_prefix(['+', '-']).unwrap_or(text),
            ".inf" | ".Inf" | ".INF"
        ) =>
        {
            return None;
        }
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

fn number(text: &str) -> Option<Value> {
    // After a leading dot, Go takes an underscore only between digits.
    if text.starts_with("._") {
        return None;
    }
    let digits = match text.contains('_') {
        true => &text.replace('_', ""),
        false => text,
    };
    let decimal = || {
        digits
            .bytes()
            .all(|b| b.is_ascii_digit() || b"+-.eE".contains(&b))
    };
    integer(digits).or_else(|| {
        digits
            .parse()
            .ok()
            .filter(|n: &f64| n.is_finite() && decimal())
            .map(float)
    })
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let size = i128::from(
        u64::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'))?,
    );
    let number = if text.starts_with('-') { -size } else { size };
    Some(i64::try_from(number).map_or_else(|_| float(number as f64), Value::from))
}

/// A whole float is an integer by the time kubectl has passed it through JSON.
pub fn float(number: f64) -> Value {
    let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    if is_whole {
        (number as i64).into()
    } else {
        number.into()
    }
}
