//! A Rollout with many Ingresses, each of which changes at every weight.

use serde_json::{Value, json};

pub fn with_ingresses(count: usize) -> String {
    let names: Vec<_> = (0..count).map(|number| format!("site-{number}")).collect();
    let mut objects = vec![rollout(&names), service("stable"), service("canary")];
    objects.extend(names.iter().map(|name| ingress(name)));
    let document = |object| format!("---\n{object}\n");
    objects.iter().map(document).collect()
}

fn rollout(ingresses: &[String]) -> Value {
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Rollout",
        "metadata": {"name": "shop"},
        "spec": {
            "selector": {"matchLabels": {"app": "shop"}},
            "template": {
                "metadata": {"labels": {"app": "shop"}},
                "spec": {"containers": [{"name": "app", "image": "shop:1"}]},
            },
            "strategy": {"canary": {
                "stableService": "stable",
                "canaryService": "canary",
                "trafficRouting": {"nginx": {"stableIngresses": ingresses}},
                "steps": [{"setWeight": 10}, {"pause": {}}, {"setWeight": 50}, {"pause": {}}],
            }},
        },
    })
}

fn service(name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": name},
        "spec": {"selector": {"app": "shop"}, "ports": [{"port": 80}]},
    })
}

fn ingress(name: &str) -> Value {
    let backend = json!({"service": {"name": "stable", "port": {"number": 80}}});
    let path = json!({"path": "/", "pathType": "Prefix", "backend": backend});
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": name},
        "spec": {
            "ingressClassName": "nginx",
            "rules": [{"host": format!("{name}.example.com"), "http": {"paths": [path]}}],
        },
    })
}
