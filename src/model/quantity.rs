//! Kubernetes' quantities: `500m`, `1.5Gi`, `1e3`.

use serde_json::Value;

/// Each suffix, with how many units it stands for.
const SUFFIXES: [(&str, i128); 13] = [
    ("", 1),
    ("Ki", 1 << 10),
    ("Mi", 1 << 20),
    ("Gi", 1 << 30),
    ("Ti", 1 << 40),
    ("Pi", 1 << 50),
    ("Ei", 1 << 60),
    ("k", 10_i128.pow(3)),
    ("M", 10_i128.pow(6)),
    ("G", 10_i128.pow(9)),
    ("T", 10_i128.pow(12)),
    ("P", 10_i128.pow(15)),
    ("E", 10_i128.pow(18)),
];

/// The one spelling that all equal quantities share, which is their shortest. None for what is no
/// quantity.
pub fn canonical(quantity: &Value) -> Option<String> {
    let thousandths = amount(quantity)?;
    let whole = SUFFIXES
        .iter()
        .filter(|(_, units)| thousandths % (units * 1000) == 0)
        .map(|(suffix, units)| format!("{}{suffix}", thousandths / (units * 1000)))
        .min_by_key(String::len);
    Some(whole.unwrap_or_else(|| format!("{thousandths}m")))
}

/// A quantity in thousandths of its unit, to compare it with another.
pub fn amount(quantity: &Value) -> Option<i128> {
    match quantity {
        Value::String(text) => thousandths(text.trim()),
        Value::Number(number) => thousandths(&number.to_string()),
        _ => None,
    }
}

/// The API server rounds a resource up to a thousandth.
fn thousandths(text: &str) -> Option<i128> {
    let end = text.find(|c: char| c.is_ascii_alphabetic());
    let (number, suffix) = text.split_at(end.unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let (units, exponent) = match (suffix, SUFFIXES.iter().find(|(known, _)| *known == suffix)) {
        (_, Some(&(_, units))) => (units, 0),
        ("m", _) => (1, -3),
        ("u", _) => (1, -6),
        ("n", _) => (1, -9),
        _ => (1, suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?),
    };
    let exponent = i32::from(exponent) + 3 - i32::try_from(fraction.len()).ok()?;
    let power = 10_i128.checked_pow(exponent.unsigned_abs())?;
    let value = digits.checked_mul(units)?;
    if exponent >= 0 {
        value.checked_mul(power)
    } else {
        Some(value.checked_add(power - 1)?.div_euclid(power))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::canonical;

    #[test]
    fn equal_quantities_share_a_spelling() {
        for (spellings, wanted) in [
            (json!([1, "1", "1000m", "1.0", "1e0"]), "1"),
            (json!([0.5, "500m", ".5"]), "500m"),
            (json!(["1.5Gi", "1536Mi", 1_610_612_736]), "1536Mi"),
            (json!(["128M", "128e6", "125000Ki"]), "128M"),
            (json!(["100u", "1m"]), "1m"),
        ] {
            for spelling in spellings.as_array().unwrap() {
                assert_eq!(canonical(spelling).as_deref(), Some(wanted), "{spelling}");
            }
        }
        assert_eq!(canonical(&json!("lots")), None);
    }
}
