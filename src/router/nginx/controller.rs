//! ingress-nginx: for each stable Ingress the controller creates a canary Ingress, and moves its
//! weight.

use serde_json::{Map, Value, json};

use super::balancer::{
    Policy, has_port,
    policy::{CANARY, LEAST_TOTAL, TOTAL, WEIGHT},
};
use super::config::{Annotation, NginxConfig, canary_name};
use crate::router::{Cluster, OpenRouter, Opened, Router, Setup, Weights, no_backend, no_port};
use crate::{
    model::{
        App, Canary, CanaryRollout, Failure, Key, Kind, Object, Problem, Rule,
        ingress::{self, CLASS_ANNOTATION},
        json::{Json, without_nulls},
        limits, names,
    },
    timeline::{Op, Wiring, Writable},
    traffic::OwnedIngress,
};

struct Nginx {
    /// Each at weight 0.
    canaries: Vec<Object>,
    weight_key: String,
    missing_ports: Vec<Problem>,
}

/// Each Rollout's canary Ingress copies whole rules, so sharing one costs the square of their
/// number.
fn check_sharers(stable: &Object, setup: &Setup) -> Result<(), Problem> {
    if ingress::paths(stable).count() <= limits::SHARERS.most {
        return Ok(());
    }
    let sharers = setup.app.all(&Kind::ROLLOUT).filter(|rollout| {
        let settings = rollout.value.at(Canary::PATH).at("trafficRouting.nginx");
        let names_it = |config: NginxConfig| config.names().any(|name| *name == *stable.key.name);
        rollout.key.namespace == stable.key.namespace
            && NginxConfig::read(settings).is_some_and(names_it)
    });
    limits::SHARERS.check(sharers.count())
}

pub fn open(setup: &Setup) -> Opened {
    let rollout = setup.rollout;
    let config = setup.config::<NginxConfig>()?;
    setup.need_services()?;
    let (one, many) = config.one_and_many();
    let named = setup.one_or_many(
        ["stableIngress", "stableIngresses"],
        one,
        many.iter().collect(),
    )?;
    let stables = Failure::gather(named.iter().map(|(name, place)| {
        let stable = setup.resolve(&rollout.key().sibling(Kind::INGRESS, name), place)?;
        check_sharers(stable, setup).map_err(|limit| limit.at(place.clone()))?;
        let wanted = &rollout.canary.stable_service;
        let services = || ingress::paths(stable).map(|path| path.backend.service);
        match services().any(|service| service == wanted) {
            true => Ok(stable),
            false => Err(no_backend(
                Rule::MissingBackend,
                place.clone(),
                stable,
                wanted,
                services(),
            )),
        }
    }))?;
    let canaries: Vec<_> = stables
        .iter()
        .map(|stable| canary_of(stable, rollout, &config))
        .collect();
    let jam = (stables.iter().find_map(|stable| panics_on(stable)))
        .or_else(|| canaries.iter().find_map(|canary| committed(setup, canary)))
        .or_else(|| config.annotations(rollout).find_map(refused_annotation));
    let prefix = config.prefix();
    let owned = |ingress| OwnedIngress { ingress, prefix };
    let policy = canaries.first().map(owned).and_then(Policy::of);
    let total = policy.map_or(LEAST_TOTAL, |policy| {
        policy.total.try_into().unwrap_or(i32::MAX)
    });
    let wiring = Wiring {
        total,
        writable: jam.map_or(Writable::Always, Writable::Never),
        ..setup.wiring()
    };
    let missing_ports = stables
        .iter()
        .flat_map(|stable| missing_ports(stable, setup))
        .collect();
    let nginx = Nginx {
        canaries,
        weight_key: format!("{prefix}/{WEIGHT}"),
        missing_ports,
    };
    Ok(OpenRouter::new(wiring, nginx))
}

/// The canary Ingress keeps each path's port, so both Services need it.
fn missing_ports(stable: &Object, setup: &Setup) -> Vec<Problem> {
    let (from, to) = crate::router::named_services(setup.rollout);
    let services = [from, to].map(|name| setup.app.get(&stable.key.sibling(Kind::SERVICE, name)));
    let mut problems = Vec::new();
    for path in ingress::paths(stable).filter(|path| path.backend.service == from) {
        for service in services.into_iter().flatten() {
            if !has_port(service, path.backend.port) {
                problems.push(no_port(path.port_place(), path.backend.port, service));
            }
        }
    }
    problems
}

fn canary_of(stable: &Object, rollout: &CanaryRollout, config: &NginxConfig) -> Object {
    let prefix = config.prefix();
    let mut annotations = Map::new();
    if let Some(class) = stable
        .annotation(CLASS_ANNOTATION)
        .filter(|class| !class.is_empty())
    {
        annotations.insert(CLASS_ANNOTATION.into(), class.into());
    }
    annotations.extend(
        config
            .annotations(rollout)
            .map(|annotation| (annotation.key, annotation.value.into())),
    );
    for (name, value) in forced_settings(rollout) {
        annotations.insert(format!("{prefix}/{name}"), value.into());
    }
    let mut metadata = Map::from_iter([(
        "name".into(),
        canary_name(rollout.name(), &stable.key.name).into(),
    )]);
    if stable.origin.has_namespace {
        metadata.insert("namespace".into(), stable.key.namespace.as_ref().into());
    }
    metadata.insert("annotations".into(), annotations.into());
    let mut canary = json!({"apiVersion": stable.value["apiVersion"], "kind": "Ingress"});
    canary.map_at("").extend([
        ("metadata".into(), metadata.into()),
        ("spec".into(), canary_spec(stable, rollout)),
    ]);
    stable.derive(canary)
}

/// What the controller sets on a new canary Ingress, over any annotation that the Rollout lists.
pub fn forced_settings(rollout: &CanaryRollout) -> Vec<(&'static str, String)> {
    let mut settings = vec![(CANARY, "true".into()), (WEIGHT, "0".into())];
    if rollout.canary.routing("maxTrafficWeight").is_some() {
        settings.push((TOTAL, rollout.max_weight().to_string()));
    }
    settings
}

/// Whole rules are copied, with their paths to other Services.
fn canary_spec(stable: &Object, rollout: &CanaryRollout) -> Value {
    let (from, to) = crate::router::named_services(rollout);
    let copied = ["ingressClassName", "tls"].map(|field| {
        (
            field.to_owned(),
            without_nulls(stable.value.field("spec").field(field)).into_owned(),
        )
    });
    let mut spec: Map<_, _> = copied
        .into_iter()
        .filter(|(_, value)| !value.is_null() && *value != json!([]))
        .collect();
    let rules = ingress::rules(&stable.value).iter();
    let rules = rules.filter(|rule| {
        ingress::paths_of(rule)
            .iter()
            .any(|path| ingress::service_of(path) == from)
    });
    let rules = rules.map(|rule| {
        let mut rule = without_nulls(rule).into_owned();
        for path in rule["http"]
            .items_mut("paths")
            .iter_mut()
            .filter(|path| ingress::service_of(path) == from)
        {
            ingress::set_service(path, to);
        }
        rule
    });
    spec.insert("rules".into(), rules.collect());
    spec.into()
}

fn panics_on(stable: &Object) -> Option<Problem> {
    let jam = |place, what: &str| {
        let message = format!(
            "the controller panics on {what} whenever it builds the canary Ingress, \
             so the rollout never moves"
        );
        Rule::RouterJams.at(
            place,
            message,
            "move it to an Ingress that the Rollout does not name",
        )
    };
    let bare = ingress::rules(&stable.value)
        .iter()
        .position(|rule| rule["http"].is_null());
    let bare = bare.map(|rule| {
        jam(
            stable.place("spec.rules").index(rule),
            "a rule without `http`",
        )
    });
    let resource = || ingress::paths(stable).find(|path| path.has_resource());
    bare.or_else(|| {
        resource().map(|path| {
            jam(
                path.place().field("backend.resource"),
                "a `resource` backend",
            )
        })
    })
}

/// The app's own copy of a canary Ingress, unless the controller made that one.
pub fn committed_copy<'a>(
    app: &'a App,
    rollout: &CanaryRollout,
    canary: &Key,
) -> Option<&'a Object> {
    let existing = app.get(canary)?;
    // Only manifests saved from a cluster can carry the Rollout's own uid. A dump needs no such
    // proof, and its own copy is gone by now.
    let has_uid = rollout.object.value.at("metadata.uid").is_string();
    let is_own = has_uid && existing.is_controlled_by(&rollout.object);
    (!is_own).then_some(existing)
}

fn committed(setup: &Setup, canary: &Object) -> Option<Problem> {
    let existing = committed_copy(setup.app, setup.rollout, &canary.key)?;
    let message = format!(
        "the controller creates {} itself, and never adopts this copy, so the rollout jams",
        canary.key
    );
    let remedy =
        "remove it from Git; to deploy weights from Git, use `rollcast build --traffic git`";
    let problem = Rule::NginxCanaryCommitted.at(existing.place("metadata.name"), message, remedy);
    Some(problem.see(setup.place(""), "this makes the controller create it"))
}

fn refused_annotation(annotation: Annotation) -> Option<Problem> {
    let Annotation { key, place, .. } = annotation;
    (!names::is_annotation_key(&key)).then(|| {
        let message =
            format!("this becomes the key `{key}`, so the API server refuses the canary Ingress");
        Rule::RouterJams.at(
            place,
            message,
            "use a valid key; one with a prefix of its own goes in `canaryIngressAnnotations`",
        )
    })
}

impl Router for Nginx {
    fn keys(&self) -> Vec<Key> {
        self.canaries
            .iter()
            .map(|canary| canary.key.clone())
            .collect()
    }

    fn apply(&self, op: Op, cluster: &mut Cluster) {
        let Op::SetWeight { weight, .. } = op else {
            return;
        };
        for canary in &self.canaries {
            let live = cluster.get_or(canary);
            // One that was saved from a cluster keeps its other annotations, and nothing else.
            if !std::sync::Arc::ptr_eq(&live.origin, &canary.origin) {
                let saved = std::mem::replace(live, canary.clone());
                live.keep_namespace_of(&saved);
                for (key, value) in saved.annotations().entries() {
                    live.edit()
                        .map_at("metadata.annotations")
                        .entry(key)
                        .or_insert(value.clone());
                }
            }
            live.annotate(&self.weight_key, &weight.to_string());
        }
    }

    fn flaws(&self, _: &App, _: &Cluster) -> Vec<Problem> {
        self.missing_ports.clone()
    }
}

pub fn take_weights(object: &mut Value) -> Weights {
    let keys = object
        .at("metadata.annotations")
        .entries()
        .map(|(key, _)| key);
    let is_weight = |key: &&String| key.rsplit_once('/').is_some_and(|(_, name)| name == WEIGHT);
    let keys: Vec<_> = keys.filter(is_weight).cloned().collect();
    let take = |key: String| {
        let weight = object["metadata"]["annotations"].take_field(&key);
        ("canary weight".into(), weight.text().into())
    };
    keys.into_iter().map(take).collect()
}
