//! Apps that the plugin deploys with `traffic: git`.

use serde_json::{Value, json};

use crate::{base::deployed, check::rules_in, support::*};

/// An app whose Application has rollcast's plugin hold it at step 0, with Git moving the traffic.
fn moved_by_git(app: &str, more: &[(&str, &str)]) -> Sandbox {
    let step = format!("step-0@{}", crate::build::release(app));
    let parameters = [&[("traffic", "git"), ("step", &step)], more].concat();
    let parameter = |(name, value)| json!({"name": name, "string": value});
    let parameters: Vec<_> = parameters.into_iter().map(parameter).collect();
    let plugin = json!({"name": "rollcast", "parameters": parameters});
    deployed(app, &format!("plugin: {plugin}"))
}

#[test]
#[ignore = "needs git"]
fn with_traffic_in_git_the_plan_has_the_weight_that_the_plugin_deploys() {
    let steps = json!([{"setWeight": 10}, {"pause": {}}, {"setWeight": 30}, {"pause": {}}]);
    let app = example("nginx")
        .canary("dynamicStableScale", Value::Null)
        .canary("steps", steps);
    let plan = rollcast("plan - --format json").stdin(&app).json();
    let release = text(&plan["rollouts"][0]["release"]);
    let step = format!("{{name: step, string: step-0@{release}}}");
    let parameters = format!("[{step}, {{name: traffic, string: git}}]");
    let plugin = format!("plugin: {{name: rollcast, parameters: {parameters}}}");
    let sandbox = deployed(&app, &plugin);
    sandbox.edit("argocd/shop.yaml", "step-0", "step-2");
    let plan = sandbox.rollcast("plan --base main --format json").json();
    let plan = &plan["rollouts"][0];
    plan["assumptions"].to_string().has("Git moves the traffic");
    text(&plan["change"]["summary"][0]).has("the hold moves: step-0 → step-2");
}

#[test]
#[ignore = "needs git"]
fn a_change_of_the_plugins_stable_side_or_traffic_is_told() {
    let app = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let sandbox = moved_by_git(&app, &[("stable", "ping")]);
    sandbox.edit("argocd/shop.yaml", "\"ping\"", "\"pong\"");
    let plan = sandbox.rollcast("plan --base main").output();
    plan.has("stable: ping → pong");
    sandbox.edit("argocd/shop.yaml", "\"git\"", "\"controller\"");
    let plan = sandbox.rollcast("plan --base main").output();
    plan.has("the controller takes over the traffic");
}

#[test]
#[ignore = "needs git"]
fn with_traffic_in_git_only_a_weight_takes_a_hold() {
    let steps = json!([
        {"setWeight": 10}, {"pause": {}},
        {"setCanaryScale": {"weight": 50}}, {"setWeight": 10},
        {"setWeight": 50}, {"pause": {}},
    ]);
    let app = example("alb").canary("steps", steps);
    let sandbox = moved_by_git(&app, &[("stable", "ping")]);
    sandbox
        .rollcast("plan")
        .output()
        .has("step-4@")
        .lacks("step-2@")
        .lacks("step-3@");
    sandbox.edit("argocd/shop.yaml", "step-0@", "step-4@");
    let plan = sandbox.rollcast("plan --base main").output();
    plan.lacks("hold-skips-gates");
}

#[test]
#[ignore = "needs git"]
fn with_traffic_in_git_the_application_must_not_ignore_the_weights() {
    let app = example("gateway").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let sandbox = moved_by_git(&app, &[]);
    sandbox
        .rollcast("check")
        .output()
        .lacks("sync-")
        .lacks("weight-committed");
    sandbox
        .rollcast("check shop argocd/shop.yaml")
        .output()
        .lacks("sync-");
    let weights = ".spec.rules[].backendRefs[].weight";
    let entry = json!({"group": "*", "kind": "HTTPRoute", "jqPathExpressions": [weights]});
    let options = json!({"syncOptions": ["ApplyOutOfSyncOnly=true"]});
    let application = sandbox
        .read("argocd/shop.yaml")
        .set("Application", "/spec/ignoreDifferences", json!([entry]))
        .set("Application", "/spec/syncPolicy", options);
    sandbox.write("argocd/shop.yaml", application);
    let found = sandbox.rollcast("check --strict").exits(1);
    found.stdout.has("sync-never-lands").has("remove the entry");
    // The option copies the whole list, whichever of its fields is ignored.
    sandbox.edit(
        "argocd/shop.yaml",
        "ApplyOutOfSyncOnly",
        "RespectIgnoreDifferences",
    );
    sandbox.edit("argocd/shop.yaml", "[].weight", "[].port");
    sandbox.rollcast("check").output().has("remove the entry");
}

#[test]
#[ignore = "needs git"]
fn the_plugins_stable_side_is_for_the_rollout_that_it_holds() {
    let held = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let sandbox = moved_by_git(&held, &[("stable", "pong"), ("rollout", "checkout")]);
    sandbox.write("shop/other.yaml", held.replace("checkout", "cart"));
    let plan = sandbox.rollcast("plan --format json").json();
    let pong_of = |name: &str| {
        let mut rollouts = items(&plan["rollouts"]).iter();
        let rollout = rollouts.find(|one| one["name"] == name).expect("a plan");
        rollout["frames"][0]["services"][format!("{name}-pong")].clone()
    };
    assert_eq!([pong_of("checkout"), pong_of("cart")], ["old", "any"]);
    sandbox.write(
        "rollcast.yaml",
        "apps: [{argocd: argocd/*.yaml, stable: pong}]",
    );
    sandbox.rollcast("plan").output().lacks("ping is stable");
    // The plugin does not read that file.
    sandbox.edit("argocd/shop.yaml", "\"pong\"", "\"\"");
    sandbox
        .rollcast("build")
        .output()
        .has("stableService: checkout-ping");
    sandbox
        .rollcast("build --stable pong")
        .output()
        .has("stableService: checkout-pong");
    sandbox
        .rollcast("plan --stable ping")
        .output()
        .lacks("pong is stable at");
}

#[test]
#[ignore = "needs git"]
fn a_note_that_stops_build_fails_the_check_only_where_build_deploys() {
    let app = example("alb-conditions").edit("rollcast/split-ingress", "was-split");
    let previewed = deployed(&app, "").rollcast("check").output();
    previewed
        .has("alb-action-names-unsplit")
        .lacks("build-refuses");
    let hold = format!("step-0@{}", crate::build::release(&app));
    let held = app.annotate("Rollout", "rollcast/step", &hold);
    for sandbox in [
        deployed(&app, "plugin: {name: rollcast}"),
        deployed(&held, ""),
    ] {
        sandbox
            .rollcast("check")
            .exits(1)
            .stdout
            .has("build-refuses");
    }
    moved_by_git(&app, &[])
        .rollcast("check")
        .output()
        .lacks("unsplit");
}

#[test]
#[ignore = "needs git"]
fn a_handover_of_the_traffic_to_git_is_told_from_a_dump_too() {
    let case = project("fixtures/live/rest-nginx");
    let sandbox = moved_by_git(&read(case.join("base.yaml")), &[]);
    sandbox.write("live.txt", read(case.join("live.yaml")));
    sandbox
        .rollcast("plan")
        .output()
        .has("Git moves the traffic");
    let plan = sandbox
        .rollcast("plan --app shop --namespace default --live live.txt")
        .output();
    plan.has("Git takes over the traffic");

    let built = documents(&sandbox.rollcast("build --namespace default").output());
    let strategy = named(&built, "Rollout/shop")["spec"]["strategy"].clone();
    let mut dump = documents(&read(case.join("live.yaml"))).remove(0);
    dump["items"][0]["spec"]["strategy"] = strategy;
    dump["items"][0]["metadata"]["annotations"] = json!({"rollcast/held": "step-0, traffic git"});
    sandbox.write("live.txt", dump.to_string());
    let plan = sandbox
        .rollcast("plan --app shop --namespace default --live live.txt")
        .output();
    plan.lacks("takes over")
        .lacks("strategy:")
        .lacks("is removed");
}

#[test]
#[ignore = "needs git"]
fn with_traffic_in_git_a_scale_step_is_not_judged_as_the_controller_would_run_it() {
    let steps = json!([{"setCanaryScale": {"replicas": 0}}, {"setWeight": 20}, {"pause": {}}]);
    let app = example("gateway").canary("steps", steps);
    assert!(crate::check::rules_in(&app, "").contains("weight-not-written"));
    let sandbox = moved_by_git(&app, &[]);
    sandbox
        .rollcast("check")
        .output()
        .lacks("weight-not-written");
}

#[test]
#[ignore = "needs git"]
fn with_traffic_in_git_a_frame_is_what_its_hold_deploys() {
    let steps = json!([
        {"setCanaryScale": {"replicas": 0}},
        {"setWeight": 20},
        {"setWeight": 50},
        {"pause": {}},
    ]);
    let app = example("gateway")
        .canary("steps", steps)
        .set("Rollout", "/spec/replicas", json!(10));
    let sandbox = moved_by_git(&app, &[]);
    let frames = |scenario: &str| {
        let plan = sandbox.rollcast(&format!("plan --format json --scenario {scenario}"));
        let frames = plan.json()["rollouts"][0]["frames"].take();
        let row = |frame: &Value| json!([frame["weight"], frame["pods"]["new"]["available"]]);
        Vec::from_iter(frames.as_array().unwrap().iter().map(row))
    };
    // The canary has the pods for the next weight too.
    let promote = json!([
        [0, 0],
        [0, 2],
        [20, 5],
        [50, 10],
        [50, 10],
        [100, 10],
        [0, 10]
    ]);
    assert_eq!(json!(frames("promote")), promote);
    assert_eq!(frames("abort@1").pop(), Some(json!([20, 5])));
    assert_eq!(frames("crash@1").pop(), Some(json!([20, 0])));
    assert_eq!(frames("update@1").pop(), Some(json!([20, 0])));
    let stale = "a commit would make the hold stale";
    let plan = |line| sandbox.rollcast(line).output();
    plan("plan --scenario update@1 --format json").has(stale);
    plan("plan --scenario abort@1 --format json").lacks(stale);

    let route = |line| {
        named(
            &documents(&sandbox.rollcast(line).output()),
            "HTTPRoute/accounts",
        )
        .clone()
    };
    assert_eq!(route("render --step 0"), route("build"));
}

#[test]
#[ignore = "needs git"]
fn with_traffic_in_git_an_ignored_alb_action_never_lands() {
    let app = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let sandbox = moved_by_git(&app, &[]);
    let ignoring = |path: &str| {
        let entry = json!({"group": "*", "kind": "Ingress", "jqPathExpressions": [path]});
        let options = json!({"syncOptions": ["RespectIgnoreDifferences=true"]});
        let application = sandbox
            .read("argocd/shop.yaml")
            .set("Application", "/spec/ignoreDifferences", json!([entry]))
            .set("Application", "/spec/syncPolicy", options);
        sandbox.write("argocd/shop.yaml", application);
        sandbox.rollcast("check").output()
    };
    ignoring(".metadata.annotations").has("sync-never-lands");
    ignoring(".metadata.labels").lacks("sync-never-lands");
}

#[test]
#[ignore = "needs git"]
fn a_dump_says_which_of_ping_and_pong_git_has_made_stable() {
    let case = project("fixtures/live/rest-pingpong");
    let app = read(&entries(case.join("commits"))[0]);
    let sandbox = moved_by_git(&app, &[("stable", "ping")]);
    let built = documents(&sandbox.rollcast("build --namespace default").output());
    let mut dump = documents(&read(case.join("live.yaml"))).remove(0);
    dump["items"][0]["spec"]["strategy"] =
        named(&built, "Rollout/shop")["spec"]["strategy"].clone();
    dump["items"][0]["metadata"]["annotations"] = json!({"rollcast/held": "step-0, traffic git"});
    sandbox.write("live.txt", dump.to_string());
    let plan = || {
        let line = "plan --app shop --namespace default --live live.txt";
        sandbox.rollcast(line).output()
    };
    plan().lacks("swaps");
    sandbox.edit("argocd/shop.yaml", "\"ping\"", "\"pong\"");
    plan().has("stable: ping → pong");
}

#[test]
#[ignore = "needs git"]
fn the_list_of_apps_tells_of_a_parameter_that_cannot_be_read() {
    let sandbox = moved_by_git(&example("nginx"), &[("stable", "pang")]);
    sandbox.rollcast("apps").output().has("Broken shop");
}

#[test]
#[ignore = "needs git"]
fn a_hold_is_tried_without_the_settings_that_the_plugin_never_reads() {
    let case = project("fixtures/recordings/alb-abort-keep-canary/input");
    let app = String::from_iter(
        entries(case)
            .iter()
            .map(|file| format!("---\n{}", read(file))),
    );
    let app = app.set("Rollout", "/spec/replicas", Value::Null);
    let hold = format!("full@{}", crate::build::release(&app));
    let parameter = json!({"name": "rollcast", "parameters": [{"name": "step", "string": hold}]});
    for sandbox in [
        deployed(&app, &format!("plugin: {parameter}")),
        deployed(
            &app.annotate("Rollout", "rollcast/step", &hold),
            "plugin: {name: rollcast}",
        ),
    ] {
        sandbox.write("rollcast.yaml", "apps: [{argocd: argocd, replicas: 10}]");
        sandbox
            .rollcast("check")
            .exits(1)
            .stdout
            .has("cannot be held at full");
        sandbox
            .rollcast("build")
            .refusal()
            .has("cannot be held at full");
    }
}

#[test]
#[ignore = "needs git"]
fn a_hold_that_the_plugin_takes_is_not_refused_for_a_setting_that_it_never_reads() {
    let app = example("nginx")
        .canary("dynamicStableScale", json!(false))
        .canary("minPodsPerReplicaSet", json!(12));
    let hold = format!("promoted@{}", crate::build::release(&app));
    let app = app.annotate("Rollout", "rollcast/step", &hold);
    let sandbox = deployed(&app, "plugin: {name: rollcast}");
    sandbox.write(
        "rollcast.yaml",
        "{controller: '1.8', apps: [{argocd: argocd}]}",
    );
    let check = |line| sandbox.rollcast(line).run().stdout;
    check("check").has("rollout-stalls").lacks("build-refuses");
    check("check --controller 1.8").has("build-refuses");
    sandbox.rollcast("plan --base main").output();
}

#[test]
#[ignore = "needs git"]
fn the_steps_that_a_hold_keeps_are_those_that_the_plugin_keeps() {
    let threshold = json!({"type": "Pods", "value": 3});
    let analysis = json!({"analysis": {"templates": [{"templateName": "error-rate"}]}});
    let steps = json!([{"setWeight": 30}, analysis, {"setWeight": 60}, {"pause": {}}]);
    let app = example("nginx")
        .canary("dynamicStableScale", json!(false))
        .canary("replicaProgressThreshold", threshold)
        .canary("steps", steps);
    let hold = format!("step-0@{}", crate::build::release(&app));
    let sandbox = deployed(
        &app.annotate("Rollout", "rollcast/step", &hold),
        "plugin: {name: rollcast}",
    );
    sandbox.edit("shop/app.yaml", "step-0@", "step-3@");
    let found = sandbox.rollcast("check --base main --replicas 4").output();
    found.lacks("hold-skips-gates");
}

#[test]
#[ignore = "needs git"]
fn stickiness_is_judged_by_the_promotion_that_git_brings() {
    let steps = json!([{"setCanaryScale": {"replicas": 1}}, {"setWeight": 100}]);
    let sticky = json!({"enabled": true, "durationSeconds": 3600});
    let app = example("alb")
        .canary(
            "replicaProgressThreshold",
            json!({"type": "Pods", "value": 4}),
        )
        .canary("trafficRouting/alb/stickinessConfig", sticky)
        .canary("scaleDownDelaySeconds", json!(45))
        .canary("steps", steps);
    let found = moved_by_git(&app, &[]).rollcast("check").output();
    found.has("for 3600s, and its pods go after 45s");
}

#[test]
#[ignore = "needs git"]
fn a_router_that_jams_leaves_git_no_frames_either() {
    let app = example("nginx")
        .canary("dynamicStableScale", json!(false))
        .canary("steps", json!([{"setWeight": 20}]))
        .edit(
            "\"rules\": [",
            "\"rules\": [{\"host\": \"bare.example.com\"},",
        );
    let plan = moved_by_git(&app, &[]).rollcast("plan").output();
    plan.has("router-jams").has("stalled").lacks("promoted");
}

#[test]
#[ignore = "needs git"]
fn a_check_from_a_dump_keeps_the_error_for_which_build_refuses_the_source() {
    let sticky = json!({"enabled": true, "durationSeconds": 0});
    let app = example("alb")
        .canary("trafficRouting/alb/stickinessConfig", sticky)
        .canary("steps", json!([{"setWeight": 20}]));
    let sandbox = moved_by_git(&app, &[]);
    sandbox.write(
        "live.txt",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}",
    );
    let found = sandbox
        .rollcast("check --app shop --live live.txt")
        .exits(1);
    found.stdout.has("router-jams");
}

#[test]
#[ignore = "needs git"]
fn an_error_that_only_the_plugins_own_assumptions_bring_fails_the_check() {
    let steps = json!([{"setCanaryScale": {"replicas": 2}}, {"setWeight": 10}, {"pause": {}}]);
    let app = example("gateway")
        .canary("dynamicStableScale", json!(true))
        .canary("steps", steps)
        .set("Rollout", "/spec/replicas", Value::Null);
    let plugin = "plugin: {name: rollcast, parameters: [{name: controller, string: '1.8'}]}";
    let sandbox = deployed(&app, plugin);
    sandbox.write("rollcast.yaml", "apps: [{argocd: argocd, replicas: 10}]");
    sandbox.rollcast("build").refusal().has("the weight -100");
    sandbox
        .rollcast("check")
        .exits(1)
        .stdout
        .has("the weight -100");
}

/// The ALB example, and a copy of it that is named `basket`, whose traffic Git moves.
fn two_rollouts() -> Sandbox {
    let app = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let hold = |app: String| {
        let hold = format!("step-0@{}", crate::build::release(&app));
        app.annotate("Rollout", "rollcast/step", &hold)
    };
    let both = hold(app.replace("checkout", "basket")) + &hold(app);
    let parameters = "[{name: traffic, string: git}, {name: rollout, string: basket}]";
    deployed(
        &both,
        &format!("plugin: {{name: rollcast, parameters: {parameters}}}"),
    )
}

#[test]
#[ignore = "needs git"]
fn the_flag_for_a_rollout_does_not_hand_gits_traffic_to_another() {
    let sandbox = two_rollouts();
    sandbox.rollcast("build --rollout basket").output();
    sandbox
        .rollcast("build --rollout checkout")
        .refusal()
        .has("--rollout names another");
}

#[test]
#[ignore = "needs git"]
fn the_flag_for_the_stable_side_is_for_the_selected_rollout_alone() {
    let sandbox = two_rollouts();
    let url = "https://basket.example.com/";
    let route = |flags| {
        sandbox
            .rollcast(&format!("route {url} --rollout checkout {flags}"))
            .output()
    };
    for flags in ["", "--stable pong"] {
        route(flags).has("100% basket-ping");
    }
}

#[test]
#[ignore = "needs git"]
fn a_hold_at_full_is_said_to_let_the_release_go() {
    let app = example("nginx")
        .canary("dynamicStableScale", Value::Null)
        .canary("steps", json!([{"setWeight": 10}, {"pause": {}}]));
    let sandbox = moved_by_git(&app, &[]);
    let summary =
        || sandbox.rollcast("plan --format json").json()["rollouts"][0]["hold"].to_string();
    summary().lacks("no pause");
    sandbox.edit("argocd/shop.yaml", "step-0", "full");
    summary().has("in force at full, so this release goes to 100% with no pause");
}

#[test]
#[ignore = "needs git"]
fn ping_and_pong_keep_their_roles_for_the_checks_too() {
    let preview = json!({"path": "/*", "pathType": "ImplementationSpecific",
        "backend": {"service": {"name": "checkout-pong", "port": {"number": 80}}}});
    let rule = json!({"host": "preview.example.com", "http": {"paths": [preview]}});
    let app = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let own = named(&documents(&app), "Ingress/checkout")["spec"]["rules"][0].clone();
    let app = app.set("Ingress", "/spec/rules", json!([own, rule]));
    rollcast("check -")
        .stdin(&app)
        .run()
        .stdout
        .has("unmanaged-backend");
    let found = moved_by_git(&app, &[]).rollcast("check").run().stdout;
    found.has("alb-selector-switch").lacks("unmanaged-backend");
}

#[test]
#[ignore = "needs git"]
fn no_hold_is_advised_where_a_jam_leaves_git_nothing_to_commit() {
    let app = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let own = named(&documents(&app), "Ingress/checkout")["spec"]["rules"][0].clone();
    let app = app.set(
        "Ingress",
        "/spec/rules",
        json!([own, {"host": "bare.example.com"}]),
    );
    let planned = moved_by_git(&app, &[]).rollcast("plan").run().stdout;
    planned.has("stall").lacks("next hold");
}

#[test]
#[ignore = "needs git"]
fn a_route_is_told_as_deleted_just_where_the_frames_lose_it() {
    let backend = json!({"service": {"name": "own", "port": {"number": 80}}});
    let path = json!({"path": "/own", "pathType": "Prefix", "backend": backend});
    let rule = json!({"name": "own", "matches": [{"path": {"value": "/own"}}]});
    let route = json!({"name": "own", "match": [{"uri": {"exact": "/own"}}]});
    for (name, kind, list, own) in [
        ("alb", "Ingress", "/spec/rules/0/http/paths", path),
        ("gateway", "HTTPRoute", "/spec/rules", rule),
        ("istio", "VirtualService", "/spec/http", route),
    ] {
        let app = example(name)
            .canary("steps", json!([{"setWeight": 20}, {"pause": {}}]))
            .canary("trafficRouting/managedRoutes", json!([{"name": "own"}]));
        let objects = documents(&app);
        let object = objects.iter().find(|object| object["kind"] == kind);
        let others = object.and_then(|object| object.pointer(list)).unwrap();
        let app = app.set(kind, list, [&[own], items(others)].concat().into());
        let at_rest = rollcast("render - --step initial").stdin(&app).run();
        at_rest.stdout.has(kind).lacks("/own");
        assert!(rules_in(&app, "").contains("route-deleted"), "{name}");
        // Git cannot move the traffic of subsets.
        if name != "istio" {
            let by_git = moved_by_git(&app, &[]);
            by_git.rollcast("build").output().has("/own");
            let found = by_git.rollcast("check").run().stdout;
            found.lacks("route-deleted");
        }
    }
}

/// A second Rollout, which has no plan as its Ingress is missing.
fn unplanned_beside(app: &str) -> String {
    let other = stream([named(&documents(app), "Rollout/storefront")]);
    other
        .set("Rollout", "/metadata/name", "other".into())
        .canary("trafficRouting/nginx/stableIngress", "absent".into())
}

#[test]
fn no_hold_is_advised_while_another_held_rollout_has_no_plan() {
    let app = example("nginx");
    let held = crate::change::held(&app, "step-0");
    let plan = |other: String| {
        let plan = rollcast("plan - --rollout storefront");
        plan.stdin(held.clone() + &other).output()
    };
    plan(unplanned_beside(&app)).has("next hold");
    plan(unplanned_beside(&held)).lacks("next hold");
    let mistyped = unplanned_beside(&held).canary("steps/0/setWeight", "20".into());
    plan(mistyped).lacks("next hold");

    let too_large = unplanned_beside(&app).set("Rollout", "/spec/replicas", 10_000_000.into());
    let sandbox = Sandbox::with_app(&(held.clone() + &too_large));
    sandbox.rollcast("argocd generate").refusal();
    let announced = sandbox.rollcast("argocd parameters").json();
    text(&announced[0]["tooltip"]).has("refuses this app");
}

#[test]
#[ignore = "needs git"]
fn parameters_are_tried_beside_a_rollout_that_has_no_plan() {
    let app = example("nginx").canary("dynamicStableScale", Value::Null);
    let parameters = "[{name: rollout, string: storefront}, {name: traffic, string: git}]";
    let plugin = format!("plugin: {{name: rollcast, parameters: {parameters}}}");
    let sandbox = deployed(&(app.clone() + &unplanned_beside(&app)), &plugin);
    let found = sandbox.rollcast("check --rollout storefront").run();
    (found.stdout + &found.stderr).has("only to a stated frame");
}

#[test]
#[ignore = "needs git"]
fn the_controller_neither_refuses_nor_panics_on_a_router_that_it_never_sees() {
    let app = example("alb")
        .canary("steps", json!([{"setWeight": 20}, {"pause": {}}]))
        .canary("trafficRouting/maxTrafficWeight", 100.into())
        .set("Ingress", "/metadata/annotations", Value::Null);
    let by_controller = rollcast("check -").stdin(&app).run().stdout;
    by_controller.has("router-cannot").has("rollout-stalls");
    let by_git = moved_by_git(&app, &[]).rollcast("check").run().stdout;
    by_git.lacks("router-cannot").lacks("rollout-stalls");
}

#[test]
#[ignore = "needs git"]
fn a_neighbour_that_git_moves_hides_no_jam_on_their_ingress() {
    let plain = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let name = "a".repeat(54);
    let test = json!({"headerName": "x-tester", "headerValue": {"exact": "yes"}});
    let route = json!({"setHeaderRoute": {"name": name, "match": [test]}});
    let jammed = stream([named(&documents(&plain), "Rollout/checkout")])
        .set("Rollout", "/metadata/name", "before".into())
        .canary("steps", json!([{"setWeight": 20}, route]))
        .canary("trafficRouting/managedRoutes", json!([{"name": name}]));
    let sandbox = moved_by_git(&(plain + &jammed), &[("rollout", "checkout")]);
    let found = sandbox.rollcast("check").run();
    found.stdout.has("router-jams");
}

#[test]
#[ignore = "needs git"]
fn a_weight_that_aws_refuses_is_found_where_git_writes_it_too() {
    let steps = json!([{"setWeight": 50}, {"pause": {}}, {"setWeight": 500}, {"pause": {}}]);
    let app = example("alb")
        .canary("steps", steps)
        .canary("trafficRouting/maxTrafficWeight", 1000.into());
    let found = moved_by_git(&app, &[]).rollcast("check").exits(1).stdout;
    found.has("alb-limit").has("the weight -400");
}

#[test]
fn the_canary_has_pods_for_the_share_that_its_router_makes_of_a_weight() {
    let steps = json!([{"setWeight": 40}, {"pause": {}}, {"setWeight": 50}, {"pause": {}}]);
    let app = example("alb")
        .canary("steps", steps)
        .canary("trafficRouting/maxTrafficWeight", 1000.into());
    let built = rollcast("build - --step 0 --traffic git")
        .stdin(app)
        .output();
    let steps =
        named(&documents(&built), "Rollout/checkout")["spec"]["strategy"]["canary"]["steps"]
            .clone();
    assert_eq!(steps[0]["setCanaryScale"]["weight"], 50);
}

#[test]
#[ignore = "needs git"]
fn a_frame_has_the_routes_that_build_prints_whatever_the_frames_before_it_wrote() {
    let app = read("fixtures/recordings/istio-hosts/input/app.yaml");
    let name = "VirtualService/shop";
    let service = named(&documents(&app), name).clone();
    // The controller moves a managed route to the top, but only when it changes a weight.
    let beta = json!({"name": "beta", "route": [{"destination": {"host": "other"}}]});
    for (stable, canary) in [(100, 0), (70, 30)] {
        let mut weighted = service["spec"]["http"][1].clone();
        weighted["route"][0]["weight"] = stable.into();
        weighted["route"][1]["weight"] = canary.into();
        let app = app
            .set("VirtualService", "/spec/http", json!([weighted, beta]))
            .canary("trafficRouting/managedRoutes", json!([{"name": "beta"}]))
            .canary("steps", json!([{"setWeight": 30}, {"pause": {}}]));
        let sandbox = moved_by_git(&app, &[]);
        for frame in ["initial", "0", "full", "promoted"] {
            let [shown, built] = ["render", "build"].map(|command| {
                let printed = sandbox.rollcast(&format!("{command} --step {frame}"));
                named(&documents(&printed.output()), name)["spec"].clone()
            });
            assert_eq!(shown, built, "{frame} from {stable}/{canary}");
        }
    }
}
