//! `plan --diff` of a Rollout with many Ingresses, each of which changes at every weight.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{measure::measure, millis, rollcast};

pub fn table() -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("small.yaml"), with_ingresses(200))?;
    fs::write(folder.path().join("large.yaml"), with_ingresses(2000))?;
    let commands = ["plan --diff small.yaml", "plan --diff large.yaml"];
    let costs = measure(&commands.map(|words| rollcast(folder.path(), words)))?;
    let time = costs[1].seconds / costs[0].seconds;
    let output = costs[1].output_bytes / costs[0].output_bytes;
    println!("| Input, against a tenth of it | `plan --diff` | Time grows | Output grows |");
    println!("|---|--:|--:|--:|");
    println!(
        "| 2,000 Ingresses | {} | {time:.1}× | {output:.1}× |\n",
        millis(&costs[1])
    );
    Ok(())
}

fn with_ingresses(count: usize) -> String {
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
