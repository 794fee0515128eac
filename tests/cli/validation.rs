//! What the controller refuses in a Rollout or its analyses, and gates that cannot do their job.
//! The expected answers follow the controller's `validation` and `analysis` packages.

use serde_json::{Value, json};

use crate::{
    check::{findings, rules_in},
    support::*,
};

const TEMPLATE: &str = "AnalysisTemplate";
const REFUSED: &str = "analysis-template";
const INVALID: &str = "analysis-invalid";

/// The one rule that an app breaks, words of the finding, and the app.
pub type Case = (&'static str, &'static str, String);

/// The nginx example runs `error-rate` at step 3: five measurements, a minute apart.
pub fn with_metric(fields: Value) -> String {
    let mut app = example("nginx");
    for (field, value) in fields.as_object().expect("a map of fields") {
        app = app.set(TEMPLATE, &format!("/spec/metrics/0/{field}"), value.clone());
    }
    app
}

pub fn template(kind: &str, name: &str, spec: Value) -> String {
    stream([&json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "shop"},
        "spec": spec,
    })])
}

pub fn job(name: &str) -> Value {
    json!({"name": name, "provider": {"job": {"spec": {}}}})
}

/// The app with its analysis moved from step 3 to the background.
pub fn in_background(app: &str) -> String {
    app.canary(
        "analysis",
        json!({"templates": [{"templateName": "error-rate"}]}),
    )
    .canary("steps/3", json!({"pause": {"duration": "5m"}}))
}

pub fn as_blue_green(app: &str, fields: Value) -> String {
    let mut strategy = json!({"activeService": "storefront-stable"});
    for (field, value) in fields.as_object().expect("a map of fields") {
        strategy[field] = value.clone();
    }
    app.set("Rollout", "/spec/strategy", json!({"blueGreen": strategy}))
}

fn passing(app: &str, args: Value) -> String {
    app.canary("steps/3/analysis/args", args)
}

fn metric_cases() -> Vec<Case> {
    let web = json!({"url": "http://probe"});
    let once = json!({"count": null, "interval": null, "consecutiveSuccessLimit": 2});
    let scalar = json!({"provider/prometheus/query": "scalar(sum(errors))"});
    let job = |name, policy| {
        let job = json!({"spec": {"template": {"spec": {"restartPolicy": policy}}}});
        json!({"name": name, "provider": {"job": job}})
    };
    let cases = [
        (
            "analysis-cannot-pass",
            "a Job's name",
            job("Smoke_Test", "Never"),
        ),
        (
            "analysis-cannot-pass",
            "`restartPolicy`",
            job("smoke", "Always"),
        ),
        (REFUSED, "never ends", json!({"count": 0})),
        (REFUSED, "never ends", json!({"count": "five"})),
        (
            REFUSED,
            "no argument fills `{{args.job}}`",
            json!({"provider/prometheus/query": "{{ args.job }}"}),
        ),
        (INVALID, "no `interval`", json!({"interval": null})),
        (INVALID, "`60` is no duration", json!({"interval": "60"})),
        (
            INVALID,
            "`1d` is no duration",
            json!({"initialDelay": "1d"}),
        ),
        (INVALID, "need 6 measurements", json!({"failureLimit": 6})),
        (
            INVALID,
            "need 6 measurements",
            json!({"failureLimit": 3, "consecutiveSuccessLimit": 3}),
        ),
        (
            INVALID,
            "need 7 measurements",
            json!({"inconclusiveLimit": 7}),
        ),
        (
            INVALID,
            "`failureLimit` is off",
            json!({"failureLimit": -1}),
        ),
        (
            INVALID,
            "`consecutiveErrorLimit` is below 0",
            json!({"consecutiveErrorLimit": -1}),
        ),
        (INVALID, "no provider", json!({"provider": {}})),
        (INVALID, "several providers", json!({"provider/web": web})),
        ("unknown-field", "`failureLimt`", json!({"failureLimt": 2})),
        (
            "wrong-type",
            "`interval` takes a string",
            json!({"interval": 60}),
        ),
        (
            "analysis-cannot-fail",
            "tolerates 5 failures",
            json!({"failureLimit": 5}),
        ),
        (
            "analysis-cannot-fail",
            "no condition",
            json!({"successCondition": null}),
        ),
        (
            "analysis-cannot-pass",
            "gives a list",
            json!({"successCondition": "0.01 > result"}),
        ),
        (
            "analysis-cannot-pass",
            "gives a list",
            json!({"failureCondition": "isNaN(result)"}),
        ),
        ("analysis-cannot-pass", "gives a number", scalar),
        ("analysis-cannot-pass", "needs 2 successes", once),
    ];
    cases
        .map(|(rule, words, fields)| (rule, words, with_metric(fields)))
        .into()
}

fn analysis_cases() -> Vec<Case> {
    let app = example("nginx");
    let declaring = |args| app.set(TEMPLATE, "/spec/args", args);
    let field = |path| json!([{"name": "a", "valueFrom": {"fieldRef": {"fieldPath": path}}}]);
    let counted = with_metric(json!({"count": "{{args.n}}"}));
    let nesting = app.set(
        TEMPLATE,
        "/spec/templates",
        json!([{"templateName": "inner", "clusterScope": true}]),
    );
    let nested = |spec| nesting.clone() + &template("ClusterAnalysisTemplate", "inner", spec);
    let dry_run = |name| json!([{"metricName": name}]);
    let named = json!({"templates": [{"templateName": "error-rate"}]});
    let scaled = json!({"setCanaryScale": {"matchTrafficWeight": true}, "analysis": named});
    let experiment = |spec_ref, duration| {
        let templates = json!([{"name": "a", "specRef": spec_ref}]);
        let analyses = json!([{"name": "a", "templateName": "error-rate"}]);
        json!({"experiment": {"duration": duration, "templates": templates, "analyses": analyses}})
    };
    let needs_job = declaring(json!([{"name": "job"}]));
    vec![
        (REFUSED, "`job` has no value", needs_job.clone()),
        (
            INVALID,
            "cannot be resolved",
            passing(&app, field("spec.template.metadata.labels.tier")),
        ),
        (REFUSED, "`job` has no value", in_background(&needs_job)),
        (
            REFUSED,
            "`job` has no value",
            as_blue_green(&needs_job, json!({"postPromotionAnalysis": named})),
        ),
        (
            INVALID,
            "`job` has no value",
            needs_job.canary("steps/3", experiment("canary", "5m")),
        ),
        (
            INVALID,
            "`a` has no value",
            declaring(field("metadata.name")),
        ),
        (
            REFUSED,
            "`inner` has no value",
            nested(json!({"args": [{"name": "inner"}]})),
        ),
        (
            REFUSED,
            "named `error-rate`",
            nested(json!({"metrics": [job("error-rate")]})),
        ),
        (REFUSED, "nested in itself", nested(named.clone())),
        (
            REFUSED,
            "cannot be resolved",
            passing(&app, field("metadata.labels.app")),
        ),
        (
            INVALID,
            "cannot be resolved",
            passing(&app, field("spec.selector")),
        ),
        (
            INVALID,
            "cannot be resolved",
            in_background(&app).canary("analysis/args", field("metadata.nam")),
        ),
        // Validation reads the template's default, and the run reads what is passed.
        (
            REFUSED,
            "never ends",
            passing(
                &counted.set(TEMPLATE, "/spec/args", json!([{"name": "n"}])),
                json!([{"name": "n", "value": "3"}]),
            ),
        ),
        (
            "analysis-cannot-pass",
            "never ends",
            passing(
                &counted.set(TEMPLATE, "/spec/args", json!([{"name": "n", "value": "3"}])),
                json!([{"name": "n"}]),
            ),
        ),
        (INVALID, "no argument fills", in_background(&counted)),
        (
            INVALID,
            "matches no metric",
            app.set(TEMPLATE, "/spec/dryRun", dry_run("latency")),
        ),
        (
            REFUSED,
            "both list `x`",
            nested(json!({"metrics": [job("x")], "dryRun": dry_run("x")}))
                .canary("steps/3/analysis/dryRun", dry_run("x")),
        ),
        (
            INVALID,
            "no metric",
            app.set(TEMPLATE, "/spec/metrics", json!([])),
        ),
        (
            INVALID,
            "names no template",
            app.canary("steps/3/analysis", json!({})),
        ),
        (
            "analysis-cannot-fail",
            "dry run",
            app.canary("steps/3/analysis/dryRun", dry_run(".*")),
        ),
        (
            "gate-skipped",
            "never runs",
            in_background(&app).canary("analysis/startingStep", 7.into()),
        ),
        (
            "gate-skipped",
            "after the last step",
            in_background(&app).canary("analysis/startingStep", 6.into()),
        ),
        (
            "gate-skipped",
            "nothing waits for its `analysis`",
            app.canary("steps/3", scaled),
        ),
        (
            "experiment-stalls",
            "names no revision",
            app.canary("steps/3", experiment("baseline", "5m")),
        ),
        (
            "experiment-stalls",
            "is no duration",
            app.canary("steps/3", experiment("stable", "300")),
        ),
    ]
}

fn spec_cases() -> Vec<Case> {
    let app = example("nginx");
    let pod = |path, value| app.set("Rollout", &format!("/spec/template/spec/{path}"), value);
    let mount = json!([{"name": "data", "mountPath": "/data"}]);
    let both = json!([{"name": "A", "value": "1", "valueFrom": {"fieldRef": {}}}]);
    let resources = json!({"requests": {"memory": "1Gi"}, "limits": {"memory": "1000M"}});
    let routed_by = |router, objects: &[Value]| {
        let mut own = documents(&app.canary("trafficRouting", router));
        own.retain(|object| object["kind"] != "Ingress");
        stream(own.iter().chain(objects))
    };
    let object = |version, kind, spec| {
        let metadata = json!({"name": "web", "namespace": "shop"});
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
    };
    let mapping = object("getambassador.io/v2", "Mapping", json!({"weight": 100}));
    let provider = json!({"virtualRouter": {"virtualRouterRef": {"name": "web"}}});
    let route = json!({"httpRoute": {"action": {"weightedTargets": [{"weight": 100}]}}});
    let mesh = [
        object(
            "appmesh.k8s.aws/v1beta2",
            "VirtualService",
            json!({"provider": provider}),
        ),
        object(
            "appmesh.k8s.aws/v1beta2",
            "VirtualRouter",
            json!({"routes": [route]}),
        ),
    ];
    let by_reference = read("fixtures/mistakes/deployment-replicas-in-git/good.yaml");
    let referring =
        |path, value: &str| by_reference.set("Rollout", &format!("/spec/{path}"), value.into());
    let ports = json!([
        {"name": "http", "containerPort": 8080},
        {"name": "prometheus-metrics", "containerPort": 9090},
    ]);
    let lent_port = by_reference.set(
        "Deployment",
        "/spec/template/spec/containers/0/ports",
        ports,
    );
    let cases = [
        (
            "are the same",
            as_blue_green(&app, json!({"previewService": "storefront-stable"})),
        ),
        (
            "which is 10",
            as_blue_green(&app, json!({"scaleDownDelayRevisionLimit": 11})),
        ),
        (
            "both 0",
            app.canary("maxSurge", "none".into())
                .canary("maxUnavailable", "0%".into()),
        ),
        (
            "no name for a container",
            pod("containers/0/name", "App".into()),
        ),
        (
            "no volume named `data`",
            pod("containers/0/volumeMounts", mount),
        ),
        (
            "both `value` and `valueFrom`",
            pod("containers/0/env", both),
        ),
        (
            "exactly one handler",
            pod("containers/0/livenessProbe", json!({"periodSeconds": 5})),
        ),
        ("above its limit", pod("containers/0/resources", resources)),
        (
            "is no label",
            app.set(
                "Rollout",
                "/spec/template/metadata/labels/build",
                "1.0+7".into(),
            ),
        ),
        (
            "has a weight",
            routed_by(json!({"ambassador": {"mappings": ["web"]}}), &[mapping]),
        ),
        (
            "exactly two",
            routed_by(
                json!({"appMesh": {"virtualService": {"name": "web"}}}),
                &mesh,
            ),
        ),
        ("not `Always`", pod("restartPolicy", "Never".into())),
        (
            "does not match `app=other`",
            referring("selector/matchLabels/app", "other"),
        ),
        (
            "another kind or API group",
            referring("workloadRef/apiVersion", "v1"),
        ),
        ("no name for a port", lent_port),
    ];
    cases
        .map(|(words, app)| ("invalid-spec", words, app))
        .into()
}

pub fn cases() -> Vec<Case> {
    [metric_cases(), analysis_cases(), spec_cases()].concat()
}

/// Asserts that each app has one error or warning, of its rule and with its words.
pub fn assert_found(cases: Vec<Case>) {
    for (rule, words, app) in cases {
        let found = alarms(&app);
        let is_it = |one: &Value| one["rule"] == rule && text(&one["message"]).contains(words);
        assert!(
            found.len() == 1 && is_it(&found[0]),
            "{rule}, {words}: {found:#?}"
        );
    }
}

pub fn alarms(app: &str) -> Vec<Value> {
    let mut found = findings(app, "");
    found.retain(|finding| finding["severity"] != "note");
    found
}

#[test]
fn each_mistake_gives_one_finding_that_names_its_cause() {
    assert_found(cases());
}

#[test]
fn what_the_controller_takes_raises_no_alarm() {
    let app = example("nginx");
    let outside = json!([{"templateName": "error-rate"}, {"templateName": "elsewhere"}]);
    let secret = json!([{"name": "key", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}]);
    let label =
        json!([{"name": "a", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['x']"}}}]);
    let twice = json!([{"templateName": "error-rate"}, {"templateName": "error-rate"}]);
    let apps = [
        // An empty interval means one measurement.
        with_metric(json!({"interval": "", "count": null})),
        with_metric(json!({"failureLimit": 4})),
        with_metric(json!({"failureLimit": -1, "consecutiveSuccessLimit": 5})),
        with_metric(json!({"successCondition": "len(result) == 0 || all(result, # < 1)"})),
        with_metric(
            json!({"successCondition": "result < 1", "provider/prometheus/query": "1 - scalar(up)"}),
        ),
        with_metric(
            json!({"successCondition": null, "provider": {"web": {"url": "http://probe"}}}),
        ),
        with_metric(json!({"provider/prometheus/address": "{{args.key}}"})).set(
            TEMPLATE,
            "/spec/args",
            secret,
        ),
        in_background(&with_metric(json!({"count": null}))),
        passing(&app, label),
        app.canary("steps/3/analysis/templates", twice),
        // The template outside the input may give the default.
        app.set(TEMPLATE, "/spec/args", json!([{"name": "job"}]))
            .canary("steps/3/analysis/templates", outside),
    ];
    for (index, app) in apps.iter().enumerate() {
        assert_eq!(alarms(app), [] as [Value; 0], "app {index}");
    }
}

#[test]
fn a_field_of_a_later_controller_is_unknown_to_an_earlier() {
    let basic = json!({"basicAuth": {"username": "a", "password": "b"}});
    let app = with_metric(json!({"provider/prometheus/authentication": basic}));
    assert!(alarms(&app).is_empty());
    assert!(rules_in(&app, "--controller 1.9").contains("unknown-field"));
}

#[test]
fn a_long_name_for_a_job_fails_only_where_the_controller_does_not_cut_it() {
    let fails = |length, options| {
        let app = with_metric(job(&"a".repeat(length)));
        rules_in(&app, options).contains("analysis-cannot-pass")
    };
    assert!(fails(25, "--controller 1.8"));
    assert!(!fails(24, "--controller 1.8"));
    assert!(!fails(25, "--controller 1.9"));
}

/// The pauses take 15 minutes, and the background analysis needs 20 to fail.
pub fn outrun() -> String {
    in_background(&with_metric(json!({"initialDelay": "20m"})))
        .canary("steps/5/pause/duration", 0.into())
}

#[test]
fn steps_that_wait_long_enough_do_not_outrun_the_background_analysis() {
    for pause in [json!({"duration": "6m"}), json!({})] {
        let app = outrun().canary("steps/5/pause", pause);
        assert!(!rules_in(&app, "").contains("analysis-too-slow"));
    }
}

#[test]
fn a_default_of_one_template_serves_the_same_argument_of_another() {
    let from = json!({"fieldRef": {"fieldPath": "metadata.labels.app"}});
    let analysis = json!({
        "templates": [{"templateName": "error-rate"}, {"templateName": "second"}],
        "args": [{"name": "x", "valueFrom": from}],
    });
    let default = json!([{"name": "x", "value": "v"}]);
    let app = example("nginx").set(TEMPLATE, "/spec/args", default.clone());
    let rules = |args: Value| {
        let second = template(
            TEMPLATE,
            "second",
            json!({"args": args, "metrics": [job("b")]}),
        );
        crate::check::rules_in(&(app.canary("analysis", analysis.clone()) + &second), "")
    };
    let repeated = rules(default);
    assert!(repeated.contains("analysis-invalid"));
    assert_eq!(rules(json!([{"name": "x"}])), repeated);
}
