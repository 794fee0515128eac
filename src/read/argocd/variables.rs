//! Argo CD's build variables, which some options of a source may use.

use std::cell::Cell;

const PREFIX: &str = "ARGOCD_APP_";

/// No other variable is ever read, so a value cannot show the sidecar's environment.
#[derive(Clone, Copy, PartialEq)]
pub enum Variable {
    Name,
    Namespace,
    Project,
    /// The commit, cut to so many digits.
    Revision(usize),
    Path,
    RepoUrl,
    TargetRevision,
}

/// Each after its name, less `ARGOCD_APP_`.
const ALL: [(&str, Variable); 9] = [
    ("NAME", Variable::Name),
    ("NAMESPACE", Variable::Namespace),
    ("PROJECT_NAME", Variable::Project),
    ("REVISION", Variable::Revision(40)),
    ("REVISION_SHORT", Variable::Revision(7)),
    ("REVISION_SHORT_8", Variable::Revision(8)),
    ("SOURCE_PATH", Variable::Path),
    ("SOURCE_REPO_URL", Variable::RepoUrl),
    ("SOURCE_TARGET_REVISION", Variable::TargetRevision),
];

pub struct Variables {
    values: [(Variable, String); ALL.len()],
    has_used_revision: Cell<bool>,
}

impl Variables {
    pub fn new(value_of: impl Fn(Variable) -> String) -> Variables {
        Variables::of(|(_, variable)| value_of(variable))
    }

    pub fn of_this_process() -> Variables {
        Variables::of(|(name, _)| std::env::var(format!("{PREFIX}{name}")).unwrap_or_default())
    }

    fn of(value_of: impl Fn((&str, Variable)) -> String) -> Variables {
        Variables {
            values: ALL.map(|named| (named.1, value_of(named))),
            has_used_revision: Cell::new(false),
        }
    }

    pub fn get(&self, variable: Variable) -> &str {
        if matches!(variable, Variable::Revision(_)) {
            self.has_used_revision.set(true);
        }
        let found = self.values.iter().find(|(known, _)| *known == variable);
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
                    let known = ALL.into_iter().find(|(known, _)| *known == name);
                    expanded += known.map_or("", |(_, variable)| self.get(variable));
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
        let variables = Variables::of(|(name, _)| name.to_lowercase());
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
