//! The canary annotations, and how they decide one request.

use crate::traffic::{OwnedIngress, Request, pattern};

pub const CANARY: &str = "canary";
pub const WEIGHT: &str = "canary-weight";
pub const TOTAL: &str = "canary-weight-total";
pub const HEADER: &str = "canary-by-header";
pub const VALUE: &str = "canary-by-header-value";
pub const PATTERN: &str = "canary-by-header-pattern";
pub const COOKIE: &str = "canary-by-cookie";
/// What can send a request to one side, whatever the weight.
pub const SETTINGS: [&str; 4] = [HEADER, VALUE, PATTERN, COOKIE];
/// Those that [`Policy::decide`] reads only where there is a header.
pub const OF_HEADER: [&str; 2] = [VALUE, PATTERN];
/// ingress-nginx raises a lower total of the weights to this.
pub const LEAST_TOTAL: i32 = 100;

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    weight: i64,
    pub total: i64,
    header: Option<&'a str>,
    value: Option<&'a str>,
    pattern: Option<&'a str>,
    cookie: Option<&'a str>,
}

/// Whether a `canary-by-*` annotation keeps this value. Any other is logged and dropped.
pub fn is_accepted(name: &str, value: &str) -> bool {
    value.trim().chars().all(|c| match name {
        PATTERN => c.is_ascii_graphic() && !"`!\"#%',;<>@".contains(c),
        _ => c.is_ascii_alphanumeric() || " -._~/:".contains(c),
    })
}

/// What is in force of a `canary-by-*` annotation.
fn in_force<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    Some(value.trim()).filter(|text| !text.is_empty() && is_accepted(name, text))
}

impl<'a> Policy<'a> {
    /// None for an ordinary Ingress.
    pub fn of(owned: OwnedIngress<'a>) -> Option<Policy<'a>> {
        if owned.flag(CANARY) != Some(true) {
            return None;
        }
        let number = |name| owned.setting(name).and_then(|text| text.parse().ok());
        let text = |name| in_force(name, owned.setting(name)?);
        Some(Policy {
            weight: number(WEIGHT).unwrap_or(0),
            total: number(TOTAL).unwrap_or(0).max(LEAST_TOTAL.into()),
            header: text(HEADER),
            value: text(VALUE),
            pattern: text(PATTERN),
            cookie: text(COOKIE),
        })
    }

    /// The request, with each header or cookie that sends it to one side whatever the weight.
    pub fn variants(&self, request: &Request) -> Vec<Request> {
        const WORDS: [&str; 2] = ["always", "never"];
        let mut headers = Vec::new();
        if let Some(name) = self.header {
            let values = match (self.value, self.pattern) {
                (Some(value), _) => vec![value.to_owned()],
                (None, Some(pattern)) => Vec::from_iter(pattern::regex_example(pattern)),
                (None, None) => WORDS.map(String::from).into(),
            };
            headers.extend(
                values
                    .into_iter()
                    .map(|value| (name.replace('_', "-"), value)),
            );
        }
        if let Some(name) = self.cookie {
            headers.extend(WORDS.map(|word| ("Cookie".into(), format!("{name}={word}"))));
        }
        let variant = |(name, value): (String, String)| {
            let mut variant = request.clone();
            variant.add_header(&name, &value);
            variant
        };
        headers.into_iter().map(variant).collect()
    }

    /// The canary's share of such requests, and what decided it.
    pub fn decide(&self, request: &Request) -> (f64, String) {
        let forced = |word| match word {
            "always" => Some(true),
            "never" => Some(false),
            _ => None,
        };
        let by_header = self.header.and_then(|name| {
            let sent = request.header(&name.replace('_', "-")).next()?;
            let to_canary = match (self.value, self.pattern) {
                (Some(value), _) => (sent == value).then_some(true),
                // A pattern that does not compile sends the request to the primary.
                (None, Some(pattern)) => match pattern::search(pattern, sent) {
                    Ok(matches) => matches.then_some(true),
                    Err(_) => Some(false),
                },
                (None, None) => forced(sent),
            };
            Some((to_canary?, format!("by header {name}")))
        });
        let by_cookie = || {
            self.cookie.and_then(|name| {
                Some((forced(request.cookie(name)?)?, format!("by cookie {name}")))
            })
        };
        match by_header.or_else(by_cookie) {
            Some((to_canary, why)) => (f64::from(u8::from(to_canary)), why),
            None => (
                self.weight.clamp(0, self.total) as f64 / self.total as f64,
                "by weight".into(),
            ),
        }
    }
}
