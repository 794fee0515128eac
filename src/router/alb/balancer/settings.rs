//! The annotations `actions.N`, `conditions.N` and `transforms.N`, read as Go's JSON reads them.

use std::fmt;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::invalid;
use crate::{
    model::{
        Problem, Rule,
        ingress::{Backend, Port},
        json::Json,
        words,
    },
    router::alb::config::{BACKEND_ANNOTATIONS, USE_ANNOTATION},
    traffic::OwnedIngress,
};

/// All that an Ingress says about one backend.
pub struct Settings {
    pub action: Action,
    pub hosts: Vec<Pattern>,
    pub paths: Vec<Pattern>,
    pub conditions: Vec<Condition>,
}

pub enum Action {
    Forward {
        targets: Vec<Target>,
        is_sticky: bool,
    },
    Redirect(Redirect),
    Fixed(u16),
    /// No annotation, or one that cannot be read.
    Missing,
}

impl Action {
    pub fn targets(&self) -> &[Target] {
        match self {
            Action::Forward { targets, .. } => targets,
            _ => &[],
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Target {
    #[serde(rename = "servicename")]
    pub service: String,
    #[serde(rename = "serviceport")]
    port: Value,
    targetgrouparn: String,
    targetgroupname: String,
    weight: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Redirect {
    pub host: Option<String>,
    pub path: Option<String>,
    pub port: Option<String>,
    pub protocol: Option<String>,
    pub query: Option<String>,
    pub statuscode: String,
}

#[derive(Clone, PartialEq)]
pub enum Pattern {
    Glob(String),
    Regex(String),
}

/// The conditions that narrow a rule.
pub enum Condition {
    Header(String, Vec<Pattern>),
    Method(Vec<Pattern>),
    /// Each value, and beside it the key that it must have, if any.
    Query(Vec<Pattern>, Vec<Option<String>>),
    SourceIp(Vec<Pattern>),
}

impl Target {
    /// The Service's name, or the target group's.
    pub fn name(&self) -> &str {
        [&self.service, &self.targetgrouparn]
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or(&self.targetgroupname)
    }

    /// A target that is alone need state none.
    pub fn weight(&self) -> i64 {
        self.weight.unwrap_or(1)
    }

    pub fn port(&self) -> Port<'_> {
        self.port
            .text()
            .parse()
            .map_or(Port::of(&self.port), Port::Number)
    }
}

impl Pattern {
    pub fn is_regex(&self) -> bool {
        matches!(self, Pattern::Regex(_))
    }

    pub fn text(&self) -> &str {
        let (Pattern::Glob(text) | Pattern::Regex(text)) = self;
        text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl Condition {
    pub fn values(&self) -> &[Pattern] {
        let (Self::Header(_, values)
        | Self::Method(values)
        | Self::Query(values, _)
        | Self::SourceIp(values)) = self;
        values
    }
}

impl Settings {
    pub fn read(owned: OwnedIngress, backend: Backend, flaws: &mut Vec<Problem>) -> Settings {
        let mut settings = Settings {
            action: Action::Missing,
            hosts: Vec::new(),
            paths: Vec::new(),
            conditions: Vec::new(),
        };
        if backend.port != USE_ANNOTATION {
            let target = Target {
                service: backend.service.into(),
                port: backend.port.to_string().into(),
                ..Target::default()
            };
            settings.action = Action::Forward {
                targets: vec![target],
                is_sticky: false,
            };
        }
        for kind in BACKEND_ANNOTATIONS {
            let name = format!("{kind}.{}", backend.service);
            let Some(text) = owned.setting(&name) else {
                continue;
            };
            let read = match kind {
                "actions" if backend.port != USE_ANNOTATION => Ok(()),
                "actions" => action(text).map(|action| settings.action = action),
                "conditions" => {
                    settings.add_conditions(text, |field| flaws.push(dropped(owned, &name, field)))
                }
                _ => check_transforms(text),
            };
            if let Err(why) = read {
                flaws.push(invalid(
                    owned.setting_place(&name),
                    format!("`{name}` is not valid ({why})"),
                    "correct its JSON",
                ));
            }
        }
        settings
    }

    fn add_conditions(
        &mut self,
        text: &str,
        mut on_unknown: impl FnMut(&str),
    ) -> Result<(), String> {
        for condition in decode::<Vec<Value>>(text)? {
            let field = condition["field"].text();
            if !FIELDS.contains(&field) {
                on_unknown(field);
                continue;
            }
            let config = &condition[format!("{}config", field.replace('-', ""))];
            if !config.is_object() {
                return Err(format!("`{field}` lacks its config"));
            }
            let patterns = || {
                patterns(config).ok_or_else(|| {
                    format!("`{field}` needs either `values` or `regexValues`, as strings")
                })
            };
            match field {
                "host-header" => self.hosts.extend(patterns()?),
                "path-pattern" => self.paths.extend(patterns()?),
                "http-header" => self.conditions.push(Condition::Header(
                    config["httpheadername"].text().into(),
                    patterns()?,
                )),
                "http-request-method" => self.conditions.push(Condition::Method(patterns()?)),
                "source-ip" => self.conditions.push(Condition::SourceIp(patterns()?)),
                _ => self.conditions.push(
                    query(config["values"].items())
                        .ok_or("`query-string` needs `values`, each with a `value`")?,
                ),
            }
        }
        Ok(())
    }
}

const FIELDS: [&str; 6] = [
    "host-header",
    "path-pattern",
    "http-header",
    "http-request-method",
    "query-string",
    "source-ip",
];

fn dropped(owned: OwnedIngress, name: &str, field: &str) -> Problem {
    let message = format!(
        "`{field}` is no condition field, \
         so it is dropped and the rule matches more requests than meant"
    );
    Rule::AlbConditionDropped.at(
        owned.setting_place(name),
        message,
        words::choices(field, FIELDS),
    )
}

fn patterns(config: &Value) -> Option<Vec<Pattern>> {
    let (values, make): (_, fn(String) -> Pattern) =
        match (config["values"].items(), config["regexvalues"].items()) {
            (values @ [_, ..], []) => (values, Pattern::Glob),
            ([], values @ [_, ..]) => (values, Pattern::Regex),
            _ => return None,
        };
    values
        .iter()
        .map(|value| Some(make(value.as_str()?.into())))
        .collect()
}

fn query(pairs: &[Value]) -> Option<Condition> {
    let values = pairs
        .iter()
        .map(|pair| Pattern::Glob(pair["value"].text().into()))
        .collect();
    let keys = pairs
        .iter()
        .map(|pair| pair["key"].as_str().map(Into::into))
        .collect();
    let is_valid = !pairs.is_empty() && pairs.iter().all(|pair| !pair["value"].text().is_empty());
    is_valid.then_some(Condition::Query(values, keys))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ActionJson {
    r#type: String,
    targetgrouparn: String,
    targetgroupname: String,
    forwardconfig: Option<ForwardJson>,
    redirectconfig: Redirect,
    fixedresponseconfig: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ForwardJson {
    targetgroups: Vec<Target>,
    targetgroupstickinessconfig: Value,
}

fn action(text: &str) -> Result<Action, String> {
    let ActionJson {
        r#type,
        targetgrouparn,
        targetgroupname,
        forwardconfig,
        redirectconfig,
        fixedresponseconfig,
    } = decode(text)?;
    let short = Target {
        targetgrouparn,
        targetgroupname,
        ..Target::default()
    };
    match (r#type.as_str(), forwardconfig) {
        ("forward", None) if !short.name().is_empty() => Ok(Action::Forward {
            targets: vec![short],
            is_sticky: false,
        }),
        ("forward", Some(config)) if short.name().is_empty() => forward(config),
        ("forward", _) => Err("it takes either a target group or `forwardConfig`".into()),
        ("redirect", _) if !redirectconfig.statuscode.is_empty() => {
            Ok(Action::Redirect(redirectconfig))
        }
        ("redirect", _) => Err("it needs `redirectConfig.statusCode`".into()),
        ("fixed-response", _) => {
            let status = fixedresponseconfig["statuscode"].text().parse();
            status
                .map(Action::Fixed)
                .map_err(|_| "it needs `fixedResponseConfig.statusCode`, as a string".into())
        }
        (other, _) => Err(format!(
            "the type `{other}` is not forward, redirect or fixed-response"
        )),
    }
}

fn forward(config: ForwardJson) -> Result<Action, String> {
    let targets = config.targetgroups;
    if targets.iter().any(|target| {
        target.name().is_empty() || (!target.service.is_empty() && target.port.is_null())
    }) {
        return Err("each target needs `serviceName` and `servicePort`, or a target group".into());
    }
    if targets.len() > 1 && targets.iter().any(|target| target.weight.is_none()) {
        return Err("each of several targets needs a `weight`".into());
    }
    Ok(Action::Forward {
        targets,
        is_sticky: config.targetgroupstickinessconfig["enabled"] == true,
    })
}

fn check_transforms(text: &str) -> Result<(), String> {
    let is_valid = |transform: &Value| {
        let kind = transform["type"].text();
        ["url-rewrite", "host-header-rewrite"].contains(&kind)
            && !transform[format!("{}config", kind.replace('-', ""))]["rewrites"]
                .items()
                .is_empty()
    };
    let all_valid = decode::<Vec<Value>>(text)?.iter().all(is_valid);
    all_valid
        .then_some(())
        .ok_or("each is a url-rewrite or host-header-rewrite with `rewrites`".into())
}

/// Keys match in any case, and null is as good as absent. Values are strict.
fn decode<T: DeserializeOwned + Default>(text: &str) -> Result<T, String> {
    fn fold(value: Value) -> Value {
        match value {
            Value::Object(map) => {
                let entries = map.into_iter().filter(|(_, value)| !value.is_null());
                entries
                    .map(|(key, value)| (key.to_lowercase(), fold(value)))
                    .collect()
            }
            Value::Array(items) => items.into_iter().map(fold).collect(),
            scalar => scalar,
        }
    }
    let decoded = serde_json::from_str(text)
        .and_then(|value| serde_json::from_value::<Option<T>>(fold(value)));
    decoded.map(Option::unwrap_or_default).map_err(|error| {
        error
            .to_string()
            .replace("expected i64", "expected a whole number")
    })
}
