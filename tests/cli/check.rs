//! `check`: a case for every rule, and the forms that findings take.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{replicas, support::*, sync, validation};

const MISSPELT: &str = "fixtures/mistakes/field-misspelt/bad.yaml";

pub fn findings(app: &str, options: &str) -> Vec<Value> {
    let ran = rollcast(&format!("check - --format json {options}"))
        .stdin(app)
        .run();
    let found: Vec<_> = items(&ran.json()["findings"]).into();
    assert_eq!(
        ran.code,
        Some(
            found
                .iter()
                .any(|finding| finding["severity"] == "error")
                .into()
        )
    );
    assert!(
        found
            .iter()
            .all(|finding| finding["line"].as_u64() > Some(0)
                && !text(&finding["remedy"]).is_empty())
    );
    found
}

pub fn rules_in(app: &str, options: &str) -> BTreeSet<String> {
    findings(app, options)
        .iter()
        .map(|finding| text(&finding["rule"]).into())
        .collect()
}

/// Checks each pair in `fixtures/mistakes`, and returns the rules that told bad from good.
fn rules_of_pairs() -> BTreeSet<String> {
    let rank = |severity: &str| {
        ["note", "warning", "error"]
            .iter()
            .position(|known| *known == severity)
    };
    let mut rules = BTreeSet::new();
    for case in entries("fixtures/mistakes") {
        let bad = read(case.join("bad.yaml"));
        let least = rank(&bad[2..bad.find(':').expect("the first line names a severity")]);
        let options = bad
            .lines()
            .find_map(|line| line.strip_prefix("# options: "))
            .unwrap_or("");
        let mended = findings(&read(case.join("good.yaml")), options);
        assert!(
            mended.iter().all(|finding| finding["severity"] == "note"),
            "{case:?}: {mended:#?}"
        );
        let mut found = findings(&bad, options);
        found.retain(|one| {
            rank(text(&one["severity"])) >= least
                && mended.iter().all(|other| other["rule"] != one["rule"])
        });
        assert!(least.is_some() && !found.is_empty(), "{case:?}");
        rules.extend(
            found
                .iter()
                .map(|finding| text(&finding["rule"]).to_owned()),
        );
    }
    rules
}

pub fn blue_green() -> String {
    example("alb").set(
        "Rollout",
        "/spec/strategy",
        json!({"blueGreen": {"activeService": "checkout-ping"}}),
    )
}

/// An example with one mistake, for each rule that has no pair.
fn cases() -> Vec<(&'static str, String)> {
    let [nginx, alb, split, gateway, istio] =
        ["nginx", "alb", "alb-conditions", "gateway", "istio"].map(example);
    let (twice, nodes) = (
        |one: &str, other: &str| [one, other].join("---\n"),
        read("examples/nodes/gateway.yaml"),
    );
    let second = |name: &str| {
        read(format!("examples/{name}/rollout.yaml")).edit("  name: ", "  name: other-")
    };
    let experiment = |weight| json!({"experiment": {"templates": [{"name": "a", "specRef": "canary", "weight": weight}]}});
    let nodes_key = "alb.ingress.kubernetes.io/target-node-labels";
    let weights = r#"{"type":"forward","forwardConfig":{"targetGroups":[
        {"serviceName":"checkout-ping","servicePort":"80","weight":90},
        {"serviceName":"checkout-pong","servicePort":"80","weight":10}]}}"#;
    let instances = alb
        .edit("target-type: ip", "target-type: instance")
        .replace(
            "  ports:\n    - {name: http, port",
            "  type: NodePort\n  ports:\n    - {name: http, port",
        );
    let path_to = |path, name| {
        let backend = json!({"service": {"name": name, "port": {"number": 80}}});
        format!(
            "paths:\n          - {}\n",
            json!({"path": path, "pathType": "ImplementationSpecific", "backend": backend})
        )
    };
    vec![
        ("half-formed", twice(&nginx, "kind: ConfigMap\n")),
        (
            "duplicate-object",
            twice(&nginx, &read("examples/nginx/services.yaml")),
        ),
        (
            "removed-api",
            nginx.edit("networking.k8s.io/v1", "extensions/v1beta1"),
        ),
        (
            "invalid-ingress",
            nginx.edit("            pathType: Prefix\n", ""),
        ),
        (
            "invalid-name",
            nginx.replace("storefront-canary", "Storefront_Canary"),
        ),
        (
            "wrong-type",
            nginx.edit("dynamicStableScale: true", "dynamicStableScale: \"true\""),
        ),
        ("missing-field", alb.edit("          servicePort: 80\n", "")),
        (
            "invalid-spec",
            nginx.canary("scaleDownDelaySeconds", 30.into()),
        ),
        ("invalid-step", nginx.edit("duration: 10m", "duration: 1d")),
        ("router-cannot", nginx.canary("steps/1", experiment(5))),
        (
            "router-ignores",
            nginx.edit("ingressClassName: nginx", "ingressClassName: alb"),
        ),
        (
            "missing-object",
            gateway.edit("httpRoute: accounts", "httpRoute: acounts"),
        ),
        (
            "missing-object",
            istio.canary("trafficRouting/istio/destinationRule/name", "prices".into()),
        ),
        (
            "namespace-unstated",
            nginx.set("Service", "/metadata/namespace", Value::Null),
        ),
        (
            "missing-backend",
            nginx.edit("{name: storefront-stable", "{name: storefront"),
        ),
        (
            "missing-backend",
            istio.edit("routes: [primary]", "routes: [main]"),
        ),
        (
            "service-selector",
            nginx.set("Service", "/spec/selector/tier", "web".into()),
        ),
        (
            "requests-fail",
            read("fixtures/traffic/gateway-experiment/app.yaml"),
        ),
        (
            "unmanaged-ingress",
            read("fixtures/traffic/alb-azure-class/app.yaml"),
        ),
        (
            "nginx-overlap-refused",
            read("fixtures/traffic/nginx-overlap-refused/app.yaml"),
        ),
        (
            "traefik-api-group",
            read("fixtures/traffic/traefik-default-group/app.yaml")
                .edit("traefik.io", "traefik.containo.us"),
        ),
        (
            "managed-route-differs",
            example("istio").set("VirtualService", "/spec/http/0/timeout", "5s".into()),
        ),
        ("service-shared", twice(&nginx, &second("nginx"))),
        (
            "service-hash-committed",
            nginx.set(
                "Service",
                "/spec/selector/rollouts-pod-template-hash",
                "abc".into(),
            ),
        ),
        ("analysis-template", nginx.edit("      count: 5\n", "")),
        ("weight-committed", gateway.clone()),
        ("analysis-too-slow", validation::outrun()),
        ("workload-not-scaled-down", replicas::migrating()),
        (
            "weight-without-pods",
            nginx.canary(
                "steps",
                json!([{"setWeight": 100}, {"setCanaryScale": {"replicas": 20}}]),
            ),
        ),
        (
            "weight-not-written",
            nginx.canary("steps/1", json!({"setCanaryScale": {"replicas": 0}})),
        ),
        (
            "rollout-stalls",
            nginx.set("Rollout", "/spec/paused", true.into()),
        ),
        (
            "old-pods-stay",
            alb.canary("scaleDownDelaySeconds", 0.into()),
        ),
        ("experiment-weights", alb.canary("steps/6", experiment(60))),
        (
            "alb-weight-committed",
            alb.annotate(
                "Ingress",
                "alb.ingress.kubernetes.io/actions.checkout",
                weights,
            ),
        ),
        ("alb-action-shared", twice(&alb, &second("alb"))),
        (
            "alb-action-missing",
            split.edit("[partners, writes]", "[partners]"),
        ),
        (
            "alb-action-unused",
            split.edit("[partners, writes]", "[partners, write]"),
        ),
        (
            "alb-split-refused",
            split.edit("    alb.ingress.kubernetes.io/group.name: api\n", ""),
        ),
        ("alb-split-moves-paths", split.clone()),
        (
            "alb-invalid-ingress",
            alb.edit("[{\"HTTPS\": 443}]", "[{HTTPS: 443}]"),
        ),
        (
            "alb-target-type-unstated",
            alb.edit("    alb.ingress.kubernetes.io/target-type: ip\n", ""),
        ),
        (
            "istio-subset-missing",
            istio.edit("- name: canary", "- name: next"),
        ),
        (
            "route-deleted",
            istio.edit(
                "- name: shadow",
                "- name: shadow\n          - name: primary",
            ),
        ),
        (
            "experiment-backend-stays",
            gateway.canary("steps/4", experiment(5)),
        ),
        (
            "invalid-annotation",
            nginx.annotate("Rollout", "rollcast/stpe", "2"),
        ),
        (
            "build-refuses",
            nginx.annotate(
                "Rollout",
                "rollcast/step",
                &format!("full@{}", crate::build::release(&nginx)),
            ),
        ),
        (
            "alb-action-names-unsplit",
            example("alb-conditions").edit("rollcast/split-ingress", "was-split"),
        ),
        (
            "stale-hold",
            nginx.annotate("Rollout", "rollcast/step", "promoted@00000000"),
        ),
        (
            "node-selector-invalid",
            nodes.edit("install=gateway", "install=gateway,!install"),
        ),
        (
            "unknown-kind",
            nginx.set("Rollout", "/apiVersion", "apps/v1".into()),
        ),
        (
            "unknown-kind",
            nginx.set("Rollout", "/apiVersion", "argoproj.io/v1".into()),
        ),
        ("unknown-kind", nginx.edit("kind: Rollout", "kind: rollout")),
        (
            "port-missing",
            nginx.set("Service", "/spec/ports/0/port", 81.into()),
        ),
        (
            "port-missing",
            gateway.edit("accounts-canary, port: 80", "accounts-canary, port: 8080"),
        ),
        (
            "missing-field",
            gateway.edit("accounts-canary, port: 80", "accounts-canary"),
        ),
        (
            "target-port-missing",
            nginx.edit("targetPort: http", "targetPort: web"),
        ),
        (
            "unmanaged-backend",
            gateway.edit(
                "  rules:\n",
                "  rules:\n    - backendRefs: [{name: accounts-stable, port: 80}]\n",
            ),
        ),
        (
            "service-selects-both",
            twice(
                &alb.edit("paths:\n", &path_to("/old", "all")),
                &read("examples/alb/services.yaml")
                    .replace("checkout-ping", "all")
                    .replace("checkout-pong", "spare"),
            ),
        ),
        (
            "route-shadowed",
            alb.edit("paths:\n", &path_to("/*", "website")),
        ),
        (
            "route-shadowed",
            istio.edit(
                "  http:\n",
                "  http:\n    - {name: all, route: [{destination: {host: other}}]}\n",
            ),
        ),
        (
            "alb-header-route-elsewhere",
            alb.edit("paths:\n", &path_to("/help", "website")),
        ),
        (
            "alb-condition-dropped",
            split.edit("conditions.writes", "conditions.wirtes"),
        ),
        (
            "alb-invalid-ingress",
            alb.edit("target-type: ip", "target-type: IP"),
        ),
        (
            "alb-limit",
            alb.annotate(
                "Ingress",
                "alb.ingress.kubernetes.io/conditions.checkout",
                r#"[{"field":"source-ip","sourceIpConfig":{"values":["10.0.0.1"]}}]"#,
            ),
        ),
        (
            "nginx-canary-cancelled",
            nginx.annotate("Ingress", "nginx.ingress.kubernetes.io/canary", "true"),
        ),
        (
            "nginx-path-refused",
            nginx.edit("path: /\n", "path: /api(/|$)(.*)\n"),
        ),
        (
            "nodes-unlabelled",
            nodes.edit("install=gateway", "install!=batch"),
        ),
        (
            "invalid-annotation",
            blue_green().annotate("Rollout", "rollcast/step", "initial@00000000"),
        ),
        ("crash-keeps-weight", nginx.clone()),
        (
            "way-back-closed",
            example("blue-green").set(
                "Rollout",
                "/spec/strategy/blueGreen/previewReplicaCount",
                1.into(),
            ),
        ),
        (
            "node-selector-ignored",
            alb.annotate("Ingress", nodes_key, "pool=web"),
        ),
        (
            "node-selectors-differ",
            instances.annotate("Service", nodes_key, "pool=web"),
        ),
    ]
}

#[test]
fn every_rule_has_a_case_and_a_remedy() {
    let mut covered = rules_of_pairs();
    covered.extend(crate::change::rules_of_changes());
    covered.insert(crate::discovery::rule_of_a_broken_app());
    for (rule, app) in cases() {
        let found = rules_in(&app, "");
        assert!(found.contains(rule), "no {rule} among {found:?}");
        covered.insert(rule.into());
    }
    let tested_apart = [validation::cases(), replicas::cases(), sync::cases()].concat();
    covered.extend(tested_apart.iter().map(|(rule, ..)| rule.to_string()));
    let sarif = rollcast("check examples/nginx --format sarif").json();
    let rules = items(&sarif["runs"][0]["tool"]["driver"]["rules"]);
    assert_eq!(
        covered,
        rules
            .iter()
            .map(|rule| text(&rule["id"]).to_owned())
            .collect()
    );
    assert!(
        rules
            .iter()
            .all(|rule| text(&rule["help"]["text"]).ends_with('.'))
    );
}

#[test]
fn the_examples_have_no_error_or_warning() {
    for name in [
        "nginx",
        "alb",
        "alb-conditions",
        "gateway",
        "istio",
        "nodes",
    ] {
        rollcast(&format!("check examples/{name} --strict")).exits(0);
    }
}

#[test]
fn a_finding_shows_both_places_and_the_remedy() {
    let sandbox = Sandbox::copy_of("examples/alb");
    sandbox.write(
        "ingress.yaml",
        sandbox
            .read("ingress.yaml")
            .edit("name: use-annotation", "number: 80"),
    );
    let shown = sandbox.rollcast("check .").exits(1).stdout;
    shown
        .has("error[alb-action-ignored]")
        .has("--> ingress.yaml:20")
        .has("::: rollout.yaml:29")
        .has("use-annotation");
}

#[test]
fn all_mistakes_are_told_in_one_run_with_suggestions() {
    let app = example("nginx")
        .edit("pause: {}", "puase: {}")
        .edit("canaryService: ", "canaryService: prod-");
    rollcast("check -")
        .stdin(app)
        .exits(1)
        .stdout
        .has("did you mean `pause`")
        .has("prod-storefront-canary");
}

#[test]
fn a_renamed_object_points_to_kustomize() {
    let app = example("nginx").edit(
        "  name: storefront-stable",
        "  name: prod-storefront-stable",
    );
    rollcast("check -")
        .stdin(app)
        .exits(1)
        .stdout
        .has("Kustomize");
}

#[test]
fn what_may_live_outside_the_input_is_no_finding() {
    assert_eq!(
        rules_in(
            &example("nginx").edit("templateName: error-rate", "templateName: shared"),
            "--ignore crash-keeps-weight"
        ),
        [].into()
    );
}

#[test]
fn what_only_looks_wrong_is_no_finding() {
    let foreign =
        "---\napiVersion: rollouts.kruise.io/v1beta1\nkind: Rollout\nmetadata: {name: other}\n";
    // ingress-nginx also finds a Service's port by its `targetPort`.
    let by_target = example("nginx")
        .replace("targetPort: http", "targetPort: 8080")
        .edit("number: 80", "number: 8080");
    assert_eq!(
        rules_in(&(by_target + foreign), "--ignore crash-keeps-weight"),
        [].into()
    );
}

#[test]
fn only_strict_fails_on_a_warning_and_nothing_on_a_note() {
    let overloaded = || rollcast("check fixtures/mistakes/canary-overloaded/bad.yaml");
    overloaded()
        .exits(0)
        .stdout
        .has("warning[canary-overloaded]");
    overloaded().arg("--strict").exits(1);
    rollcast("check examples/gateway --strict")
        .exits(0)
        .stdout
        .has("note[");
}

#[test]
fn a_rule_is_ignored_by_flag_or_annotation() {
    let app = read(MISSPELT);
    assert!(rules_in(&app, "").contains("unknown-field"));
    assert!(!rules_in(&app, "--ignore unknown-field").contains("unknown-field"));
    assert!(
        !rules_in(
            &app.annotate("Rollout", "rollcast/ignore", "unknown-field"),
            ""
        )
        .contains("unknown-field")
    );
    rollcast("check --ignore unknown-feld")
        .refusal()
        .has("did you mean `unknown-field`");
    rollcast("check --explain stable-empty").output().has("503");
}

#[test]
fn ci_formats_carry_the_place_and_keep_text_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a,b c.yaml",
        example("nginx").canary("100%\n::error::x", 1.into()),
    );
    let check = |format| {
        sandbox
            .rollcast("check . --ignore crash-keeps-weight --format")
            .arg(format)
            .exits(1)
    };
    let line = check("json").json()["findings"][0]["line"].take();
    sandbox
        .read("a,b c.yaml")
        .lines()
        .nth(line.as_u64().unwrap() as usize - 1)
        .unwrap()
        .has("100%");

    let github = check("github").stdout;
    assert_eq!(github.lines().count(), 1);
    github
        .has(&format!("::error file=a%2Cb c.yaml,line={line},"))
        .has("100%25");

    let sarif = check("sarif").json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(sarif["version"], "2.1.0");
    assert_eq!(result["ruleId"], "unknown-field");
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"]
        ),
        (&json!("a%2Cb%20c.yaml"), &line)
    );
}

#[test]
fn it_says_how_many_rollouts_it_checked() {
    let one = rollcast("check examples/nginx").exits(0);
    one.stdout.has(" in 1 Rollout.");
    assert_eq!(one.stderr, "");
    for format in ["text", "json", "github", "sarif"] {
        let check = format!("check examples/nginx/services.yaml --format {format}");
        let none = rollcast(&check).exits(0);
        none.stdout.lacks("No findings");
        none.stderr.has("warning: there is no Rollout in the input");
    }
}

#[test]
fn a_selected_version_is_found_in_an_image_that_has_a_digest() {
    let digest = format!("2.4.0@sha256:{}", "a".repeat(64));
    let app = example("nginx")
        .edit("2.4.0", &digest)
        .set(
            "Rollout",
            "/spec/template/metadata/labels/version",
            "2.4.0".into(),
        )
        .set("Service", "/spec/selector/version", "2.4.0".into());
    assert!(rules_in(&app, "").contains("service-selects-version"));
}

#[test]
fn an_ingress_asks_only_for_a_name_that_a_port_can_have() {
    let port = "/spec/rules/0/http/paths/0/backend/service/port";
    for (name, is_refused) in [
        ("http", false),
        ("HTTP", true),
        ("web--ui", true),
        ("web_ui", true),
        ("80", true),
        ("sixteen-letters1", true),
    ] {
        let app = example("nginx").set("Ingress", port, json!({"name": name}));
        let rules = rules_in(&app, "");
        assert_eq!(rules.contains("invalid-ingress"), is_refused, "{name}");
    }
}

#[test]
fn a_plugin_is_not_awaited_in_a_step_that_an_analysis_ends() {
    let app = example("nginx").canary("steps/3/plugin", json!({"name": "acme/smoke"}));
    let said = rollcast("check -").stdin(app).run().stdout;
    said.has("`analysis` ends this step, so nothing waits for its `plugin`");
}

#[test]
fn the_annotation_that_ignores_holds_in_a_nested_list() {
    let list = |items| json!({"apiVersion": "v1", "kind": "List", "items": items});
    let check = |app: &str| {
        let nested = list(json!([list(documents(app).into())]));
        rules_in(&nested.to_string(), "").contains("analysis-cannot-fail")
    };
    let app = example("nginx").edit("successCondition: result[0] < 0.01", "");
    assert!(check(&app));
    let ignored = app.annotate(
        "AnalysisTemplate",
        "rollcast/ignore",
        "analysis-cannot-fail",
    );
    assert!(!check(&ignored));
}

#[test]
fn a_hold_that_is_a_number_is_a_hold() {
    let annotations = json!({"rollcast/step": 2});
    let app = example("blue-green").set("Rollout", "/metadata/annotations", annotations);
    rollcast("check -")
        .stdin(app)
        .run()
        .stdout
        .has("has no step to hold");
}

#[test]
fn a_header_route_on_another_host_takes_only_what_the_paths_before_it_leave() {
    let path = |text: &str, kind: &str, service: &str| {
        let backend = json!({"service": {"name": service, "port": {"number": 80}}});
        json!({"path": text, "pathType": kind, "backend": backend})
    };
    let said = |paths: Value| {
        let mut rules =
            named(&documents(&example("alb")), "Ingress/checkout")["spec"]["rules"].clone();
        rules = json!([rules[0], {"host": "b.example.com", "http": {"paths": paths}}]);
        let posts = r#"[{"field": "http-request-method", "httpRequestMethodConfig": {"values": ["POST"]}}]"#;
        let app = example("alb")
            .set("Ingress", "/spec/rules", rules)
            .annotate(
                "Ingress",
                "alb.ingress.kubernetes.io/conditions.posts",
                posts,
            );
        rollcast("check -").stdin(app).run().stdout
    };
    said(json!([path("/api", "Prefix", "api")])).has("requests that miss b.example.com/api");
    said(json!([path("/", "Prefix", "api")])).lacks("alb-header-route-elsewhere");
    let rest = path("/*", "ImplementationSpecific", "api");
    said(json!([path("/", "Prefix", "posts"), rest])).has("sends requests for b.example.com/*");
}

#[test]
fn stickiness_outlasts_pods_that_the_revision_limit_lets_go() {
    let sticky = json!({"enabled": true, "durationSeconds": 20});
    let app = example("alb").canary("trafficRouting/alb/stickinessConfig", sticky);
    let rule = "alb-stickiness-outlasts-pods";
    assert!(!rules_in(&app, "").contains(rule));
    let limited = app.canary("scaleDownDelayRevisionLimit", 0.into());
    assert!(rules_in(&limited, "").contains(rule));
    let with_no_delay = limited.canary("scaleDownDelaySeconds", 0.into());
    let told = rollcast("check -").stdin(with_no_delay).run().stdout;
    told.has("`scaleDownDelayRevisionLimit`");
}

#[test]
fn an_empty_map_of_plugins_is_no_router() {
    let app = example("nginx")
        .canary("trafficRouting", json!({"plugins": {}}))
        .canary("steps", json!([{"setCanaryScale": {"weight": 25}}]));
    assert!(!rules_in(&app, "").contains("no-step-moves-traffic"));
}

#[test]
fn a_null_resource_is_no_backend() {
    for (name, service) in [
        ("nginx", "service: {name: storefront"),
        ("alb", "service: {name: checkout"),
    ] {
        let app = example(name).edit(service, &format!("resource: null\n              {service}"));
        assert_eq!(rules_in(&app, ""), rules_in(&example(name), ""));
    }
}

#[test]
fn an_empty_stable_service_is_one_finding_up_to_the_promotion() {
    let app = example("nginx").canary("steps/4/setWeight", 100.into());
    let rules = rules_in(&app, "");
    assert!(rules.contains("stable-empty") && !rules.contains("requests-fail"));
}

#[test]
fn the_first_hold_that_a_stale_one_advises_can_be_built() {
    let app = example("gateway").canary("steps", Value::Null);
    let held = |hold: &str| app.annotate("Rollout", "rollcast/step", hold);
    let said = rollcast("check -")
        .stdin(held("full@deadbeef"))
        .run()
        .stdout;
    let (_, rest) = said.split_once("such as `").expect("a hold is advised");
    let (advised, _) = rest.split_once('`').expect("in quotes");
    rollcast("build -")
        .stdin(held(advised))
        .output()
        .lacks("stale");
}

#[test]
fn a_canary_that_follows_the_weight_is_not_told_to() {
    let step = json!({"setWeight": 50, "setCanaryScale": {"matchTrafficWeight": true}});
    let app = example("gateway")
        .canary("trafficRouting/maxTrafficWeight", 1000.into())
        .canary("steps", json!([step]));
    assert!(!rules_in(&app, "").contains("canary-overloaded"));
}

#[test]
fn a_service_with_an_external_name_has_every_port() {
    let mut objects = documents(&example("nginx"));
    for object in objects
        .iter_mut()
        .filter(|one| one["metadata"]["name"] == "storefront-canary")
    {
        object["spec"] = json!({"type": "ExternalName", "externalName": "example.com"});
    }
    rollcast("check -")
        .stdin(stream(&objects))
        .run()
        .stdout
        .lacks("serves none");
}

fn with_experiment(app: &str, template: Value) -> String {
    app.canary(
        "steps",
        json!([{"experiment": {"duration": "1m", "templates": [template]}}]),
    )
}

#[test]
fn an_experiment_needs_a_valid_name_for_its_service() {
    let template = json!({"name": "one", "specRef": "canary", "service": {"name": "Bad_Name"}});
    assert!(
        rules_in(&with_experiment(&example("nginx"), template), "").contains("experiment-service")
    );
}

#[test]
fn an_experiment_with_no_service_gets_no_traffic_from_any_router() {
    let app = example("nginx")
        .canary("trafficRouting", json!({"smi": {}}))
        .set(
            "Rollout",
            "/spec/template/spec/containers/0/ports",
            Value::Null,
        );
    let app = with_experiment(
        &app,
        json!({"name": "one", "specRef": "canary", "weight": 20}),
    );
    let plan = rollcast("plan - --format json").stdin(app).json();
    assert_eq!(plan["rollouts"][0]["frames"][1]["share"], 0.0);
}

#[test]
fn a_negative_delay_is_blamed_for_closing_the_way_back() {
    let app = example("blue-green").set(
        "Rollout",
        "/spec/strategy/blueGreen/scaleDownDelaySeconds",
        (-1).into(),
    );
    rollcast("check -")
        .stdin(app)
        .run()
        .stdout
        .has(r#""scaleDownDelaySeconds": -1"#);
}

#[test]
fn a_key_that_yaml_reads_as_true_is_shown_at_its_line() {
    let app = example("nginx").edit("  replicas: 10", "  replicas: 10\n  on: 1");
    rollcast("check -").stdin(app).run().stdout.has("|   on: 1");
}

#[test]
fn a_finding_bears_on_the_step_and_on_the_rollout_whose_object_it_stands_in() {
    let route = example("nginx").canary("steps/1", json!({"setHeaderRoute": {"name": "qa"}}));
    let found = findings(&route, "");
    let cannot = found.iter().find(|one| one["rule"] == "router-cannot");
    assert_eq!(cannot.expect("a finding")["frames"], json!(["step-1"]));

    let rule = "nginx-path-refused";
    let app = example("nginx").set(
        "Ingress",
        "/spec/rules/0/http/paths/0/path",
        "/v1/(.*)".into(),
    );
    rollcast("plan -").stdin(&app).output().has(rule);
    assert!(!rules_in(&app.annotate("Rollout", "rollcast/ignore", rule), "").contains(rule));
}

#[test]
fn a_key_that_is_given_twice_bears_on_its_rollout() {
    let app = example("nginx").edit("  replicas: 10", "  replicas: 4\n  replicas: 10");
    rollcast("plan -").stdin(&app).output().has("duplicate-key");
    let beside = app + "---\n" + &example("blue-green");
    assert!(!rules_in(&beside, "--rollout ledger").contains("duplicate-key"));
}

#[test]
fn a_null_field_of_the_old_shape_makes_no_backend_invalid() {
    let app = example("nginx").edit(
        "service: {name: storefront",
        "serviceName: null\n              service: {name: storefront",
    );
    assert!(!rules_in(&app, "").contains("invalid-ingress"));
}
