//! Which way an edit moves the thresholds in a metric's condition.

use std::collections::BTreeSet;

/// Whether the second condition is true of more results than the first. That can be told where
/// they differ only in numbers that follow `<` or `>`, and all those move the same way.
pub fn holds_more_often(before: &str, after: &str) -> Option<bool> {
    let before: Vec<_> = before.split_inclusive(['<', '>']).collect();
    let after: Vec<_> = after.split_inclusive(['<', '>']).collect();
    let is_negated =
        |part: &&str| part.contains("!(") || part.contains("not") || part.contains('?');
    if before.len() != after.len()
        || before.first() != after.first()
        || after.iter().any(is_negated)
    {
        return None;
    }
    let mut ways = BTreeSet::new();
    for index in (1..after.len()).filter(|&index| before[index] != after[index]) {
        let (was, old_rest) = threshold(before[index])?;
        let (is, rest) = threshold(after[index])?;
        if old_rest != rest || was == is {
            return None;
        }
        let is_upper_bound = after[index - 1].ends_with('<');
        ways.insert((is > was) == is_upper_bound);
    }
    ways.first().copied().filter(|_| ways.len() == 1)
}

/// The number that a text starts with, and the rest.
fn threshold(text: &str) -> Option<(f64, &str)> {
    let text = text.trim_start_matches(['=', ' ']);
    let end = text.find([' ', ')', '}', '&', '|']).unwrap_or(text.len());
    Some((text[..end].parse().ok()?, &text[end..]))
}

#[cfg(test)]
mod tests {
    use super::holds_more_often;

    #[test]
    fn a_threshold_is_judged_only_where_its_direction_is_certain() {
        for (before, after, expected) in [
            ("result[0] < 0.01", "result[0] < 0.05", Some(true)),
            ("result[0] <= 0.05", "result[0] <= 0.01", Some(false)),
            ("result[0] >= 0.99", "result[0] >= 0.9", Some(true)),
            (
                "isNaN(result) || result > 5",
                "isNaN(result) || result > 7",
                Some(false),
            ),
            ("all(result, {# < 1})", "all(result, {# < 2})", Some(true)),
            ("result > 1 && result < 5", "result > 2 && result < 6", None),
            ("!(result < 1)", "!(result < 2)", None),
            ("result < 1", "result > 1", None),
            ("", "result < 1", None),
            ("result < 1", "", None),
        ] {
            assert_eq!(
                holds_more_often(before, after),
                expected,
                "{before} → {after}"
            );
        }
    }
}
