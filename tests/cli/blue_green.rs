//! Blue-green Rollouts in each command. The recordings hold their frames.

use serde_json::{Value, json};

use crate::support::*;

fn with(fields: Value) -> String {
    let mut app = example("blue-green");
    for (field, value) in fields.as_object().into_iter().flatten() {
        app = app.set(
            "Rollout",
            &format!("/spec/strategy/blueGreen/{field}"),
            value.clone(),
        );
    }
    app
}

fn analysis() -> Value {
    json!({"templates": [{"templateName": "smoke-test"}]})
}

fn plan(app: &str, options: &str) -> Value {
    rollcast(&format!("plan - --format json {options}"))
        .stdin(app)
        .json()["rollouts"][0]
        .take()
}

#[test]
fn the_plan_says_what_each_frame_waits_for() {
    let plan = plan(&example("blue-green"), "");
    let column = |field| {
        Value::from_iter(
            items(&plan["frames"])
                .iter()
                .map(|frame| frame[field].clone()),
        )
    };
    assert_eq!(
        column("name"),
        json!(["initial", "preview", "active", "promoted"])
    );
    assert_eq!(column("share"), json!([0.0, 0.0, 1.0, 1.0]));
    assert_eq!(
        column("waitsFor"),
        json!([null, "smoke-test, then a person", "scale-down delay", null])
    );
    assert_eq!(plan["peakPods"], 12);
}

/// The traps are those of the recordings `bluegreen-preview-count`, `-no-delayed-revision` and `-analyses`.
#[test]
fn the_plan_says_how_long_the_way_back_stays_open() {
    for (fields, options, seconds, words) in [
        (json!({}), "", 600, "for 10m after the switch"),
        (
            json!({"scaleDownDelaySeconds": null}),
            "",
            30,
            "even if the new ones have crashed",
        ),
        (json!({"previewReplicaCount": 2}), "", 0, "to 2 pods"),
        (json!({"previewReplicaCount": 6}), "", 600, "for 10m"),
        (
            json!({"scaleDownDelayRevisionLimit": 0}),
            "",
            0,
            "go at once",
        ),
        (
            json!({"postPromotionAnalysis": analysis()}),
            "--controller 1.9",
            600,
            "a revert never does",
        ),
    ] {
        let plan = plan(&with(fields), options);
        assert_eq!(plan["wayBack"]["seconds"], seconds);
        text(&plan["wayBack"]["summary"]).has(words);
    }
}

#[test]
fn last_is_the_last_frame_at_which_an_abort_does_something() {
    let scenario = |app: &str| plan(app, "--scenario abort@last")["scenario"].take();
    assert_eq!(scenario(&example("blue-green")), "abort@preview");
    assert_eq!(
        scenario(&with(json!({"postPromotionAnalysis": analysis()}))),
        "abort@active"
    );
}

#[test]
fn the_tree_holds_the_two_services_at_each_frame() {
    let sandbox = Sandbox::new();
    sandbox.write("app.yaml", example("blue-green"));
    sandbox.rollcast("render app.yaml --out tree").exits(0);
    sandbox.rollcast("diff app.yaml --out tree").exits(0);
    for (frame, hashes) in [
        ("preview", ["HASH-old", "HASH-new"]),
        ("active", ["HASH-new"; 2]),
    ] {
        let services = documents(&read(
            sandbox.path(&format!("tree/finance/ledger/{frame}.yaml")),
        ));
        let selected = services
            .iter()
            .map(|service| &service["spec"]["selector"]["rollouts-pod-template-hash"]);
        assert_eq!(Vec::from_iter(selected), hashes);
    }
}

#[test]
fn build_passes_it_through_and_refuses_a_hold() {
    let app = example("blue-green");
    assert_eq!(
        documents(&rollcast("build -").stdin(&app).output()),
        documents(&app)
    );
    for step in ["initial", "preview"] {
        rollcast("build - --step")
            .arg(step)
            .stdin(&app)
            .refusal()
            .has("is blue-green");
    }
    rollcast("build examples/nginx --step preview")
        .refusal()
        .has("has no preview");
}

#[test]
fn the_way_back_is_what_the_frames_of_a_revert_show() {
    let app = with(json!({"scaleDownDelaySeconds": 0, "prePromotionAnalysis": null})).set(
        "Rollout",
        "/spec/rollbackWindow",
        json!({"revisions": 3}),
    );
    let quick = plan(&app, "--scenario rollback@active");
    text(&quick["wayBack"]["summary"]).has("switches back at once");
    assert_eq!(quick["wayBack"]["seconds"], Value::Null);

    let told = |app: &str| {
        let plan = rollcast("plan - --controller 1.9 --scenario rollback@active");
        plan.stdin(app).run().stdout
    };
    told(&app)
        .has("a revert stalls")
        .has("rollback-stalls")
        .has("rollback window");
    told(&app.set("Rollout", "/spec/rollbackWindow", Value::Null)).lacks("stalls");
}

#[test]
fn check_refuses_what_build_refuses_of_a_blue_green_that_claims_a_hold() {
    let app = example("blue-green").annotate("Rollout", "rollcast/held", "step-1, traffic git");
    rollcast("build -")
        .stdin(&app)
        .refusal()
        .has("no step to hold");
    rollcast("check -")
        .stdin(&app)
        .exits(1)
        .stdout
        .has("no step to hold");
}

#[test]
fn render_does_not_say_that_there_are_no_objects_while_it_prints_the_services() {
    let ran = rollcast("render examples/blue-green --step active").exits(0);
    ran.stdout.has("kind: Service");
    ran.stderr.lacks("no routing objects");
}
