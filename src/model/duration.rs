//! Durations as the controller reads them: whole seconds, or Go's `1h30m`.

use serde_json::Value;

const UNITS: [(&str, f64); 8] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("µs", 1e3),
    ("μs", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("m", 6e10),
    ("h", 3.6e12),
];

/// The seconds of a pause, or None where the controller refuses the value.
pub fn seconds(value: &Value) -> Option<u64> {
    let seconds = match value {
        Value::String(text) => text
            .parse::<i32>()
            .ok()
            .map(i64::from)
            .or_else(|| go_seconds(text))?,
        other => other.as_i64()?,
    };
    i32::try_from(seconds).ok()?.try_into().ok()
}

/// Go's `time.ParseDuration`, cut to whole seconds.
fn go_seconds(text: &str) -> Option<i64> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanoseconds = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, after) = after.split_at(after.find(numeric).unwrap_or(after.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        nanoseconds += (number.parse::<f64>().ok()? * scale).round();
        if after.is_empty() {
            return Some((sign * nanoseconds / 1e9) as i64);
        }
        rest = after;
    }
}

/// "1h 30m".
pub fn spell(seconds: u64) -> String {
    let parts = [
        (seconds / 3600, "h"),
        (seconds / 60 % 60, "m"),
        (seconds % 60, "s"),
    ];
    let parts: Vec<_> = parts
        .iter()
        .filter(|(n, _)| *n > 0)
        .map(|(n, unit)| format!("{n}{unit}"))
        .collect();
    if parts.is_empty() {
        "0s".into()
    } else {
        parts.join(" ")
    }
}
