//! Argo CD's build variables, which some options of a source may use.

use std::cell::Cell;

const PREFIX: &str = "ARGOCD_APP_";

/// No other variable is ever read, so a value cannot show the sidecar's environment.
const NAMES: [&str; 9] = [
    "NAME",
    "NAMESPACE",
    "PROJECT_NAME",
    "REVISION",
    "REVISION_SHORT",
    "REVISION_SHORT_8",
    "SOURCE_PATH",
    "SOURCE_REPO_URL",
    "SOURCE_TARGET_REVISION",
];

pub struct Variables {
    values: [(&'static str, String); NAMES.len()],
    has_used_revision: Cell<bool>,
}

impl Variables {
    /// `value_of` gets each name without `ARGOCD_APP_`.
    pub fn new(value_of: impl Fn(&str) -> String) -> Variables {
        Variables {
            values: NAMES.map(|name| (name, value_of(name))),
            has_used_revision: Cell::new(false),
        }
    }

    pub fn of_this_process() -> Variables {
        Variables::new(|name| std::env::var(format!("{PREFIX}{name}")).unwrap_or_default())
    }

    pub fn get(&self, name: &str) -> &str {
        let found = self.values.iter().find(|(known, _)| *known == name);
        found.map_or("", |(_, value)| value)
    }

    pub fn has_used_revision(&self) -> bool {
        self.has_used_revision.get()
    }

    /// As Go's `os.Expand` does it: `$NAME` and `${NAME}`, nothing for an unknown name, `$` for
    /// `$$`.
    pub fn expand(&self, text: &str) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let (name, length) = name_at(after);
            match name.strip_prefix(PREFIX) {
                _ if name == "$" || length == 0 => expanded.push('$'),
                Some(name) => {
                    self.has_used_revision
                        .update(|has| has || name.starts_with("REVISION"));
                    expanded += self.get(name);
                }
                None => {}
            }
            rest = &after[length..];
        }
        expanded + rest
    }
}

/// The name that follows a `$`, and how many bytes it takes.
fn name_at(text: &str) -> (&str, usize) {
    if let Some(braced) = text.strip_prefix('{') {
        return braced
            .find('}')
            .map_or(("", 1), |end| (&braced[..end], end + 2));
    }
    if text.starts_with(|c: char| c.is_ascii_digit() || "*#$@!?-".contains(c)) {
        return (&text[..1], 1);
    }
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let end = end.unwrap_or(text.len());
    (&text[..end], end)
}

#[cfg(test)]
mod tests {
    use super::Variables;

    #[test]
    fn it_expands_as_go_does() {
        let variables = Variables::new(str::to_lowercase);
        for (text, expanded) in [
            (
                "$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}x",
                "name-namespacex",
            ),
            ("$HOME/$ARGOCD_APP_PARAMETERS.", "/."),
            ("$$ARGOCD_APP_NAME", "$ARGOCD_APP_NAME"),
            ("$10 $ é$é $", "0 $ é$é $"),
            ("a${}b${c", "abc"),
        ] {
            assert_eq!(variables.expand(text), expanded, "{text}");
        }
    }
}
