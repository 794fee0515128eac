//! One entry of `steps`. A step may combine several kinds.

use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    analysis::{Analysis, Argument, MetricPattern, TemplateRef},
    duration, words,
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    pub set_weight: Option<i32>,
    pub set_canary_scale: Option<CanaryScale>,
    pub pause: Option<Box<Pause>>,
    pub experiment: Option<Box<Experiment>>,
    pub analysis: Option<Box<Analysis>>,
    pub set_header_route: Option<Box<HeaderRoute>>,
    pub set_mirror_route: Option<Box<MirrorRoute>>,
    pub plugin: Option<Box<Value>>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Pause {
    pub duration: Option<Value>,
}

/// What ends a pause, in a step or before the switch of a blue-green Rollout.
#[derive(Clone, Copy, PartialEq)]
pub enum PauseEnd {
    Person,
    Seconds(u64),
}

impl Pause {
    pub fn end(&self) -> PauseEnd {
        match &self.duration {
            Some(written) => PauseEnd::Seconds(duration::seconds(written).unwrap_or(0)),
            None => PauseEnd::Person,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct CanaryScale {
    pub weight: Option<i32>,
    pub replicas: Option<i32>,
    pub match_traffic_weight: bool,
}

impl CanaryScale {
    /// The size that this fixes. None if it leaves the canary to follow the weight.
    pub fn size(self) -> Option<CanarySize> {
        let size = self
            .replicas
            .map(CanarySize::Pods)
            .or(self.weight.map(CanarySize::Weight));
        size.filter(|_| !self.match_traffic_weight)
    }

    /// `most` is the weight that stands for all traffic.
    pub fn words(self, most: i32) -> String {
        let size = match self.size() {
            None => return "scale with weight".into(),
            Some(CanarySize::Pods(pods)) => words::count(pods.max(0) as usize, "pod"),
            Some(CanarySize::Weight(weight)) => words::percent(f64::from(weight) / f64::from(most)),
        };
        format!("scale to {size}")
    }
}

#[derive(Clone, Copy)]
pub enum CanarySize {
    Pods(i32),
    Weight(i32),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Experiment {
    pub templates: Vec<ExperimentTemplate>,
    duration: Option<Value>,
    pub analyses: Vec<ExperimentAnalysis>,
    pub dry_run: Vec<MetricPattern>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExperimentAnalysis {
    pub name: String,
    pub template_name: String,
    pub cluster_scope: bool,
    pub args: Vec<Argument>,
    pub required_for_completion: bool,
}

impl Experiment {
    /// Required analyses end an experiment, however long or short its `duration` is.
    pub fn is_ended_by_analyses(&self) -> bool {
        self.analyses.iter().any(|one| one.required_for_completion)
    }

    /// The `duration` as written, where that is what ends it.
    pub fn written_time(&self) -> Option<&str> {
        let written = self.duration.as_ref()?.as_str()?;
        (!written.is_empty() && !self.is_ended_by_analyses()).then_some(written)
    }

    /// An entry of `analyses` in the form that all other analyses have.
    pub fn analysis(&self, entry: &ExperimentAnalysis) -> Analysis {
        let template = TemplateRef {
            template_name: entry.template_name.clone(),
            cluster_scope: entry.cluster_scope,
        };
        Analysis {
            templates: vec![template],
            args: entry.args.clone(),
            dry_run: self.dry_run.clone(),
            ..Analysis::default()
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExperimentTemplate {
    pub name: String,
    pub spec_ref: Option<String>,
    pub replicas: Option<i32>,
    pub weight: Option<i32>,
    pub service: Option<Value>,
}

/// The revision that an experiment's template runs.
#[derive(Clone, Copy, PartialEq)]
pub enum SpecRef {
    Stable,
    Canary,
}

impl ExperimentTemplate {
    pub fn revision(&self) -> Option<SpecRef> {
        match self.spec_ref.as_deref()? {
            "stable" => Some(SpecRef::Stable),
            "canary" => Some(SpecRef::Canary),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct HeaderRoute {
    pub name: String,
    #[serde(rename = "match")]
    pub matches: Vec<HeaderMatch>,
}

impl HeaderRoute {
    /// With no match, the step removes the route.
    pub fn sets(&self) -> bool {
        !self.matches.is_empty()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HeaderMatch {
    pub header_name: String,
    pub header_value: StringMatch,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct StringMatch {
    pub exact: String,
    pub prefix: String,
    pub regex: String,
}

impl StringMatch {
    /// The ways of matching that are set. A valid match has one.
    pub fn ways(&self) -> Map<String, Value> {
        let ways = [
            ("exact", &self.exact),
            ("prefix", &self.prefix),
            ("regex", &self.regex),
        ];
        let set = ways.into_iter().filter(|(_, text)| !text.is_empty());
        set.map(|(way, text)| (way.into(), text.as_str().into()))
            .collect()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct MirrorRoute {
    pub name: String,
    pub percentage: Option<i32>,
    #[serde(rename = "match")]
    pub matches: Vec<MirrorMatch>,
}

impl MirrorRoute {
    /// With no match, the step removes the route.
    pub fn sets(&self) -> bool {
        !self.matches.is_empty()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct MirrorMatch {
    pub method: Option<StringMatch>,
    pub path: Option<StringMatch>,
    pub headers: std::collections::BTreeMap<String, StringMatch>,
}

/// What ends a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Completion {
    /// Time, a person, an analysis or an experiment: the step is its own hold.
    Outside,
    PodsReady,
    AtOnce,
    /// The step has no kind, or its analysis has no template and so starts no run.
    Never,
}

/// One of the things that a step can do.
pub enum StepKind<'a> {
    Pause(&'a Pause),
    Resize,
    Experiment(&'a Experiment),
    Analysis(&'a Analysis),
    Route,
    Plugin(&'a Value),
}

impl Step {
    /// Each kind after its field, in the order in which the controller asks whether the step has
    /// ended.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, StepKind<'_>)> {
        use StepKind::{Analysis, Experiment, Pause, Plugin, Resize, Route};
        let before = [
            ("pause", self.pause.as_deref().map(Pause)),
            ("setCanaryScale", self.set_canary_scale.map(|_| Resize)),
            ("setWeight", self.set_weight.map(|_| Resize)),
            ("experiment", self.experiment.as_deref().map(Experiment)),
            ("analysis", self.analysis.as_deref().map(Analysis)),
        ];
        let routes = self.routes().map(|route| (route.field, Some(Route)));
        let plugin = [("plugin", self.plugin.as_deref().map(Plugin))];
        let all = before.into_iter().chain(routes).chain(plugin);
        all.filter_map(|(field, kind)| Some((field, kind?)))
    }

    /// Of several kinds, the first decides.
    pub fn deciding_kind(&self) -> Option<StepKind<'_>> {
        self.kinds().next().map(|(_, kind)| kind)
    }

    /// Two of its fields that validation does not allow in one step.
    pub fn clash(&self) -> Option<[&'static str; 2]> {
        let exclusive = ["setWeight", "pause", "analysis", "experiment"].into_iter();
        let mut set = exclusive.filter(|name| self.kinds().any(|(field, _)| field == *name));
        Some([set.next()?, set.next()?])
    }

    pub fn completion(&self) -> Completion {
        use StepKind::{Analysis, Experiment, Pause, Plugin, Resize, Route};
        match self.deciding_kind() {
            Some(Analysis(analysis)) if !analysis.has_templates() => Completion::Never,
            Some(Pause(_) | Experiment(_) | Analysis(_)) => Completion::Outside,
            Some(Resize) => Completion::PodsReady,
            Some(Route | Plugin(_)) => Completion::AtOnce,
            None => Completion::Never,
        }
    }

    pub fn resizes(&self) -> bool {
        self.set_weight.is_some() || self.set_canary_scale.is_some()
    }

    /// What it does, in parts: the weight, the size, the routes, and then what it waits for, as `wait`
    /// words that.
    pub fn words(
        &self,
        most: i32,
        weight: &str,
        wait: fn(&StepKind) -> Option<String>,
    ) -> Vec<String> {
        let weight = self.set_weight.map(|value| format!("{weight} {value}"));
        let scale = self.set_canary_scale.map(|scale| scale.words(most));
        let routes = self.routes().map(|change| change.to_string());
        let mut kinds: Vec<_> = self.kinds().map(|(_, kind)| kind).collect();
        kinds.sort_by_key(|kind| match kind {
            StepKind::Analysis(_) => 0,
            StepKind::Experiment(_) => 1,
            StepKind::Plugin(_) => 2,
            StepKind::Pause(_) | StepKind::Resize | StepKind::Route => 3,
        });
        let parts = weight.into_iter().chain(scale).chain(routes);
        parts.chain(kinds.iter().filter_map(wait)).collect()
    }

    /// Whether it moves pods or traffic.
    pub fn moves(&self) -> bool {
        self.resizes() || self.changes_rules()
    }

    /// Whether it changes which requests a router matches. Every other step only weighs them.
    pub fn changes_rules(&self) -> bool {
        self.routes().next().is_some()
    }

    /// The managed routes that this step sets or removes.
    pub fn routes(&self) -> impl Iterator<Item = RouteChange<'_>> {
        let change = |field, name, sets| RouteChange { field, name, sets };
        let header = self.set_header_route.iter();
        let header = header.map(move |route| change("setHeaderRoute", &route.name, route.sets()));
        let mirror = self.set_mirror_route.iter();
        header.chain(mirror.map(move |route| change("setMirrorRoute", &route.name, route.sets())))
    }

    /// The experiment's templates that take a share of the traffic, each with its index and weight.
    pub fn weighted_templates(&self) -> impl Iterator<Item = (usize, &ExperimentTemplate, i32)> {
        let templates = self
            .experiment
            .iter()
            .flat_map(|experiment| &experiment.templates);
        templates
            .enumerate()
            .filter_map(|(index, template)| Some((index, template, template.weight?)))
    }
}

pub struct RouteChange<'a> {
    pub field: &'static str,
    pub name: &'a String,
    pub sets: bool,
}

impl fmt::Display for RouteChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.sets, self.field) {
            (false, _) => write!(f, "remove route {}", self.name),
            (true, "setHeaderRoute") => write!(f, "header route {}", self.name),
            (true, _) => write!(f, "mirror route {}", self.name),
        }
    }
}

/// Whether two lists of steps have the same hash, so that an edit between them restarts nothing.
pub fn same_steps(one: &Value, other: &Value) -> bool {
    steps_as_hashed(one) == steps_as_hashed(other)
}

/// A list of steps without the fields that their hash does not see.
pub fn steps_as_hashed(steps: &Value) -> Value {
    /// The fields below a step's own kinds that Go keeps as pointers.
    const POINTERS: [&str; 6] = [
        "service",
        "selector",
        "valueFrom",
        "headerValue",
        "method",
        "path",
    ];

    /// Go leaves empty fields out, but for pointers, so `pause: {}` and `service: {}` stay.
    fn prune(value: &mut Value, is_step: bool) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| prune(item, is_step)),
            Value::Object(fields) => fields.retain(|name, field| {
                // A plugin's settings are hashed as they are written.
                if name == "config" {
                    return !field.is_null();
                }
                prune(field, false);
                let is_pointer = is_step || POINTERS.contains(&name.as_str());
                match field {
                    Value::Null | Value::Bool(false) => false,
                    Value::String(text) => !text.is_empty(),
                    Value::Array(items) => !items.is_empty(),
                    Value::Object(fields) => is_pointer || !fields.is_empty(),
                    _ => true,
                }
            }),
            _ => {}
        }
    }
    let mut steps = Value::from(steps.as_array().cloned().unwrap_or_default());
    prune(&mut steps, true);
    steps
}
