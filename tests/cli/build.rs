//! `build`: pass-through, holds, and traffic moved by Git.

use serde_json::{Value, json};

use crate::{check::rules_in, plan::frames, render::action_weights, support::*};

fn build(app: &str, options: &str) -> Run {
    rollcast(&format!("build - {options}")).stdin(app)
}

pub fn rollout(built: &str) -> Value {
    documents(built)
        .into_iter()
        .find(|object| object["kind"] == "Rollout")
        .expect("the Rollout is kept")
}

fn canary(built: &str) -> Value {
    rollout(built)["spec"]["strategy"]["canary"].take()
}

pub fn release(app: &str) -> String {
    text(&rollcast("plan - --format json").stdin(app).json()["rollouts"][0]["release"]).into()
}

#[test]
fn every_fixture_keeps_its_objects_and_a_second_build_changes_nothing() {
    let recorded = entries("fixtures/recordings")
        .into_iter()
        .flat_map(|case| entries(case.join("input")));
    let mended = entries("fixtures/mistakes")
        .into_iter()
        .map(|case| case.join("good.yaml"));
    let routed = entries("fixtures/routes")
        .into_iter()
        .map(|case| case.join("app.yaml"));
    let mut held = 0;
    // The split, which edits more than the Rollout, has tests of its own.
    for file in recorded
        .chain(mended)
        .chain(routed)
        .filter(|file| !read(file).contains("actionNames"))
    {
        let app = read(&file);
        for options in ["", "--step 0", "--step promoted", "--step 0 --traffic git"] {
            let ran = build(&app, options).run();
            if ran.code != Some(0) {
                assert_eq!((ran.code, &*ran.stdout), (Some(2), ""), "{file:?}");
                assert!(
                    !options.is_empty() || rollcast("check").arg(&file).run().code == Some(1),
                    "{ran:?}"
                );
                continue;
            }
            held += usize::from(!options.is_empty());
            assert_eq!(
                build(&ran.stdout, options).output(),
                ran.stdout,
                "{file:?} {options}"
            );
            let (before, after) = (documents(&app), documents(&ran.stdout));
            assert!(after.len() == before.len() || options.ends_with("git"));
            for (object, source) in before.iter().zip(app.split("\n---\n")) {
                let name = format!(
                    "{}/{}",
                    text(&object["kind"]),
                    text(&object["metadata"]["name"])
                );
                if named(&after, &name) == object || options.is_empty() {
                    assert!(
                        ran.stdout.contains(source),
                        "{name} of {file:?} lost its text"
                    );
                }
            }
        }
    }
    assert!(held > 200, "{held}");
}

#[test]
fn a_hold_leads_with_the_weight_before_and_keeps_the_gate() {
    let analysis = json!({"analysis": {"templates": [{"templateName": "error-rate"}]}});
    let steps = |frame| {
        canary(&build(&example("nginx"), &format!("--step {frame}")).output())["steps"].take()
    };
    assert_eq!(steps("initial"), json!([{"setWeight": 0}, {"pause": {}}]));
    assert_eq!(
        steps("2"),
        json!([{"setWeight": 10}, {"setWeight": 30}, {"pause": {}}])
    );
    // The same steps restart nothing, so a hold at a pause follows either of the two holds before it.
    assert_eq!(steps("5"), steps("4"));
    assert_eq!(
        steps("4"),
        json!([{"setWeight": 30}, analysis, {"setWeight": 60}, {"pause": {}}])
    );
    assert_eq!(steps("promoted"), json!([{"setWeight": 60}]));
}

#[test]
fn routes_and_sizes_in_force_stay_in_force() {
    for (name, step) in [
        ("alb", 2),
        ("alb", 5),
        ("gateway", 3),
        ("istio", 2),
        ("istio", 4),
    ] {
        let wanted = &frames(&example(name), "")[step + 1];
        let held = frames(
            &build(&example(name), &format!("--step {step}")).output(),
            "",
        );
        let pause = &held[held.len() - 3];
        assert_eq!(pause["step"], json!({"pause": {}}));
        for field in ["weight", "pods", "services", "objects"] {
            assert_eq!(pause[field], wanted[field], "{field} of {name} at {step}");
        }
    }
}

#[test]
fn a_background_analysis_starts_at_the_same_weight() {
    let app = example("nginx").canary(
        "analysis",
        json!({"startingStep": 4, "templates": [{"templateName": "a"}]}),
    );
    let held = canary(&build(&app, "--step 4").output());
    let start = held["analysis"]["startingStep"].as_u64().unwrap();
    assert_eq!(held["steps"][start as usize], json!({"setWeight": 60}));
}

#[test]
fn a_hold_is_watched_if_its_weight_would_be() {
    // The example waits at weight 10 in steps 0 and 1, at 30 in 2 and 3, and at 60 in 4 and 5.
    for start in 0..=6 {
        let analysis = json!({"startingStep": start, "templates": [{"templateName": "a"}]});
        let app = example("nginx").canary("analysis", analysis);
        for (hold, last_at_weight) in [(0, 1), (1, 1), (2, 3), (3, 3), (4, 5), (5, 5)] {
            let held = canary(&build(&app, &format!("--step {hold}")).output());
            let pause = items(&held["steps"]).len() as u64 - 1;
            let is_watched = held["analysis"]["startingStep"].as_u64().unwrap_or(0) <= pause;
            assert_eq!(is_watched, start <= last_at_weight, "{hold} from {start}");
        }
    }
}

#[test]
fn with_no_steps_a_hold_at_full_is_watched_whatever_the_starting_step() {
    let analysis = json!({"startingStep": 1, "templates": [{"templateName": "a"}]});
    let app = example("nginx")
        .canary("dynamicStableScale", Value::Null)
        .canary("steps", Value::Null)
        .canary("analysis", analysis);
    let held = canary(&build(&app, "--step full").output());
    assert_eq!(held["analysis"]["startingStep"], Value::Null);
}

#[test]
fn a_hold_in_git_holds_its_own_release_and_no_other() {
    let hold = format!("promoted@{}", release(&example("nginx")));
    let app = example("nginx").annotate("Rollout", "rollcast/step", &hold);
    assert_eq!(
        canary(&build(&app, "").output())["steps"],
        json!([{"setWeight": 60}])
    );

    let next = build(&app.edit(":2.4.0", ":2.5.0"), "").output();
    assert_eq!(
        canary(&next)["steps"],
        json!([{"setWeight": 0}, {"pause": {}}])
    );
    assert_eq!(
        rollout(&next)["metadata"]["annotations"]["rollcast/stale-hold"],
        *hold
    );
    assert_eq!(build(&next, "").output(), next);

    let overridden = build(&app, "--step 0").output();
    assert_eq!(
        canary(&overridden)["steps"],
        json!([{"setWeight": 10}, {"pause": {}}])
    );
    assert_eq!(build(&overridden, "").output(), overridden);

    build(
        &example("nginx").annotate("Rollout", "rollcast/step", "promoted"),
        "",
    )
    .refusal()
    .has(&hold);
}

#[test]
fn what_would_jam_drop_requests_or_lose_an_object_is_refused() {
    build(&example("nginx"), "--step full")
        .refusal()
        .has("cannot be held at full");
    build(&example("nginx"), "--step 6")
        .refusal()
        .has("step-0 to step-5");
    build(
        &read("fixtures/mistakes/nginx-canary-committed/bad.yaml"),
        "",
    )
    .refusal()
    .has("canary");
    build(&[example("nginx"), example("nginx")].join("---\n"), "")
        .refusal()
        .has("given twice");
    build(&format!("{}---\nkind: ConfigMap\n", example("nginx")), "")
        .refusal()
        .has("apiVersion");
    build(&example("nginx"), "--step 0 --traffic git")
        .refusal()
        .has("dynamicStableScale")
        .has("analysis");
    build(&example("alb"), "--step 3 --traffic git")
        .refusal()
        .has("nothing would set this route");
}

#[test]
fn the_rollout_flag_picks_the_hold_and_drops_nothing() {
    let app = [example("alb"), example("nginx")].join("---\n");
    build(&app, "--step 0").refusal().has("--rollout");
    let built = build(&app, "--step 0 --rollout storefront").output();
    assert!(built.contains(&read("examples/alb/rollout.yaml")));
    assert_eq!(documents(&built).len(), documents(&app).len());
}

#[test]
fn git_deploys_the_frame_and_sizes_the_pods_for_the_next() {
    let app = read("fixtures/recordings/nginx-basic/input/app.yaml");
    let weights = Vec::from_iter(
        items(&canary(&app)["steps"])
            .iter()
            .filter_map(|step| step["setWeight"].as_u64()),
    );
    let built = build(&app, "--step 0 --traffic git").output();
    assert_eq!(canary(&built)["trafficRouting"], json!({}));
    assert_eq!(
        canary(&built)["steps"],
        json!([{"setCanaryScale": {"weight": weights[1]}}, {"pause": {}}])
    );
    assert_eq!(
        documents(&built).last(),
        frames(&app, "")[1]["objects"].get(0)
    );
    built.lacks("+argocd:skip-file-rendering");
    // Git's weight holds once the canary Service selects the new pods.
    assert_eq!(frames(&built, "")[1]["share"], weights[0] as f64 / 100.0);
}

#[test]
fn git_deploys_all_actions_on_the_one_ingress() {
    let spec = rollout(&example("alb-conditions"))["spec"].take();
    let mut app = read("fixtures/extensions/action-names-bare.yaml");
    for field in ["selector", "template"] {
        app = app.set("Rollout", &format!("/spec/{field}"), spec[field].clone());
    }
    app += &format!(
        "---\n{}",
        read("examples/alb-conditions/services.yaml").replace("  namespace: shop\n", "")
    );
    build(&app, "")
        .refusal()
        .has("rollcast/split-ingress")
        .has("--traffic git");
    for (weight, stable, other) in [
        (0, "ping", "pong"),
        (80, "ping", "pong"),
        (100, "pong", "ping"),
    ] {
        let built = build(
            &app,
            &format!("--weight {weight} --traffic git --stable {stable}"),
        )
        .output();
        let [stable, other] = [stable, other].map(|side| format!("orders-{side}"));
        built
            .lacks("actionNames")
            .lacks("pingPong")
            .lacks("managed-alb");
        assert_eq!(
            [
                &canary(&built)["stableService"],
                &canary(&built)["canaryService"]
            ],
            [&*stable, &*other]
        );
        for action in ["partners", "writes"] {
            let weights = action_weights(named(&documents(&built), "Ingress/orders"), action);
            assert_eq!(weights, json!({&stable: 100 - weight, &other: weight}));
        }
    }
}

#[test]
fn git_moves_traffic_through_the_other_routers() {
    for case in ["gateway-basic", "istio-hosts", "traefik-basic"] {
        let app = read(format!("fixtures/recordings/{case}/input/app.yaml"));
        let built = build(&app, "--step 0 --traffic git").output();
        for object in items(&frames(&app, "")[1]["objects"]) {
            let name = format!(
                "{}/{}",
                text(&object["kind"]),
                text(&object["metadata"]["name"])
            );
            assert_eq!(
                named(&documents(&built), &name)["spec"],
                object["spec"],
                "{case}"
            );
        }
        assert_eq!(rules_in(&built, ""), [].into(), "{case}");
    }
}

#[test]
fn what_was_built_for_git_cannot_be_given_back_to_the_controller() {
    let source = read("fixtures/recordings/gateway-basic/input/app.yaml");
    let hold = format!("step-0@{}", release(&source));
    let annotated = source.annotate("Rollout", "rollcast/step", &hold);
    for built in [
        build(&source, "--step 0 --traffic git").output(),
        build(&annotated, "--traffic git").output(),
    ] {
        for options in [
            "--step 0 --traffic controller",
            "--step 0",
            "--traffic controller",
        ] {
            let refusal = build(&built, options).refusal();
            refusal.has("its router and its own steps are gone");
        }
        assert_eq!(build(&built, "").output(), built);
    }
}

#[test]
fn an_analysis_with_no_template_does_not_keep_git_from_moving_traffic() {
    let app = example("nginx")
        .canary("dynamicStableScale", false.into())
        .canary("steps", json!([{"setWeight": 10}, {"pause": {}}]))
        .canary("analysis", json!({}));
    let built = rollcast("build - --traffic git --step 0")
        .stdin(&app)
        .output();
    built.has("storefront-storefront-canary");
    rollcast("plan -")
        .stdin(&app)
        .output()
        .lacks("every analysis");
}

#[test]
fn the_oldest_ingress_to_a_service_decides_whether_a_hold_needs_stable_pods() {
    const BY_CLUSTER_IP: &str = "nginx.ingress.kubernetes.io/service-upstream";
    let app = example("nginx").canary("steps/4/setWeight", 100.into());
    let older = stream([named(&documents(&app), "Ingress/storefront")])
        .set("Ingress", "/metadata/name", "older".into())
        .set("Ingress", "/spec/rules/0/host", "old.example.com".into());
    let annotated = |manifests: &str| manifests.annotate("Ingress", BY_CLUSTER_IP, "true");
    let build =
        |older: &str, own: &str| rollcast("build - --step 4").stdin(format!("{older}\n---\n{own}"));
    build(&older, &annotated(&app))
        .refusal()
        .has("would have no pods");
    build(&annotated(&older), &app)
        .output()
        .has("rollcast/held");
}

#[test]
fn a_hold_does_not_bring_back_a_route_that_went_with_another() {
    let set = |name: &str| {
        let test = json!({"headerName": format!("x-{name}"), "headerValue": {"exact": "1"}});
        json!({"setHeaderRoute": {"name": name, "match": [test]}})
    };
    let remove = json!({"setHeaderRoute": {"name": "b"}});
    let weight = |weight| json!({"setWeight": weight});
    let steps = json!([
        weight(10),
        set("a"),
        set("b"),
        remove,
        set("b"),
        weight(20),
        weight(40)
    ]);
    let app = example("gateway")
        .canary(
            "trafficRouting/managedRoutes",
            json!([{"name": "a"}, {"name": "b"}]),
        )
        .canary("steps", steps);
    let built = rollcast("build - --step 6").stdin(&app).output();
    let answers = |app: &str| {
        crate::route::answers(rollcast("route http://accounts.example.com - -H x-a:1").stdin(app))
    };
    let held_at = items(&rollout(&built)["spec"]["strategy"]["canary"]["steps"]).len() - 1;
    assert_eq!(
        answers(&built)[&format!("step-{held_at}")],
        answers(&app)["step-6"]
    );
}

#[test]
fn requests_to_a_subset_that_does_not_exist_are_told_with_no_router() {
    let to = json!({"destination": {"host": "storefront-canary", "subset": "gone"}});
    let mesh = [
        (
            "VirtualService",
            json!({"hosts": ["mesh.example.com"], "http": [{"route": [to]}]}),
        ),
        (
            "DestinationRule",
            json!({"host": "storefront-canary", "subsets": [{"name": "other"}]}),
        ),
    ];
    let mut objects = documents(&example("nginx"));
    objects.retain(|object| object["kind"] != "Ingress");
    objects.extend(mesh.map(|(kind, spec)| {
        let metadata = json!({"name": "shop", "namespace": "shop"});
        json!({"apiVersion": "networking.istio.io/v1", "kind": kind, "metadata": metadata, "spec": spec})
    }));
    let app = stream(&objects).set(
        "Rollout",
        "/spec/strategy/canary",
        json!({"steps": [{"setWeight": 20}]}),
    );
    rollcast("build -")
        .stdin(app)
        .exits(0)
        .stderr
        .has("requests-fail");
}

#[test]
fn a_hold_that_is_moved_in_built_output_fails_the_check_as_it_fails_the_build() {
    let source = example("nginx");
    let hold = format!("step-0@{}", release(&source));
    let built = build(&source.annotate("Rollout", "rollcast/step", &hold), "").output();
    let moved = built.edit("step-0@", "step-2@");
    build(&moved, "").refusal().has("already built");
    assert!(!crate::check::rules_in(&built, "").contains("build-refuses"));
    assert!(crate::check::rules_in(&moved, "").contains("build-refuses"));
    rollcast("plan -")
        .stdin(&moved)
        .output()
        .has("in force at step-0");
}

#[test]
fn a_hold_has_no_route_that_the_controller_never_wrote() {
    let test = json!({"headerName": "X-QA", "headerValue": {"exact": "yes"}});
    // Stable has too few pods for weight 10, and until it has more the controller writes nothing.
    let steps = json!([
        {"setWeight": 50}, {"setCanaryScale": {"weight": 50}}, {"setWeight": 10},
        {"setHeaderRoute": {"name": "qa", "match": [test]}},
        {"setCanaryScale": {"matchTrafficWeight": true}}, {"setWeight": 30}, {"pause": {}},
    ]);
    let app = example("alb")
        .canary("dynamicStableScale", true.into())
        .canary("trafficRouting/managedRoutes", json!([{"name": "qa"}]))
        .canary("steps", steps);
    rollcast("render - --step 6")
        .stdin(&app)
        .output()
        .lacks("X-QA");
    build(&app, "--step 6").output().lacks("setHeaderRoute");
}

#[test]
fn a_warning_that_leaves_a_held_rollout_with_no_plan_fails_the_check() {
    let source = example("nginx");
    let hold = format!("step-0@{}", release(&source));
    let unheld = source.set("Ingress", "/metadata/namespace", Value::Null);
    let held = unheld.annotate("Rollout", "rollcast/step", &hold);
    build(&held, "").refusal().has("states no namespace");
    assert!(crate::check::rules_in(&held, "").contains("build-refuses"));
    assert!(!crate::check::rules_in(&unheld, "").contains("build-refuses"));
}

#[test]
fn a_hold_that_a_flag_replaces_is_not_said_to_be_refused() {
    let app = example("nginx");
    let app = app.annotate(
        "Rollout",
        "rollcast/step",
        &format!("full@{}", release(&app)),
    );
    build(&app, "").refusal().has("cannot be held at full");
    build(&app, "--step 0")
        .exits(0)
        .stderr
        .lacks("cannot be held");
}

#[test]
fn git_cannot_move_the_traffic_of_two_pairs_of_services() {
    let sides = json!({"pingService": "ping", "pongService": "pong"});
    let router = json!({"ingress": "checkout", "rootService": "checkout", "servicePort": 80});
    let alb = documents(&example("alb"));
    let app = example("nginx") + &stream([named(&alb, "Ingress/checkout")]);
    let app = app
        .canary("pingPong", sides)
        .canary("trafficRouting/alb", router);
    build(&app, "--step 0 --traffic git")
        .refusal()
        .has("not all four");
}

#[test]
fn a_hold_does_not_bring_back_a_route_that_another_has_evicted() {
    let route = |name: &str, header: &str| {
        let test = json!({"headerName": header, "headerValue": {"exact": name}});
        json!({"setHeaderRoute": {"name": name, "match": [test]}})
    };
    let steps = json!([
        {"setWeight": 10}, route("a", "X-One"), route("b", "X-One"), route("b", "X-Two"),
        {"setWeight": 20}, {"setWeight": 30}, {"pause": {}},
    ]);
    let app = example("gateway")
        .canary(
            "trafficRouting/managedRoutes",
            json!([{"name": "a"}, {"name": "b"}]),
        )
        .canary("steps", steps);
    let last_route = |app: &str| {
        let plan = rollcast("plan - --format json").stdin(app).json();
        let mut frames = items(&plan["rollouts"][0]["frames"]).iter();
        let last = frames.rfind(|frame| text(&frame["name"]).starts_with("step"));
        last.unwrap()["objects"][0]["spec"].clone()
    };
    let built = rollcast("build - --step 6").stdin(&app).output();
    assert_eq!(last_route(&built), last_route(&app));
}

#[test]
fn an_experiment_whose_weights_the_router_ignores_can_be_held() {
    let variant = json!({"name": "a", "specRef": "canary", "weight": 20});
    let steps =
        json!([{"setWeight": 10}, {"experiment": {"duration": "1m", "templates": [variant]}}]);
    let app = example("gateway").canary("steps", steps);
    let build = |app: &str| rollcast("build - --step 1").stdin(app);
    build(&app).refusal().has("last only while it runs");
    build(
        &app.replace("HTTPRoute", "GRPCRoute")
            .replace("httpRoute", "grpcRoute"),
    )
    .output();
}
