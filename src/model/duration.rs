//! Durations as the controller reads them: whole seconds, or Go's `1h30m`.

use std::time::Duration;

use serde_json::Value;

/// The remedy for a text that is no duration.
pub const WRITE_A_UNIT: &str =
    "write it with a unit, such as `30s`, `10m` or `24h`; there is no `d`";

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
        Value::String(text) => match text.parse::<i32>() {
            Ok(seconds) => seconds.into(),
            Err(_) => nanoseconds(text)? / 1_000_000_000,
        },
        other => other.as_i64()?,
    };
    i32::try_from(seconds).ok()?.try_into().ok()
}

/// An interval or a delay, which needs a unit. A negative one is over at once.
pub fn parse(text: &str) -> Option<Duration> {
    let nanoseconds = nanoseconds(text)?.try_into().unwrap_or(0);
    Some(Duration::from_nanos(nanoseconds))
}

/// Go's `time.ParseDuration`.
fn nanoseconds(text: &str) -> Option<i64> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut sum = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, after) = after.split_at(after.find(numeric).unwrap_or(after.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        sum += (number.parse::<f64>().ok()? * scale).round();
        if after.is_empty() {
            return (sum < i64::MAX as f64).then(|| sign * sum as i64);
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
