//! Every frame, against what the real controller did in a cluster.

use std::{collections::BTreeSet, path::Path};

use serde_json::{Map, Value, json};

use crate::support::*;

/// From the newest. A version has a file of its own only where it differs from the next newer one.
pub const VERSIONS: [&str; 3] = ["1.10", "1.9", "1.8"];

#[test]
fn controller_1_10_is_matched() {
    replay_all(&VERSIONS[..1]);
}

#[test]
fn controller_1_9_is_matched() {
    replay_all(&VERSIONS[..2]);
}

#[test]
fn controller_1_8_is_matched() {
    replay_all(&VERSIONS);
}

fn replay_all(versions: &[&str]) {
    for case in entries("fixtures/recordings") {
        for path in read(case.join("paths.txt")).split_whitespace() {
            let recording = load(&case, versions, path).expect("each listed path has a file");
            let run = |command| {
                let run = rollcast(command).arg(case.join("input"));
                run.args([
                    "--format",
                    "json",
                    "--controller",
                    versions[versions.len() - 1],
                ])
            };
            if recording["frames"].is_array() {
                let lead = load(&case, versions, "promote").unwrap_or_default();
                compare(run("plan"), &recording, &lead);
            } else if recording["notRecorded"].is_null() {
                // The cluster refused it.
                let findings = run("check").exits(1).json()["findings"].take();
                let errors = items(&findings)
                    .iter()
                    .filter(|one| one["severity"] == "error");
                let rules: BTreeSet<_> = errors.map(|error| text(&error["rule"])).collect();
                assert_eq!(
                    rules,
                    [read(case.join("rule.txt")).trim()].into(),
                    "{case:?}"
                );
            }
        }
    }
}

pub fn load(case: &Path, versions: &[&str], path: &str) -> Option<Value> {
    let mut files = versions
        .iter()
        .rev()
        .map(|version| case.join(version).join(format!("{path}.json")));
    Some(
        serde_json::from_str(&read(files.find(|file| file.exists())?))
            .expect("a recording is JSON"),
    )
}

/// A recording of events starts at their step, and `lead` has the frames before it.
fn compare(plan: Run, recording: &Value, lead: &Value) {
    let (path, own) = (text(&recording["path"]), items(&recording["frames"]));
    let plan = plan.args(["--rollout", text(&recording["rollout"])]);
    let ran = match path {
        "install" | "promote" => plan,
        "promote-again" => plan.args(["--stable", "pong"]),
        scenario => plan.args(["--scenario", scenario]),
    }
    .exits(0);
    let plan = ran.json();
    let before = items(&lead["frames"])
        .iter()
        .take_while(|frame| frame["name"] != own[0]["name"]);
    let recorded: Vec<_> = before.chain(own).collect();
    let mut planned: Vec<_> = items(&plan["rollouts"][0]["frames"]).iter().collect();
    if path == "install" {
        planned.truncate(1);
    } else if lead["frames"].is_null() {
        planned.retain({
            let mut has_begun = false;
            move |frame| {
                has_begun |= frame["name"] == own[0]["name"];
                has_begun
            }
        });
    }
    let names =
        |frames: &[&Value]| Vec::from_iter(frames.iter().map(|frame| frame["name"].to_string()));
    assert_eq!(names(&planned), names(&recorded), "{}", ran.command);
    for (planned, recorded) in planned.into_iter().zip(recorded) {
        let essence = |frame| essence(frame, recorded, items(&recording["installed"]));
        assert_eq!(
            essence(planned),
            essence(recorded),
            "{} of {}",
            recorded["name"],
            ran.command
        );
    }
}

/// What a cluster and a plan both know of a frame.
pub fn essence(frame: &Value, recorded: &Value, installed: &[Value]) -> Value {
    let mut objects = Map::new();
    for object in installed.iter().chain(items(&frame["objects"])) {
        // Of Services, a recording has only what they select.
        if object["kind"] == "Service" {
            continue;
        }
        let map = |key| {
            object["metadata"][key]
                .as_object()
                .cloned()
                .unwrap_or_default()
        };
        let group = text(&object["apiVersion"]).split('/').next();
        let name = format!("{} {}", object["kind"], object["metadata"]["name"]);
        objects.insert(
            name,
            json!([group, map("labels"), map("annotations"), stored(object)]),
        );
    }
    let mut services = frame["services"].as_object().cloned().unwrap_or_default();
    services.retain(|name, selects| {
        *selects != "any"
            && !matches!(
                recorded["services"][name].as_str(),
                Some("flapping" | "none" | "other")
            )
    });
    let pods = ["old", "new", "next", "other"]
        .map(|side| ["desired", "available"].map(|count| &frame["pods"][side][count]));
    json!({"weight": frame["weight"], "pods": pods, "services": services, "objects": objects})
}

/// The spec with the defaults that the API server gives a Gateway API route.
fn stored(object: &Value) -> Value {
    fn each<'a>(parent: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> {
        parent
            .get_mut(key)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
    }
    fn fill(map: &mut Value, defaults: Value) {
        for (key, value) in defaults.as_object().into_iter().flatten() {
            if map[key].is_null() {
                map[key] = value.clone();
            }
        }
    }
    let (mut spec, is_http) = (object["spec"].clone(), object["kind"] == "HTTPRoute");
    if !text(&object["apiVersion"]).starts_with("gateway.") {
        return spec;
    }
    each(&mut spec, "parentRefs").for_each(|parent| {
        fill(
            parent,
            json!({"group": "gateway.networking.k8s.io", "kind": "Gateway"}),
        )
    });
    for rule in each(&mut spec, "rules") {
        each(rule, "backendRefs")
            .for_each(|to| fill(to, json!({"group": "", "kind": "Service", "weight": 1})));
        if is_http {
            fill(rule, json!({"matches": [{}]}));
        }
        for test in each(rule, "matches") {
            each(test, "headers").for_each(|header| fill(header, json!({"type": "Exact"})));
            each(test, "queryParams").for_each(|query| fill(query, json!({"type": "Exact"})));
            if is_http {
                fill(
                    &mut test["path"],
                    json!({"type": "PathPrefix", "value": "/"}),
                );
            } else if let Some(method) = test.get_mut("method") {
                fill(method, json!({"type": "Exact"}));
            }
        }
    }
    spec
}
