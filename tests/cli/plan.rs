//! `plan`, in each of its formats but the page.

use serde_json::{Value, json};

use crate::support::*;

pub fn frames(app: &str, options: &str) -> Vec<Value> {
    let plan = rollcast(&format!("plan - --format json {options}"))
        .stdin(app)
        .json();
    items(&plan["rollouts"][0]["frames"]).into()
}

fn column(frames: &[Value], field: &str) -> Value {
    frames.iter().map(|frame| frame[field].clone()).collect()
}

#[test]
fn the_share_is_what_reaches_the_new_revision() {
    let frames = frames(&example("nginx"), "");
    assert_eq!(
        column(&frames, "weight"),
        json!([0, 10, 10, 30, 30, 60, 60, 100, 0])
    );
    assert_eq!(
        column(&frames, "share"),
        json!([0.0, 0.1, 0.1, 0.3, 0.3, 0.6, 0.6, 1.0, 1.0])
    );
}

#[test]
fn with_no_router_the_share_is_the_ratio_of_the_pods() {
    let app = example("nginx").set(
        "Rollout",
        "/spec/strategy/canary",
        json!({"steps": [{"setWeight": 25}]}),
    );
    let step = &frames(&app, "--replicas 8")[1];
    assert_eq!(
        (&step["weight"], &step["share"]),
        (&Value::Null, &json!(0.25))
    );
}

#[test]
fn a_weight_that_the_balancer_ignores_sends_nothing() {
    let ran = rollcast("plan fixtures/mistakes/alb-action-ignored/bad.yaml").exits(0);
    ran.stderr.has("error[alb-action-ignored]");
    assert!(
        ran.stdout
            .lines()
            .filter(|line| line.contains("step-0 "))
            .all(|row| row.contains(" 0%"))
    );
    ran.stdout.has("step-0").has("alb-action-ignored");
}

#[test]
fn the_table_sums_up_time_gates_and_pods() {
    let table = rollcast("plan examples/alb").output();
    table
        .has("Least time 1h")
        .has("Manual gates step-2")
        .has("Peak pods 16")
        .has("ping is stable");
}

#[test]
fn controller_1_8_jumps_to_a_full_stable_beside_the_canary() {
    let table = |version| {
        rollcast("plan examples/nginx --scenario abort@last --controller")
            .arg(version)
            .output()
    };
    table("1.8").has("Peak pods 16");
    table("1.9").has("Peak pods 13");
}

#[test]
fn the_controller_may_be_named_as_its_image_is_tagged() {
    let plan = |version| rollcast("plan examples/nginx --controller").arg(version);
    for (tag, release) in [("1.8.3", "1.8"), ("v1.9.1", "1.9"), ("v1.10", "1.10")] {
        plan(tag).output().has(&format!("controller {release};"));
    }
    for wrong in ["1.1.0", "1.8.", "1.8.x", "1.8.3.1", "v1"] {
        plan(wrong).refusal().has("the controller versions are");
    }
}

#[test]
fn a_stall_is_a_result() {
    let app = read("fixtures/mistakes/abort-stalls-on-min-pods/bad.yaml");
    let frames = frames(&app, "--scenario abort@last");
    text(&frames[frames.len() - 1]["stalled"]).has("may not shrink below 2 pods");
}

#[test]
fn every_table_fits_100_columns() {
    for case in entries("fixtures/recordings")
        .iter()
        .filter(|case| !case.to_string_lossy().contains("/install-"))
    {
        let events = if case.ends_with("nginx-no-steps") {
            "promote"
        } else {
            "promote,abort+promote-full@last"
        };
        for line in rollcast("plan --scenario")
            .arg(events)
            .arg(case.join("input"))
            .output()
            .lines()
        {
            assert!(line.chars().count() <= 100, "{line}");
        }
    }
}

#[test]
fn a_plan_of_many_rollouts_starts_with_a_row_each_and_the_worst_first() {
    let apps = ["alb", "gateway", "nginx"].map(example).join("---\n");
    let plan = |apps: &str, format| rollcast("plan - --format").arg(format).stdin(apps).output();
    plan(&apps, "table").lacks("STRATEGY");

    let broken = read("fixtures/mistakes/alb-action-ignored/bad.yaml");
    let apps = format!("{apps}---\n{broken}");
    let table = plan(&apps, "table");
    let rows = Vec::from_iter(table.lines().take_while(|line| !line.is_empty()));
    assert_eq!(rows.len(), 5);
    rows[0].has("ROLLOUT STRATEGY ROUTER STEPS GATES LEAST TIME PEAK FINDINGS");
    rows[1].has("1 error");
    rows[3].has("shop/checkout canary ALB 7 3 1h 16");
    plan(&apps, "markdown").has("| shop/checkout | canary | ALB | 7 | 3 | 1h | 16 |");
}

#[test]
fn scenarios_do_not_repeat_the_frames_before_their_event() {
    for format in ["table", "markdown"] {
        let scenarios = "abort@2,promote,abort+promote-full@2";
        let plan = rollcast("plan examples/nginx --scenario").arg(scenarios);
        let plan = plan.args(["--format", format]).output();
        for once in ["initial", "set weight 30", "abort-0", "Assumes"] {
            assert_eq!(plan.matches(once).count(), 1, "{once} in {plan}");
        }
        plan.has("as in promote, up to step-2")
            .has("as in abort@2, up to abort-");
    }
    rollcast("plan examples/nginx --scenario abort@2")
        .output()
        .has("initial");
}

#[test]
fn colour_is_for_terminals() {
    rollcast("plan examples/nginx").output().lacks("\x1b");
    rollcast("plan examples/nginx --color always")
        .output()
        .has("\x1b[");
    let forced = || rollcast("plan examples/nginx").env("CLICOLOR_FORCE", "1");
    forced().output().has("\x1b[");
    forced().env("NO_COLOR", "1").output().lacks("\x1b");
}

#[test]
fn diff_adds_what_each_frame_changes() {
    rollcast("plan examples/nginx --diff")
        .output()
        .has("canary weight 10 -> 30");
}

#[test]
fn an_alb_reads_as_rules_with_a_weight_for_each_service() {
    let shown = rollcast("plan examples/alb --diff").output();
    let (steps, promoted) = shown.split_once("promoted  Ingress").unwrap();
    steps
        .has("+ rule 1: if host checkout.example.com and path /* and header X-Tester: true")
        .has("! checkout-pong:80 25 -> 50 (50%) ! checkout-ping:80 75 -> 50 (50%)");
    // Ping and pong only swap roles.
    promoted
        .has("each Service keeps its weight, 1 rule removed")
        .lacks(" -> ");
    for line in shown.lines().filter(|line| line.contains("Service")) {
        assert_eq!(line.matches('"').count() % 2, 0, "folded in a word: {line}");
    }
    rollcast("plan examples/alb --format html")
        .output()
        .has("checkout-pong:80</span> <span class=\"number\">25 → <mark>50</mark>");
}

#[test]
fn what_is_not_valid_is_answered_with_what_is() {
    rollcast("plan examples/nginx --scenario abort@99")
        .refusal()
        .has("0 to 5, or `last`");
    rollcast("plan examples/nginx --scenario panic")
        .refusal()
        .has("rollback@N")
        .has("abort+promote-full@N");
    rollcast("plan examples/nginx --controller 1.7")
        .refusal()
        .has("1.8")
        .has("1.9")
        .has("1.10");
}

#[test]
fn the_release_is_a_hash_of_the_pod_template() {
    // The first digits of `printf '{"a":[1,"é<"],"b":{"c":true}}' | sha256sum`.
    let app = example("nginx").set(
        "Rollout",
        "/spec/template",
        json!({"b": {"c": true}, "a": [1, "é<"]}),
    );
    assert_eq!(
        rollcast("plan - --format json").stdin(app).json()["rollouts"][0]["release"],
        "9f85479e"
    );
}

#[test]
fn users_text_stays_text_in_markdown() {
    let name = "a|b`c`<script>[d](e)\n# f";
    let steps = json!([{"analysis": {"templates": [{"templateName": name}]}}]);
    let app = example("nginx")
        .canary("steps", steps)
        .set("Rollout", "/metadata/name", name.into());
    let markdown = rollcast("plan - --format markdown").stdin(app).output();
    for markup in ["a|b", "b`c", "`<script", "[d](e)", "\n# f"] {
        markdown.lacks(markup);
    }
    let mut rows = markdown
        .lines()
        .filter(|line| line.starts_with('|'))
        .peekable();
    assert!(
        rows.peek().is_some() && rows.all(|row| row.replace("\\|", "").matches('|').count() == 8)
    );
}

#[test]
fn a_template_is_given_the_json_and_nothing_else() {
    let sandbox = Sandbox::with_app(&example("nginx"));
    let plan = |template: &str| {
        sandbox.write("mine.j2", template);
        sandbox.rollcast("plan app.yaml --template mine.j2")
    };
    assert_eq!(
        plan("{{ version }} {{ rollouts[0].frames[3].weight }}").output(),
        "1 30\n"
    );
    plan("one\n{{ rollouts[0].nmae.first }}\n")
        .refusal()
        .has("mine.j2:2");
    plan("one\ntwo\n{% for %}\n").refusal().has("mine.j2:3");
    plan("{% include 'app.yaml' %}")
        .refusal()
        .lacks("storefront");
}

/// ingress-nginx falls back to stable when the canary has no endpoint. An ALB answers 503.
#[test]
fn a_weight_on_dead_pods_shows_what_the_balancer_does() {
    for (case, failing, words) in [
        (
            "nginx-dynamic-interrupted",
            0.0,
            "every request to 4 of 10 pods",
        ),
        ("alb-dynamic-interrupted", 0.6, "60% of the requests fail"),
    ] {
        let input = format!("fixtures/recordings/{case}/input");
        let plan = rollcast("plan --scenario crash@3 --format json")
            .arg(&input)
            .json();
        let crashed = items(&plan["rollouts"][0]["frames"]).last().unwrap();
        assert_eq!(crashed["weight"], 60);
        assert_eq!(crashed["share"], 0.0);
        assert_eq!(crashed["failing"], failing);
        let report = rollcast("check --format json").arg(&input).output();
        report.has("crash-keeps-weight").has(words);
    }
}

#[test]
fn the_experiment_of_a_third_revision_runs_that_revision() {
    let trial = json!({"name": "trial", "specRef": "canary", "weight": 20});
    let steps = json!([{"experiment": {"templates": [trial]}}, {"setWeight": 50}]);
    let plan = rollcast("plan - --scenario update@1 --format json")
        .stdin(example("istio").canary("steps", steps))
        .json();
    let last = items(&plan["rollouts"][0]["frames"]).last().unwrap();
    assert_eq!(last["share"], 0.2);
    last["objects"]
        .to_string()
        .has("HASH-next-REVISION-0-trial");
}

#[test]
fn a_third_revision_heads_the_share_before_it_has_pods() {
    let steps = json!([{"pause": {}}, {"setWeight": 20}, {"pause": {}}]);
    let app = example("nginx").set("Rollout", "/spec/strategy/canary", json!({"steps": steps}));
    rollcast("plan - --scenario update@2")
        .stdin(app)
        .output()
        .has("TRAFFIC TO NEWEST");
}
