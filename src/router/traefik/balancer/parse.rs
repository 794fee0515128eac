//! The text of a route's `match`, in the syntax of Traefik 3 or of Traefik 2.

use super::rule::{Matcher, Rule};

const DEEPEST: usize = 32;

pub fn rule(text: &str) -> Result<Rule, String> {
    let mut parser = Parser { rest: text };
    let rule = parser.alternatives(0)?;
    match parser.rest.trim() {
        "" => Ok(rule),
        rest => Err(format!("`&&` or `||` is missing before {rest}")),
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn take(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.take(token) {
            Ok(())
        } else {
            Err(format!("`{token}` is missing"))
        }
    }

    fn alternatives(&mut self, depth: usize) -> Result<Rule, String> {
        let mut rules = vec![self.conditions(depth)?];
        while self.take("||") {
            rules.push(self.conditions(depth)?);
        }
        Ok(Rule::Any(rules))
    }

    fn conditions(&mut self, depth: usize) -> Result<Rule, String> {
        let mut rules = vec![self.term(depth)?];
        while self.take("&&") {
            rules.push(self.term(depth)?);
        }
        Ok(Rule::All(rules))
    }

    fn term(&mut self, depth: usize) -> Result<Rule, String> {
        if depth > DEEPEST {
            return Err(format!("it nests more than {DEEPEST} deep"));
        }
        if self.take("!") {
            return Ok(Rule::Not(Box::new(self.term(depth + 1)?)));
        }
        if self.take("(") {
            let inner = self.alternatives(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        let (name, rest) = self.rest.split_once('(').ok_or("a matcher is missing")?;
        self.rest = rest;
        let mut arguments = vec![self.quoted()?];
        while self.take(",") {
            arguments.push(self.quoted()?);
        }
        self.expect(")")?;
        let matchers = matchers(name.trim(), &arguments)?;
        Ok(Rule::Any(matchers.into_iter().map(Rule::Is).collect()))
    }

    fn quoted(&mut self) -> Result<&'a str, String> {
        let quote = ["`", "\""].into_iter().find(|quote| self.take(quote));
        let quote = quote.ok_or("a value is not in backticks or double quotes")?;
        let (value, rest) = self.rest.split_once(quote).ok_or("a quote is not closed")?;
        self.rest = rest;
        Ok(value)
    }
}

/// Traefik 2 takes several values, of which one must match.
fn matchers(name: &str, arguments: &[&str]) -> Result<Vec<Matcher>, String> {
    let each = |make: &dyn Fn(&str) -> Matcher| arguments.iter().map(|value| make(value)).collect();
    Ok(match (name.to_lowercase().as_str(), arguments) {
        ("host" | "hostheader", _) => each(&|host| Matcher::Host(host.to_lowercase())),
        ("hostregexp", _) => {
            each(&|host| Matcher::HostRegex(template(host, "[^.]+", "$").unwrap_or(host.into())))
        }
        ("path", _) => each(&|path| {
            template(path, "[^/]+", "$").map_or(Matcher::Path(path.into()), Matcher::PathRegex)
        }),
        ("pathprefix", _) => each(&|path| {
            template(path, "[^/]+", "").map_or(Matcher::PathPrefix(path.into()), Matcher::PathRegex)
        }),
        ("pathregexp", _) => each(&|regex| Matcher::PathRegex(regex.into())),
        ("method", _) => each(&|method| Matcher::Method(method.to_uppercase())),
        ("clientip", _) => each(&|range| Matcher::ClientIp(range.into())),
        ("header" | "headers", &[name, value]) => vec![Matcher::Header(name.into(), value.into())],
        ("headerregexp" | "headersregexp", &[name, regex]) => {
            vec![Matcher::HeaderRegex(name.into(), regex.into())]
        }
        ("query", &[name, value]) => vec![Matcher::Query(name.into(), value.into())],
        ("query", &[pair]) => {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            vec![Matcher::Query(name.into(), value.into())]
        }
        ("queryregexp", &[name, regex]) => vec![Matcher::QueryRegex(name.into(), regex.into())],
        _ => return Err(format!("there is no matcher `{name}` with these values")),
    })
}

/// Traefik 2's `{name:regex}` or `{name}`, as one regular expression. None if the text has neither.
fn template(text: &str, default: &str, end: &str) -> Option<String> {
    let mut regex = String::from("^");
    let mut rest = text;
    while let Some((literal, after)) = rest.split_once('{') {
        let (variable, after) = after.split_at(closing_brace(after)?);
        let (name, pattern) = variable.split_once(':').unwrap_or((variable, default));
        // In Traefik 3, `{2}` repeats what stands before it.
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            return None;
        }
        regex += &format!("{}(?:{pattern})", regex_syntax::escape(literal));
        rest = &after[1..];
    }
    (rest.len() < text.len()).then(|| format!("{regex}{}{end}", regex_syntax::escape(rest)))
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 1;
    text.bytes().position(|byte| {
        open += i32::from(byte == b'{') - i32::from(byte == b'}');
        open == 0
    })
}
