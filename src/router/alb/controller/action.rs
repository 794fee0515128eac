//! The JSON that the controller writes into annotations, byte for byte.

use serde::Serialize;
use serde_json::{Value, json};

use super::AlbConfig;
use crate::{
    model::{
        HeaderRoute,
        json::{self, Json},
    },
    router::{Weights, alb::config::recorded},
};

/// Compact JSON with the escapes that Go adds.
pub fn go_json(value: &impl Serialize) -> String {
    let text = serde_json::to_string(value).expect("maps with string keys always have a JSON form");
    json::escaped_as_go(text)
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Action<'a> {
    r#type: &'a str,
    forward_config: ForwardConfig<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct ForwardConfig<'a> {
    target_groups: Vec<TargetGroup<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_group_stickiness_config: Option<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct TargetGroup<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    service_name: &'a str,
    service_port: &'a str,
    weight: i32,
}

/// An action that forwards to Services by weight.
pub fn forward(groups: &[(&str, i32)], config: &AlbConfig) -> String {
    let service_port = &config.service_port.to_string();
    let forward_config = ForwardConfig {
        target_groups: groups
            .iter()
            .map(|&(service_name, weight)| TargetGroup {
                service_name,
                service_port,
                weight,
            })
            .collect(),
        target_group_stickiness_config: config
            .stickiness()
            .map(|s| json!({"Enabled": true, "DurationSeconds": s})),
    };
    go_json(&Action {
        r#type: "forward",
        forward_config,
    })
}

/// One condition for each header name, in order of first use.
pub fn conditions(route: &HeaderRoute) -> String {
    let mut headers: Vec<(&str, Vec<&str>)> = Vec::new();
    for test in &route.matches {
        match headers
            .iter_mut()
            .find(|(name, _)| *name == test.header_name)
        {
            Some((_, values)) => values.push(&test.header_value.exact),
            None => headers.push((&test.header_name, vec![&test.header_value.exact])),
        }
    }
    let condition = |(name, values)| {
        let config = json!({"httpHeaderName": name, "values": values});
        json!({"field": "http-header", "httpHeaderConfig": config})
    };
    go_json(&headers.into_iter().map(condition).collect::<Value>())
}

/// The canary is the first target group of each action that splits. A user's own action has no
/// canary, and only the controller's record tells the two apart.
pub fn take_weights(object: &mut Value) -> Weights {
    let recorded = recorded(object);
    if recorded.is_empty() {
        return Vec::new();
    }
    let annotations = object.map_at("metadata.annotations").iter_mut();
    let annotations = annotations.filter(|(key, _)| recorded.contains(*key));
    let actions = annotations.filter_map(|(key, written)| {
        let (_, name) = key.split_once("/actions.")?;
        let mut action: Value = serde_json::from_str(written.as_str()?).ok()?;
        let groups = action.items_mut("ForwardConfig.TargetGroups");
        let weights = Vec::from_iter(groups.iter_mut().map(|group| group.take_field("Weight")));
        let [canary, _, ..] = &weights[..] else {
            return None;
        };
        *written = action;
        Some((name, canary.to_string()))
    });
    let actions: Vec<_> = actions.collect();
    let label = |name| {
        if actions.len() == 1 {
            "canary weight".into()
        } else {
            format!("{name}: canary weight")
        }
    };
    actions
        .iter()
        .map(|(name, weight)| (label(name), weight.clone()))
        .collect()
}
