//! `actionNames` for the stock controller, which manages one action an Ingress: the Ingress is cut,
//! in the load balancer's order, into members of its IngressGroup that have one managed action
//! each.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::{
    balancer::{ordered_paths, rank},
    config::{AlbConfig, MANAGED},
};
use crate::{
    model::{
        App, CanaryRollout, Key, Kind, Object, Place, Problem, Result, Rollout, Rule, annotation,
        ingress::{self, Path, PathType, USE_ANNOTATION},
        json::Json,
        names, words,
    },
    traffic::OwnedIngress,
};

const ALB: &str = "spec.strategy.canary.trafficRouting.alb";
const ORDERS_CERTIFICATE: &str = "create-acm-cert";
/// The annotations that belong to one backend.
const KINDS: [&str; 3] = ["actions", "conditions", "transforms"];

/// Splits for each Rollout that opts in and `is_wanted`. A refusal becomes a flaw of the app.
pub fn split(mut app: App, is_wanted: &dyn Fn(&Key) -> bool) -> App {
    let opts_in = |object: &&Object| {
        object.annotation(annotation::SPLIT_INGRESS) == Some("true") && is_wanted(&object.key)
    };
    let mut replacements = HashMap::new();
    let mut flaws = Vec::new();
    for object in app.all(&Kind::ROLLOUT).filter(opts_in) {
        let Some(rollout) = Rollout::read(object, &app, None)
            .ok()
            .as_ref()
            .and_then(CanaryRollout::of)
        else {
            continue;
        };
        let Some(config) = AlbConfig::of(&rollout).filter(|config| !config.action_names.is_empty())
        else {
            continue;
        };
        let splitter = Splitter {
            app: &app,
            actions: config.actions(&rollout),
            rollout: &rollout,
            config: &config,
        };
        // What keeps the router from opening is reported by the router, on the objects as they were
        // written.
        let Some(ingresses) = splitter.ingresses() else {
            continue;
        };
        match ingresses
            .iter()
            .map(|ingress| splitter.members(ingress))
            .collect::<Result<Vec<_>>>()
        {
            Ok(members) => {
                flaws.extend(members.iter().filter_map(|members| moved_paths(members)));
                replacements.insert(object.key.clone(), vec![splitter.listing(&members)]);
                replacements.extend(
                    members
                        .into_iter()
                        .map(|members| (members[0].key.clone(), members)),
                );
            }
            Err(refusal) => flaws.push(refusal),
        }
    }
    app.flaws.extend(flaws);
    app.replace(replacements)
}

fn moved_paths(members: &[Object]) -> Option<Problem> {
    let (original, others) = members
        .split_first()
        .filter(|(_, others)| !others.is_empty())?;
    let names = words::list(others.iter().map(|member| &member.key.name));
    let message = format!(
        "the split moves paths of {} to {names}, where they get new target groups",
        original.key
    );
    let remedy = "deploy the first split at rest and at a quiet time: \
        new targets take some seconds to turn healthy";
    Some(Rule::AlbSplitMovesPaths.at(original.place("metadata.name"), message, remedy))
}

struct Splitter<'a> {
    app: &'a App,
    rollout: &'a CanaryRollout,
    config: &'a AlbConfig,
    actions: Vec<&'a str>,
}

/// Neighbouring paths that use at most one managed action.
struct Run<'a> {
    action: Option<&'a str>,
    paths: Vec<Path<'a>>,
}

impl<'a> Splitter<'a> {
    /// The name that every member gives its managed backend.
    fn root(&self) -> &str {
        if self.config.root_service.is_empty() {
            self.actions[0]
        } else {
            &self.config.root_service
        }
    }

    fn owned<'o>(&'o self, ingress: &'o Object) -> OwnedIngress<'o> {
        OwnedIngress {
            ingress,
            prefix: self.config.prefix(),
        }
    }

    fn ingresses(&self) -> Option<Vec<&'a Object>> {
        let ingresses: Vec<_> = self
            .config
            .ingresses(self.rollout)
            .map(|key| self.app.get(&key))
            .collect::<Option<_>>()?;
        let uses = |ingress: &Object, action: &str| {
            ingress::paths(ingress).any(|path| path.backend.service == action)
        };
        let all_used = self
            .config
            .action_names
            .iter()
            .all(|action| ingresses.iter().any(|ingress| uses(ingress, action)));
        let all_use = ingresses
            .iter()
            .all(|ingress| self.actions.iter().any(|action| uses(ingress, action)));
        let has_one_form =
            self.rollout.field("trafficRouting.alb.ingress").is_null() || ingresses.len() == 1;
        (all_used && all_use && has_one_form).then_some(ingresses)
    }

    /// The original, which keeps the first run, and then a new member for each other run.
    fn members(&self, original: &'a Object) -> Result<Vec<Object>> {
        let runs = self.runs(original);
        let width = (runs.len() - 1).to_string().len();
        let name = |index| {
            if index == 0 {
                original.key.name.to_string()
            } else {
                format!("{}-{index:0width$}", original.key.name)
            }
        };
        let names: Vec<_> = (0..runs.len()).map(name).collect();
        if let Some((place, why, remedy)) = self.refusal(original, &runs, &names) {
            let message = format!("{} cannot be split: {why}", original.key);
            return Err(Rule::AlbSplitRefused.at(
                place,
                message,
                format!("{remedy}, or deploy with `--traffic git`"),
            ));
        }
        Ok(runs
            .iter()
            .zip(&names)
            .map(|(run, name)| self.member(original, run, name))
            .collect())
    }

    fn runs(&self, original: &'a Object) -> Vec<Run<'a>> {
        let mut runs = Vec::new();
        let mut run = Run {
            action: None,
            paths: Vec::new(),
        };
        for path in ordered_paths(original) {
            let action = Some(path.backend.service).filter(|name| self.actions.contains(name));
            if action
                .zip(run.action)
                .is_some_and(|(new, current)| new != current)
            {
                runs.push(std::mem::replace(
                    &mut run,
                    Run {
                        action: None,
                        paths: Vec::new(),
                    },
                ));
            }
            run.action = run.action.or(action);
            run.paths.push(path);
        }
        runs.push(run);
        runs
    }

    fn refusal(
        &self,
        original: &Object,
        runs: &[Run],
        names: &[String],
    ) -> Option<(Place, String, &'static str)> {
        let mut managed = runs.iter().flat_map(|run| {
            run.paths
                .iter()
                .filter(|path| Some(path.backend.service) == run.action)
        });
        if let Some(path) = managed.find(|path| path.backend.port != USE_ANNOTATION) {
            return Some((
                path.port_place(),
                "this path names an action, and has a real port".into(),
                "set the port's name to `use-annotation`",
            ));
        }
        if let Some(other) = self
            .app
            .all(&Kind::ROLLOUT)
            .find(|other| other.key != *self.rollout.key() && names_ingress(other, original))
        {
            return Some((
                other.place(ALB),
                format!("{} uses it too", other.key),
                "give each Rollout an Ingress of its own",
            ));
        }
        let [first, .., last] = names else {
            return None;
        };
        let Some(group) = self
            .owned(original)
            .setting("group.name")
            .filter(|name| !name.is_empty())
        else {
            let why =
                "it has no `group.name`, and joining a group replaces the load balancer".into();
            return Some((
                original.place("metadata.annotations"),
                why,
                "move it into a group first, as a planned change of address",
            ));
        };
        if !names::is_dns_subdomain(last) {
            return Some((
                original.place("metadata.name"),
                format!("`{last}` is no valid name for a member"),
                "shorten its name",
            ));
        }
        let span = rank(&self.owned(original), first)..=rank(&self.owned(original), last);
        let is_in_the_way = |other: &&Object| {
            let is_between = self.owned(other).setting("group.name") == Some(group)
                && span.contains(&rank(&self.owned(other), &other.key.name));
            other.key != original.key
                && (is_between
                    || (other.key.namespace == original.key.namespace
                        && names.iter().any(|name| **name == *other.key.name)))
        };
        if let Some(other) = self.app.all(&Kind::INGRESS).find(is_in_the_way) {
            let why = format!(
                "{} would fall among its members, {first} to {last}",
                other.key
            );
            return Some((
                other.place("metadata.name"),
                why,
                "rename one of the two, or give them different values of `group.order`",
            ));
        }
        // Each member gets the header route, behind its own Exact and Prefix paths only.
        let sets_routes = self
            .rollout
            .steps()
            .iter()
            .any(|step| step.routes().any(|change| change.sets));
        let overtaken = runs.windows(2).find(|pair| {
            let next = &pair[1].paths[0];
            sets_routes
                && next.kind != PathType::ImplementationSpecific
                && pair[0]
                    .paths
                    .last()
                    .is_some_and(|path| path.rule == next.rule)
        })?;
        let why = "a header route would come before this path, and unsplit it comes after".into();
        Some((
            overtaken[1].paths[0].place(),
            why,
            "make the paths of this rule `ImplementationSpecific`",
        ))
    }

    fn member(&self, original: &Object, run: &Run, name: &str) -> Object {
        let is_original = name == &*original.key.name;
        let mut member = (*original.value).clone();
        let written = ingress::rules(&original.value);
        let rules = run.paths.chunk_by(|a, b| a.rule == b.rule).map(|paths| {
            let own = paths.iter().map(|path| self.renamed(path.value.clone()));
            let host = written[paths[0].rule]
                .entries()
                .filter(|(key, _)| *key != "http")
                .map(|(key, value)| (key.clone(), value.clone()));
            host.chain([("http".into(), json!({"paths": own.collect::<Value>()}))])
                .collect()
        });
        let pathless = written
            .iter()
            .filter(|rule| is_original && ingress::paths_of(rule).is_empty())
            .cloned();
        member
            .map_at("spec")
            .insert("rules".into(), rules.chain(pathless).collect());
        if is_original {
            for field in ["defaultBackend", "backend"]
                .into_iter()
                .filter(|field| original.value["spec"][field].is_object())
            {
                let default = json!({"backend": original.value["spec"][field]});
                member["spec"][field] = self.renamed(default)["backend"].take();
            }
        } else {
            // A listener takes one default backend, and the certificates of all its members.
            member
                .map_at("spec")
                .retain(|key, _| key == "ingressClassName" || key == "rules");
            member.map_at("metadata").retain(|key, _| {
                ["name", "namespace", "labels", "annotations"].contains(&key.as_str())
            });
            member.map_at("").shift_remove("status");
            member["metadata"]["name"] = name.into();
        }
        member["metadata"]["annotations"] = self.annotations(original, run, is_original).into();
        let mut member = original.derive(member);
        if self.owned(original).flag(ORDERS_CERTIFICATE) == Some(true) {
            self.keep_one_certificate(original, &mut member);
        }
        member
    }

    /// The original's certificate must go on naming the hosts that move, and the members must go on
    /// serving HTTPS.
    fn keep_one_certificate(&self, original: &Object, member: &mut Object) {
        let owned = self.owned(original);
        if owned.setting("certificate-arn").is_some() {
            return;
        }
        if member.key != original.key {
            if owned.setting("listen-ports").is_none() {
                let key = format!("{}/listen-ports", self.config.prefix());
                member.annotate(&key, r#"[{"HTTPS": 443}]"#);
            }
            return;
        }
        let kept = hosts(member);
        let moved: Vec<_> = hosts(original).difference(&kept).cloned().collect();
        if !moved.is_empty() {
            let mut tls = member.value.at("spec.tls").items().to_vec();
            tls.push(json!({"hosts": moved}));
            member
                .edit()
                .map_at("spec")
                .insert("tls".into(), tls.into());
        }
    }

    fn renamed(&self, mut path: Value) -> Value {
        let backend = ingress::Backend::of(&path["backend"]);
        if self.actions.contains(&backend.service) && backend.port == USE_ANNOTATION {
            ingress::set_service(&mut path, self.root());
        }
        path
    }

    /// A backend's annotations follow its paths, and every other is repeated.
    fn annotations(&self, original: &Object, run: &Run, is_original: bool) -> Map<String, Value> {
        let mut here: HashSet<_> = run.paths.iter().map(|path| path.backend.service).collect();
        here.extend(
            ingress::default_backend(original)
                .filter(|_| is_original)
                .map(|backend| backend.service),
        );
        let only_original = [
            MANAGED.into(),
            format!("{}/{ORDERS_CERTIFICATE}", self.config.prefix()),
        ];
        let prefixes = KINDS.map(|kind| self.config.annotation(kind, ""));
        let kept = original.annotations().entries().filter_map(|(key, value)| {
            let key = match prefixes
                .iter()
                .find_map(|prefix| Some((prefix, key.strip_prefix(prefix)?)))
            {
                Some((prefix, backend)) if Some(backend) == run.action => {
                    format!("{prefix}{}", self.root())
                }
                Some((_, backend))
                    if self.actions.contains(&backend) || !here.contains(backend) =>
                {
                    return None;
                }
                None if !is_original && only_original.contains(key) => return None,
                _ => key.clone(),
            };
            Some((key, value.clone()))
        });
        kept.collect()
    }

    /// The controller stops at the first Ingress that needs no change, so the newest member comes
    /// first.
    fn listing(&self, members: &[Vec<Object>]) -> Object {
        let added = members.iter().flat_map(|members| members[1..].iter().rev());
        let listed = added
            .chain(members.iter().map(|members| &members[0]))
            .map(|member| &*member.key.name);
        let mut rollout = self.rollout.object.clone();
        let settings = rollout.edit().map_at(ALB);
        settings.retain(|key, _| key != "ingress" && key != "actionNames");
        settings.insert("ingresses".into(), listed.collect());
        settings.insert("rootService".into(), self.root().into());
        rollout
    }
}

/// Those that a certificate for this Ingress names.
fn hosts(object: &Object) -> BTreeSet<String> {
    let of_rules = ingress::rules(&object.value)
        .iter()
        .map(|rule| &rule["host"]);
    let of_tls = object
        .value
        .at("spec.tls")
        .items()
        .iter()
        .flat_map(|entry| entry["hosts"].items());
    of_rules
        .chain(of_tls)
        .filter_map(Value::as_str)
        .map(Into::into)
        .collect()
}

fn names_ingress(rollout: &Object, ingress: &Object) -> bool {
    let settings = rollout.value.at(ALB);
    let mut named = settings["ingresses"]
        .items()
        .iter()
        .chain([&settings["ingress"]]);
    rollout.key.namespace == ingress.key.namespace
        && named.any(|name| name.text() == &*ingress.key.name)
}

/// What is left unsplit cannot be deployed.
pub fn refuse_action_names(object: &Object) -> Result<()> {
    const FIELD: &str = "spec.strategy.canary.trafficRouting.alb.actionNames";
    if object.key.kind != Kind::ROLLOUT || object.value.at(FIELD).is_null() {
        return Ok(());
    }
    let remedy = match object.value.at(FIELD).items() {
        [] => "list the actions, or remove the field".into(),
        _ => format!(
            "annotate the Rollout `{}: \"true\"` for the controller to move traffic, \
             or build with `--traffic git`",
            annotation::SPLIT_INGRESS
        ),
    };
    Err(Problem::new(
        "the API server refuses `actionNames`, so it cannot be deployed as it is",
        remedy,
    )
    .at(object.place(FIELD)))
}
