//! What release 0.1.0 printed and stored, which every later build must still give and open.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::*;

const RELEASED: &str = "fixtures/released";

/// A line of `commands.txt`: the file of `output/`, the exit code and the arguments.
struct Command {
    file: String,
    code: i32,
    arguments: String,
}

fn commands(extension: &str) -> Vec<Command> {
    let mut commands = Vec::new();
    for line in read(format!("{RELEASED}/commands.txt")).lines() {
        let words = Vec::from_iter(line.split_whitespace());
        if words[0].ends_with(extension) {
            commands.push(Command {
                file: format!("{RELEASED}/output/{}", words[0]),
                code: words[1].parse().expect("the second word is an exit code"),
                arguments: words[2..].join(" "),
            });
        }
    }
    assert!(!commands.is_empty());
    commands
}

impl Command {
    fn output(&self) -> String {
        let run = rollcast(&self.arguments).dir(RELEASED);
        run.exits(self.code).stdout
    }
}

/// Gives `released` the values of `now`, and lists those that differed. New fields are left out.
fn correct(released: &mut Value, now: &Value, path: &str, differences: &mut Vec<String>) {
    match (released, now) {
        (Value::Object(fields), Value::Object(now)) => {
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                let now = now.get(name).unwrap_or_else(|| panic!("{path} is gone"));
                correct(field, now, &path, differences);
            }
        }
        (Value::Array(items), Value::Array(now)) if items.len() == now.len() => {
            for (index, (item, now)) in items.iter_mut().zip(now).enumerate() {
                let path = format!("{path}[{index}]");
                // A manifest may not gain a field.
                if item.get("apiVersion").is_some() && item != now {
                    differences.push(format!("{path} was {item}, and is {now}"));
                    *item = now.clone();
                }
                correct(item, now, &path, differences);
            }
        }
        (released, now) if released != now => {
            differences.push(format!("{path} was {released}, and is {now}"));
            *released = now.clone();
        }
        _ => {}
    }
}

/// A later release may find more, by rules of its own.
fn drop_findings_of_new_rules(json: &mut Value, rules: &str) {
    if let Some(findings) = json.get_mut("findings").and_then(Value::as_array_mut) {
        findings.retain(|finding| rules.lines().any(|rule| finding["rule"] == rule));
    }
    if let Some(rollouts) = json.get_mut("rollouts").and_then(Value::as_array_mut) {
        for rollout in rollouts {
            drop_findings_of_new_rules(rollout, rules);
        }
    }
}

/// JSON with a line for each frame, finding or change.
fn in_lines(json: &Value) -> String {
    match json {
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let lines = items.iter().map(|item| match item.get("release") {
                Some(_) => in_lines(item),
                None => item.to_string(),
            });
            format!("[\n{}\n]", Vec::from_iter(lines).join(",\n"))
        }
        Value::Object(fields) => {
            let lines = fields
                .iter()
                .map(|(name, field)| format!("{name:?}:{}", in_lines(field)));
            format!("{{\n{}\n}}", Vec::from_iter(lines).join(",\n"))
        }
        other => other.to_string(),
    }
}

#[test]
fn every_json_field_keeps_its_value() {
    let rules = read(format!("{RELEASED}/rules.txt"));
    let is_overwriting = std::env::var("RELEASED").is_ok_and(|value| value == "overwrite");
    let mut differences = Vec::new();
    for command in commands(".json") {
        let mut released = serde_json::from_str(&read(&command.file)).unwrap();
        let mut now = serde_json::from_str(&command.output()).unwrap();
        drop_findings_of_new_rules(&mut now, &rules);
        correct(&mut released, &now, &command.file, &mut differences);
        if is_overwriting {
            std::fs::write(project(&command.file), in_lines(&released) + "\n").unwrap();
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn build_prints_the_same_bytes() {
    for command in commands(".yaml") {
        assert_eq!(command.output(), read(&command.file), "{}", command.file);
    }
}

#[test]
fn every_rule_can_still_be_ignored() {
    let rules = read(format!("{RELEASED}/rules.txt"));
    let rules = Vec::from_iter(rules.lines()).join(",");
    let check = rollcast("check apps/mistake --ignore").arg(rules);
    check.dir(RELEASED).output().lacks("alb-action-ignored");
}

/// The timeline in a README is for people, so only its first line, the marker, must stay.
fn frame_files(sandbox: &Sandbox, tree: &str) -> BTreeMap<String, String> {
    let mut files = sandbox.files(tree);
    for (path, text) in &mut files {
        if path.ends_with("README.md") {
            text.truncate(
                text.find('\n')
                    .expect("a generated file begins with its marker"),
            );
        }
    }
    files
}

fn renders_the_same(tree: &str, arguments: &str) {
    let sandbox = Sandbox::copy_of(RELEASED);
    let released = frame_files(&sandbox, tree);
    assert!(!released.is_empty());
    for out in [tree, "fresh"] {
        let render = sandbox.rollcast(&format!("render {arguments} --prune --out {out}"));
        render.output();
        assert_eq!(frame_files(&sandbox, out), released, "{out}");
    }
}

#[test]
fn a_stored_tree_opens_and_keeps_its_frame_files() {
    renders_the_same("trees/files", "apps/nginx");
    renders_the_same("trees/dirs", "apps/alb-conditions --layout dirs");
    renders_the_same("trees/named", "");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn so_does_the_tree_of_charts_and_overlays() {
    renders_the_same("trees/built", "--config repository/rollcast.yaml");
}

#[test]
fn every_stored_file_is_still_known_as_generated() {
    let sandbox = Sandbox::copy_of(RELEASED);
    for tree in ["trees/files", "trees/dirs", "trees/named", "trees/built"] {
        let released = sandbox.files(tree);
        sandbox.write("other.yaml", "apps: [{name: other, path: apps/nginx}]\n");
        let render = format!("render --config other.yaml --prune --out {tree}");
        sandbox.rollcast(&render).output();
        let left = sandbox.files(tree);
        assert!(released.keys().all(|path| !left.contains_key(path)));
    }
}
