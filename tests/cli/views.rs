//! What the table, the Markdown and the page all show of a plan.

use serde_json::json;

use crate::support::*;

const LIVE: &str = "fixtures/live/paused-nginx";

/// The table, the Markdown and the page.
fn views(plan: impl Fn() -> Run) -> [String; 3] {
    ["table", "markdown", "html"].map(|format| plan().args(["--format", format]).output())
}

#[test]
fn failing_requests_are_said_plainly_and_in_red() {
    let plan = || rollcast("plan examples/blue-green --scenario crash@active");
    for view in views(plan) {
        view.has("100% of the requests get an error");
    }
    let coloured = plan().args(["--color", "always"]).output();
    coloured.has("FAILING").has("\x1b[31m×××");
    for view in views(|| rollcast("plan examples/blue-green")) {
        view.lacks("FAILING").lacks("Failing");
    }
}

#[test]
fn a_third_revision_gets_a_column() {
    let [table, markdown, page] = views(|| rollcast("plan examples/nginx --scenario update@3"));
    table.has("TRAFFIC TO NEWEST WEIGHT OLD NEW NEXT");
    markdown.has("| Old pods | New pods | Next pods |");
    page.has("<dt>Next pods</dt>");
    rollcast("plan examples/nginx").output().lacks("NEXT");
}

#[test]
fn a_dump_says_where_the_rollout_stands_and_why() {
    for view in views(|| rollcast(&format!("plan --live {LIVE}/live.yaml"))) {
        view.has("you are here").has("CanaryPauseStep");
    }
}

#[test]
fn blue_green_has_no_weight_and_says_how_long_the_way_back_is_open() {
    for view in views(|| rollcast("plan examples/blue-green")) {
        view.has("blue-green").has("Way back");
        view.lacks("WEIGHT").lacks("Weight");
    }
}

#[test]
fn a_background_analysis_names_the_frames_that_it_watches() {
    let analysis = serde_json::json!({"startingStep": 2, "templates": [{"templateName": "slo"}]});
    let app = example("nginx").canary("analysis", analysis);
    let [table, markdown, page] = views(|| rollcast("plan -").stdin(&app));
    table.has("Background from step-2 to step-5, slo");
    markdown.has("**Background:** from step-2 to step-5, slo");
    // Columns count from 1, and the first is `initial`.
    page.has(r#"class="watch" style="--at:4;--to:7""#);
}

#[test]
fn a_change_has_its_verdict_and_comes_before_what_is_unchanged() {
    let apps = ["alb", "gateway", "istio", "nginx"]
        .map(example)
        .join("---\n");
    let sandbox = Sandbox::with_app(&apps.edit("pricing:", "pricing:new-"));
    sandbox.write("base.yaml", apps);
    let [table, markdown, page] = views(|| sandbox.rollcast("plan app.yaml --base base.yaml"));
    for view in [&table, &markdown, &page] {
        view.has("Starts 1 rollout").has("starts a rollout");
    }
    let (_, rows) = page.split_once("<tbody>").unwrap();
    rows.split("</tr>").next().unwrap().has("pricing");
}

#[test]
fn the_list_of_rollouts_fits_100_columns_and_tells_long_names_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("rollcast.yaml", "apps:\n  - glob: services/*/overlays/*\n");
    let app = example("nginx").replace("namespace: shop", "namespace: shop-of-the-platform-team");
    let stages = ["canada", "europe", "japan", "staging"];
    for stage in stages {
        sandbox.write(
            &format!("services/storefront/overlays/{stage}/app.yaml"),
            &app,
        );
    }
    let table = sandbox.rollcast("plan").output();
    for (row, stage) in table.lines().skip(1).zip(stages) {
        row.has(&format!("/{stage} canary nginx"));
        assert!(row.chars().count() <= 100, "{row}");
    }
}

#[test]
fn an_app_that_is_broken_is_named_beside_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.write("broken/rollout.yaml", read("examples/gateway/rollout.yaml"));
    for (name, count) in [("nginx", "<title>storefront"), ("alb", "2 Rollouts")] {
        sandbox.write(&format!("{name}/app.yaml"), example(name));
        let [table, markdown, page] = views(|| sandbox.rollcast("plan"));
        for view in [&table, &markdown, &page] {
            view.has("Not in this plan: broken (");
        }
        page.has(count).has("<p><b>broken</b>");
    }
}

#[test]
fn a_round_that_says_nothing_is_only_in_the_json() {
    let plan = || {
        rollcast(&format!(
            "plan {LIVE}/commits/v3.yaml --live {LIVE}/live.yaml"
        ))
    };
    plan().output().has("sync-1").lacks("sync-2");
    plan().args(["--format", "json"]).output().has("sync-2");
}

#[test]
fn a_finding_at_a_step_marks_that_step_in_the_table() {
    let app = example("nginx").canary("steps/1/pause/duration", "soon".into());
    let table = rollcast("plan - --color never").stdin(app).output();
    let row = |name| table.lines().find(|line| line.contains(name)).unwrap();
    assert!(row("step-2").starts_with("  step-2"));
    assert!(!row("step-1").starts_with("  step-1"), "{table}");
}

#[test]
fn the_overview_counts_a_harm_that_no_finding_tells() {
    let other = example("blue-green")
        .replace("ledger", "journal")
        .replace("smoke-test", "journal-test");
    let page = |scenario| {
        let run = rollcast("plan examples/blue-green - --format html --scenario");
        run.args([scenario]).stdin(&other).output()
    };
    page("promote").has("No findings");
    page("crash@active")
        .has("2 with stalls or failing requests")
        .lacks("with errors");
}

#[test]
fn a_long_verdict_is_folded_at_100_columns() {
    let sandbox = Sandbox::new();
    let app = |name: &str| example("nginx").replace("storefront", name);
    let unguarded = app("b")
        .set(
            "Rollout",
            "/spec/template/spec/containers/0/image",
            "b:2".into(),
        )
        .canary("steps", json!([{"setWeight": 50}]));
    let smaller = app("c").set("Rollout", "/spec/replicas", 2.into());
    let before = ["a", "b", "c", "same"].map(app);
    let after = [app("d"), unguarded, smaller, app("same")];
    sandbox.write("before.yaml", before.join("---\n"));
    sandbox.write("after.yaml", after.join("---\n"));
    let plan = sandbox
        .rollcast("plan after.yaml --base before.yaml")
        .output();
    let (verdict, _) = plan.split_once("Compared with").expect("a comparison");
    assert!(verdict.len() > 100, "{verdict}");
    assert!(verdict.lines().all(|line| line.len() <= 100), "{verdict}");
}
