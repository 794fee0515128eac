//! Wording that messages share.

use std::fmt::Display;

/// The candidate that `wrong` most likely misspells.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let scored = candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(wrong.len()) <= 3);
    let scored = scored.map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
    scored
        .filter(|(distance, name)| *distance <= (name.len() / 3).clamp(1, 3))
        .min()
        .map(|(_, name)| name)
}

/// "a, b, c", cut short when there are many.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 12;
    let mut items = items.into_iter();
    let shown: Vec<_> = items
        .by_ref()
        .take(MOST)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// What to do about a wrong name: the likely one, or else all that are valid.
pub fn choices<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match nearest(wrong, valid.clone()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of: {}", list(valid)),
    }
}

/// "1 file", "2 files".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// "1st", "12th", "23rd".
pub fn ordinal(n: u32) -> String {
    let suffix = match (n % 100, n % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{n}{suffix}")
}

/// The text with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A fraction as "5%" or "0.25%". Only none reads as 0%, and only all as 100%.
pub fn percent(share: f64) -> String {
    match (share * 10_000.0).round() / 100.0 {
        0.0 if share > 0.0 => "<0.01%".into(),
        100.0 if share < 1.0 - 1e-9 => ">99.99%".into(),
        rounded if (1.0..99.0).contains(&rounded) => {
            format!("{}%", (rounded * 10.0).round() / 10.0)
        }
        rounded => format!("{rounded}%"),
    }
}

/// The text with its control characters spelled out, so that it stays on one line and moves no
/// cursor.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown
}

/// One word of a command line, quoted if a POSIX shell would otherwise change it.
pub fn for_shell(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,:%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
