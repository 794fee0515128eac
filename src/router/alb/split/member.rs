//! One member of a split Ingress: a run of paths, with the annotations that they need.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value, json};

use super::{Run, Splitter};
use crate::{
    model::{
        Object,
        ingress::{self, Path},
        json::Json,
    },
    router::alb::{
        balancer::Listener,
        certificate,
        config::{BACKEND_ANNOTATIONS, MANAGED, action_of},
    },
};

impl Splitter<'_> {
    pub(super) fn member(&self, original: &Object, run: &Run, name: &str) -> Object {
        let is_original = name == &*original.key.name;
        let mut member = (*original.value).clone();
        let rules = self.rules(original, run, is_original);
        member.map_at("spec").insert("rules".into(), rules.into());
        if is_original {
            self.rename_default_backend(&mut member);
        } else {
            make_new_ingress(&mut member, name);
        }
        member["metadata"]["annotations"] = self.annotations(original, run, is_original).into();
        let mut member = original.derive(member);
        if certificate::is_ordered(self.owned(original)) {
            self.keep_one_certificate(original, &mut member);
        }
        member
    }

    /// The run's paths under their hosts. A rule with no paths stays on the original.
    fn rules(&self, original: &Object, run: &Run, is_original: bool) -> Vec<Value> {
        let written = ingress::rules(&original.value);
        let rule = |paths: &[Path]| {
            let renamed = paths.iter().map(|path| self.renamed(path.value.clone()));
            let mut rule = written[paths[0].rule].clone();
            rule.map_at("").shift_remove("http");
            rule["http"] = json!({"paths": renamed.collect::<Value>()});
            rule
        };
        let of_one_rule = run.paths.chunk_by(|a, b| a.rule == b.rule);
        let mut rules: Vec<_> = of_one_rule.map(rule).collect();
        if is_original {
            let has_no_paths = |rule: &&Value| ingress::paths_of(rule).is_empty();
            rules.extend(written.iter().filter(has_no_paths).cloned());
        }
        rules
    }

    fn renamed(&self, mut path: Value) -> Value {
        let backend = ingress::Backend::of(&path["backend"]);
        if action_of(backend).is_some_and(|action| self.actions.contains(&action)) {
            ingress::set_service(&mut path, self.root());
        }
        path
    }

    fn rename_default_backend(&self, ingress: &mut Value) {
        if let Some(backend) = ingress::default_backend_mut(ingress) {
            *backend = self.renamed(json!({"backend": backend}))["backend"].take();
        }
    }

    /// A backend's annotations follow its paths, and every other is repeated.
    fn annotations(&self, original: &Object, run: &Run, is_original: bool) -> Map<String, Value> {
        let mut here: HashSet<_> = run.paths.iter().map(|path| path.backend.service).collect();
        if is_original {
            here.extend(ingress::default_backend(original).map(|backend| backend.service));
        }
        let orders_certificate = format!("{}/{}", self.config.prefix(), certificate::ORDER);
        let prefixes = BACKEND_ANNOTATIONS.map(|kind| self.config.annotation(kind, ""));
        let key_here = |key: &str| {
            let Some(prefix) = prefixes.iter().find(|prefix| key.starts_with(*prefix)) else {
                let is_repeated = key != MANAGED && key != orders_certificate;
                return (is_original || is_repeated).then(|| key.to_owned());
            };
            let backend = &key[prefix.len()..];
            if Some(backend) == run.action {
                return Some(format!("{prefix}{}", self.root()));
            }
            let is_needed = here.contains(backend) && !self.actions.contains(&backend);
            is_needed.then(|| key.to_owned())
        };
        let written = original.annotations().entries();
        let kept = written.filter_map(|(key, value)| Some((key_here(key)?, value.clone())));
        kept.collect()
    }

    /// The original's certificate must go on naming the hosts that move, and the members must go on
    /// serving HTTPS.
    fn keep_one_certificate(&self, original: &Object, member: &mut Object) {
        let owned = self.owned(original);
        if certificate::is_named(owned) {
            return;
        }
        if member.key != original.key {
            if owned.setting("listen-ports").is_none() {
                let key = format!("{}/listen-ports", self.config.prefix());
                member.annotate(&key, &Listener::by_default(owned).written());
            }
            return;
        }
        let kept = hosts(member);
        let moved: Vec<_> = hosts(original).difference(&kept).cloned().collect();
        if !moved.is_empty() {
            let mut tls = member.value.at("spec.tls").items().to_vec();
            tls.push(json!({"hosts": moved}));
            let spec = member.edit().map_at("spec");
            spec.insert("tls".into(), tls.into());
        }
    }
}

/// A listener takes one default backend, and the certificates of all its members. So a new member
/// repeats neither.
fn make_new_ingress(copy: &mut Value, name: &str) {
    let keep = |fields: &mut Map<String, Value>, kept: &[&str]| {
        fields.retain(|key, _| kept.contains(&key.as_str()));
    };
    keep(copy.map_at("spec"), &["ingressClassName", "rules"]);
    let metadata = ["name", "namespace", "labels", "annotations"];
    keep(copy.map_at("metadata"), &metadata);
    copy.map_at("").shift_remove("status");
    copy["metadata"]["name"] = name.into();
}

/// Those that a certificate for this Ingress names.
fn hosts(object: &Object) -> BTreeSet<String> {
    let rules = ingress::rules(&object.value).iter();
    let of_rules = rules.map(|rule| &rule["host"]);
    let tls = object.value.at("spec.tls").items().iter();
    let of_tls = tls.flat_map(|entry| entry["hosts"].items());
    let hosts = of_rules.chain(of_tls).filter_map(Value::as_str);
    hosts.map(Into::into).collect()
}
