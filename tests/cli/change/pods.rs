//! Changes that resize a Rollout, or take over from a Deployment.

use super::*;
use crate::sync::ignoring_replicas;

#[test]
fn a_negative_size_of_a_new_rollout_does_not_wrap_around() {
    let after = fixture("first-install/after").set("Rollout", "/spec/replicas", json!(-2));
    let sandbox = sides(&fixture("first-install/before"), &after);
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --replicas 3");
    plan.run().stdout.has("the Rollout starts with 0 pods");
}

#[test]
fn an_assumed_size_neither_hides_nor_invents_a_takeover_that_shrinks() {
    let after = fixture("first-install/after");
    let found = |after: &str, replicas: u32| {
        let sandbox = sides(&fixture("first-install/before"), after);
        let check = format!("check app.yaml --base base.yaml --replicas {replicas}");
        sandbox.rollcast(&check).run().stdout
    };
    found(&after, 20).has("takeover-shrinks");
    found(&after.set("Rollout", "/spec/replicas", 20.into()), 3).lacks("takeover-shrinks");
}

#[test]
fn a_rollout_that_takes_over_from_a_larger_deployment_loses_pods() {
    let before = fixture("first-install/before");
    let after = fixture("first-install/after");
    let created = entry(&before, &after);
    assert_eq!(created["change"]["update"], "creates");
    assert_eq!(created["peakPods"], 20 + 1);
    created["findings"].to_string().lacks("error");
    summary(&before, &after)
        .has("the Rollout starts with 1 pod")
        .has("the 20 pods of Deployment/kiln are scaled away");
    let sized = after.set("Rollout", "/spec/replicas", 20.into());
    assert!(!rules_brought(&before, &sized).contains("takeover-shrinks"));
    assert_eq!(change(&after, &before)["update"], "deletes");
}

#[test]
fn a_deployment_that_the_controller_never_scales_down_is_not_said_to_go() {
    let before = fixture("first-install/before");
    let strategy = json!({"blueGreen": {
        "activeService": "kiln",
        "postPromotionAnalysis": {"templates": [{"templateName": "smoke"}]},
    }});
    let after = fixture("first-install/after")
        .edit("scaleDown: progressively", "scaleDown: onsuccess")
        .set("Rollout", "/spec/strategy", strategy)
        .set("Deployment", "/spec/replicas", 20.into());
    summary(&before, &after).has("the 20 pods of Deployment/kiln keep running beside it");
    assert!(!rules_brought(&before, &after).contains("takeover-shrinks"));
}

#[test]
fn a_rollout_that_is_scaled_to_nothing_loses_no_requests() {
    let app = example("nginx").set("Rollout", "/spec/replicas", 0.into());
    rollcast("plan -").stdin(app).output().lacks("get an error");
}

#[test]
fn a_size_that_the_application_ignores_resizes_nothing() {
    let entry =
        json!({"group": "argoproj.io", "kind": "Rollout", "jsonPointers": ["/spec/replicas"]});
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "shop"},
        "spec": {
            "ignoreDifferences": [entry],
            "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]},
        },
    });
    let before = format!("{}\n---\n{application}", example("nginx"));
    let after = before.edit("replicas: 10", "replicas: 4");
    summary(&before, &after).has("in Git only").lacks("resizes");
    let plan = self::entry(&before, &after);
    for frame in items(&plan["frames"]) {
        assert_eq!(frame["pods"]["old"]["desired"], 10, "{}", frame["name"]);
    }
}

#[test]
fn a_new_rollout_that_fails_requests_is_not_also_said_to_drain() {
    let sandbox = sides(CONFIG, &with_steps("100 pause"));
    sandbox
        .rollcast("plan app.yaml --base base.yaml")
        .output()
        .lacks("stable-drained");
}

#[test]
fn a_deployment_keeps_its_pods_if_argo_cd_ignores_its_replicas() {
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "kiln"},
        "spec": {
            "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]},
            "ignoreDifferences": [{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}],
        },
    });
    let before = fixture("first-install/before");
    let after = fixture("first-install/after")
        .edit("progressively", "never")
        .set("Deployment", "/spec/replicas", 0.into());
    summary(&before, &after).has("are scaled away at once");
    summary(&before, &(after + &stream([&application]))).has("keep running beside it");
}

#[test]
fn a_takeover_says_that_replicas_in_git_bring_the_deployments_pods_back() {
    let after = fixture("first-install/after").set("Deployment", "/spec/replicas", 20.into());
    summary(&fixture("first-install/before"), &after).has("until a sync restores its `replicas`");
}

#[test]
fn a_sync_that_raises_a_rollout_from_no_pods_is_told() {
    let sized = |replicas| example("nginx").set("Rollout", "/spec/replicas", replicas);
    summary(&sized(0.into()), &sized(Value::Null)).has("raises the stable pods from 0 to 1");
}

#[test]
fn a_deployment_whose_replicas_are_removed_runs_the_pod_that_the_sync_gives_it() {
    let before = fixture("first-install/after").set("Deployment", "/spec/replicas", 0.into());
    let found = |replicas| {
        let sandbox = sides(
            &before,
            &before.set("Deployment", "/spec/replicas", replicas),
        );
        sandbox
            .rollcast("plan app.yaml --base base.yaml")
            .run()
            .stdout
    };
    found(Value::Null)
        .has("1 pod of its own")
        .has("the sync that removes");
    found(0.into()).lacks("of its own");
}

#[test]
fn a_sync_resizes_from_the_size_that_the_frames_begin_at() {
    let app = example("nginx");
    let sandbox = sides(&app, &app.set("Rollout", "/spec/replicas", Value::Null));
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --replicas 8");
    plan.output().has("cuts the stable pods from 8 to 1");
}

#[test]
fn a_deployment_that_is_cut_beside_a_new_rollout_loses_pods() {
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "w", "image": "w:1"}]}});
    let selector = json!({"matchLabels": {"app": "web"}});
    let deployment = |replicas: i32| {
        let spec = json!({"replicas": replicas, "selector": selector, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec})
    };
    let workload = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"replicas": 1, "selector": selector, "workloadRef": workload, "strategy": {"canary": {}}});
    let rollout = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": {"name": "web"}, "spec": spec});
    let before = stream([&deployment(10)]);
    let cut = stream([&deployment(1), &rollout]);
    summary(&before, &cut).has("are cut to 1 at once");
    assert!(rules_brought(&before, &cut).contains("takeover-shrinks"));

    let ignoring = ignoring_replicas("Deployment");
    let kept = entry(
        &(before + &ignoring),
        &(stream([&deployment(0), &rollout]) + &ignoring),
    );
    assert_eq!(kept["peakPods"], 11);
}

#[test]
fn replicas_that_leave_git_stay_only_if_the_application_ignores_them() {
    let sized = example("nginx");
    let without = sized.set("Rollout", "/spec/replicas", Value::Null);
    let under = |kind| [&sized, &without].map(|app| app.clone() + &ignoring_replicas(kind));
    let [before, after] = under("Rollout");
    let last = items(&entry(&before, &after)["frames"]).last().cloned();
    assert_eq!(last.expect("a frame")["pods"]["old"]["desired"], 10);
    let [before, after] = under("Deployment");
    summary(&before, &after).has("from 10 to 1");
}

#[test]
fn only_a_change_that_starts_an_update_has_a_peak_at_the_autoscalers_maximum() {
    let target =
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "storefront"});
    let autoscaler = json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "storefront", "namespace": "shop"},
        "spec": {"scaleTargetRef": target, "minReplicas": 10, "maxReplicas": 10},
    });
    let before = example("nginx") + &stream([&autoscaler]);
    let updated = before.set(
        "Rollout",
        "/spec/template/spec/containers/0/image",
        "a:2".into(),
    );
    let deleted = entry(&before, &stream([&autoscaler]));
    assert_eq!(deleted["change"]["update"], "deletes");
    assert_eq!(deleted["autoscaler"]["peakPods"], Value::Null);
    let started = entry(&before, &updated);
    assert_eq!(started["autoscaler"]["peakPods"], started["peakPods"]);
    assert_eq!(
        entry(&before, &before)["autoscaler"]["peakPods"],
        Value::Null
    );
}

#[test]
fn the_size_of_the_deployment_that_lends_the_template_is_told() {
    let sized = |pods| fixture("first-install/after").set("Deployment", "/spec/replicas", pods);
    summary(&sized(json!(0)), &sized(json!(30))).has("its own pods at once: 0 → 30");
    let scaled_down = fixture("first-install/after");
    summary(&scaled_down, &sized(json!(1))).has("its own pods at once: 0 → 1");
    summary(&scaled_down, &sized(json!(0))).lacks("its own pods");
}

#[test]
fn requests_are_compared_whether_or_not_another_object_changes() {
    let before = example("nginx");
    let after = before.set("Rollout", "/spec/replicas", json!(0));
    summary(&before, &after).has("503");
}

#[test]
fn a_containers_ports_can_change_where_a_request_goes() {
    let template = json!({"name": "trial", "specRef": "canary", "weight": 20});
    let experiment = json!({"duration": "5m", "templates": [template]});
    let before = example("alb").canary("steps", json!([{"experiment": experiment}]));
    let after = before.set(
        "Rollout",
        "/spec/template/spec/containers/0/ports",
        json!([]),
    );
    summary(&before, &after).has("the request");
}

#[test]
fn a_deployment_keeps_its_size_when_its_autoscaler_moves_to_the_rollout() {
    let pods = json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": []}});
    let object = |version, kind, spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, "spec": spec});
    let named = |version, kind| json!({"apiVersion": version, "kind": kind, "name": "a"});
    let autoscaler = |target| {
        let spec = json!({"minReplicas": 5, "maxReplicas": 9, "scaleTargetRef": target});
        object("autoscaling/v2", "HorizontalPodAutoscaler", spec)
    };
    let deployment = object("apps/v1", "Deployment", json!({"template": pods}));
    let workload = named("apps/v1", "Deployment");
    let spec = json!({"workloadRef": workload, "strategy": {"canary": {}}});
    let rollout = object("argoproj.io/v1alpha1", "Rollout", spec);
    let before = stream([&deployment, &autoscaler(workload)]);
    let moved = autoscaler(named("argoproj.io/v1alpha1", "Rollout"));
    let after = stream([&deployment, &rollout, &moved]);
    summary(&before, &after).has("the 5 pods of Deployment/a keep running beside it");
}

#[test]
fn a_pause_does_not_make_a_restart_of_a_rollout_at_rest() {
    let before = example("nginx");
    let after =
        before
            .canary("steps/0/setWeight", json!(15))
            .set("Rollout", "/spec/paused", json!(true));
    assert_eq!(change(&before, &after)["update"], "none");
}

#[test]
fn no_plan_is_made_from_one_of_two_copies_of_a_workload() {
    let app = fixture("first-install/after");
    let twice = stream([named(&documents(&app), "Deployment/kiln")]);
    let plan = rollcast("plan -").stdin(app + &twice);
    plan.refusal().has("Deployment/kiln");
}

#[test]
fn empty_traffic_routing_is_named_among_the_assumptions() {
    let app = example("nginx")
        .canary("dynamicStableScale", Value::Null)
        .canary("trafficRouting", json!({}));
    let plan = rollcast("plan - --format json").stdin(app).output();
    plan.has("nothing outside the app moves the traffic");
}

/// The pods that the last frame of a sync asks of its only revision.
fn desired_at_last(before: &str, after: &str) -> Value {
    let entry = entry(before, after);
    let last = items(&entry["frames"]).last().expect("a frame");
    let pods = last["pods"].as_object().expect("pods by revision");
    let only = pods.values().next();
    only.map_or(0.into(), |pods| pods["desired"].clone())
}

#[test]
fn a_paused_canary_is_resized_only_once_it_is_resumed() {
    let sized = |app: &str, size: i64| app.set("Rollout", "/spec/replicas", size.into());
    for (name, when, pods) in [
        ("nginx", "once the Rollout is resumed", 4),
        ("blue-green", "at once", 8),
    ] {
        let before = sized(&example(name), 4);
        let after = sized(&before, 8).set("Rollout", "/spec/paused", true.into());
        summary(&before, &after).has(&format!("resizes the stable pods {when}"));
        assert_eq!(desired_at_last(&before, &after), pods);
    }
}

#[test]
fn a_new_canary_that_is_paused_takes_over_no_pods() {
    let before = fixture("first-install/before");
    let after = fixture("first-install/after")
        .set("Rollout", "/spec/replicas", 20.into())
        .set("Rollout", "/spec/paused", true.into());
    assert_eq!(desired_at_last(&before, &after), 0);
    summary(&before, &after)
        .has("starts its 20 pods only once it is resumed")
        .has("the 20 pods of Deployment/kiln keep running beside it");
    let planned = entry(&before, &after);
    assert_eq!(planned["peakPods"], 20);
    planned["findings"].to_string().lacks("workload-keeps-pods");
    let cut = after.set("Deployment", "/spec/replicas", 0.into());
    summary(&before, &cut).has("a paused Rollout starts none to take their place");
}

#[test]
fn a_namesake_deployment_is_told_once_and_a_pruned_rollout_has_its_autoscalers_pods() {
    let before = fixture("first-install/before");
    let mut objects = documents(&example("nginx").replace("storefront", "kiln"));
    objects.retain(|object| object["kind"] == "Rollout");
    objects[0]["metadata"]["namespace"].take();
    objects[0]["spec"]["strategy"] = json!({"canary": {}});
    objects[0]["spec"]["replicas"] = 2.into();
    let after = stream(&objects);
    let plan = sides(&before, &after);
    let plan = plan
        .rollcast("plan app.yaml --base base.yaml --format json")
        .json();
    plan["rollouts"].to_string().has("of Deployment/kiln go");
    plan["comparison"]
        .to_string()
        .has("Service")
        .lacks("Deployment");

    let scaled = fixture("first-install/after").set("Rollout", "/spec/replicas", 2.into());
    summary(&scaled, &before).has("takes 20 pods with it");
}

#[test]
fn removing_replicas_cuts_the_pods_that_an_autoscaler_has_added() {
    let after = fixture("first-install/after");
    let before = after.set("Rollout", "/spec/replicas", 1.into());
    summary(&before, &after).has("cuts the stable pods from 20 to 1");
}

#[test]
fn the_autoscaler_of_a_referenced_deployment_is_the_rollouts_concern() {
    let with = |least: i32| {
        let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "kiln"});
        fixture("first-install/after")
            .edit("scaleDown: progressively", "scaleDown: never")
            .set("ScaledObject", "/spec/scaleTargetRef", target)
            .set("ScaledObject", "/spec/minReplicaCount", least.into())
    };
    summary(&with(8), &with(2))
        .has("changes its own pods at once: 8 → 2")
        .has("ScaledObject/kiln changes");
}

#[test]
fn the_frames_of_a_takeover_fail_requests_just_where_its_sentence_warns() {
    let before = fixture("first-install/before");
    let lent = fixture("first-install/after").set("Rollout", "/spec/replicas", 20.into());
    let template = named(&documents(&lent), "Deployment/kiln")["spec"]["template"].clone();
    let beside = lent.set("Rollout", "/spec/workloadRef", Value::Null).set(
        "Rollout",
        "/spec/template",
        template,
    );
    let mut others = documents(&beside);
    others.retain(|object| object["kind"] != "Deployment");
    let replaced = stream(&others);
    let pruning = |options: &[&str]| {
        let application = crate::sync::application(json!([]), options);
        replaced.clone()
            + &application.set(
                "Application",
                "/spec/syncPolicy/automated",
                json!({"prune": true}),
            )
    };
    for (after, has_gap) in [
        (lent.clone(), false),
        (lent.edit("\"progressively\"", "\"onsuccess\""), false),
        (lent.set("Deployment", "/spec/replicas", 0.into()), true),
        (beside.set("Deployment", "/spec/replicas", 20.into()), false),
        (beside.set("Deployment", "/spec/replicas", 0.into()), true),
        (
            beside
                .set("Deployment", "/spec/replicas", 0.into())
                .annotate("Deployment", "argocd.argoproj.io/sync-wave", "1"),
            false,
        ),
        (replaced.clone(), false),
        (pruning(&[]), true),
        (pruning(&["PruneLast=true"]), false),
    ] {
        let plan = entry(&before, &after);
        let sentences = plan["change"]["summary"].to_string();
        let fails = |frame: &Value| frame["failing"] != 0.0;
        assert_eq!(
            items(&plan["frames"]).iter().any(fails),
            has_gap,
            "{sentences}"
        );
        assert_eq!(sentences.contains("no pod serves"), has_gap, "{sentences}");
        plan["findings"].to_string().lacks("requests-fail");
        // Without a gap, the Deployment's pods run beside the Rollout's.
        assert_eq!(
            plan["peakPods"],
            if has_gap { 20 } else { 40 },
            "{sentences}"
        );
    }
}

#[test]
fn a_service_that_leaves_the_deployments_pods_for_a_new_rollouts_fails_requests() {
    let before = fixture("first-install/before");
    let mut template = named(&documents(&before), "Deployment/kiln")["spec"]["template"].clone();
    let labels = json!({"app": "kiln-next"});
    template["metadata"]["labels"] = labels.clone();
    let after = fixture("first-install/after")
        .set("Rollout", "/spec/workloadRef", Value::Null)
        .set("Rollout", "/spec/template", template)
        .set("Rollout", "/spec/selector/matchLabels", labels.clone())
        .set("Service", "/spec/selector", labels);
    let findings = entry(&before, &after)["findings"].to_string();
    findings.has("at sync-0 `kiln` has no ready pod");
}

#[test]
fn a_first_revision_has_no_way_back() {
    let sandbox = sides(CONFIG, &example("blue-green"));
    sandbox.rollcast("plan app.yaml").output().has("Way back");
    let created = sandbox.rollcast("plan app.yaml --base base.yaml").output();
    created.lacks("Way back");
}

#[test]
fn a_takeover_says_that_the_sync_cuts_the_deployment_before_the_controller_does() {
    let before = fixture("first-install/before").set("Deployment", "/spec/replicas", 20.into());
    summary(&before, &fixture("first-install/after"))
        .has("are cut to 1 at once, and then scaled away");
}

#[test]
fn a_pod_template_that_lends_itself_runs_no_pod() {
    let before = fixture("first-install/before");
    let template = named(&documents(&before), "Deployment/kiln")["spec"]["template"].clone();
    let lender = json!({"apiVersion": "v1", "kind": "PodTemplate", "name": "lender"});
    let object = json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "lender"}, "template": template});
    let after = fixture("first-install/after").set("Rollout", "/spec/workloadRef", lender);
    let [before, after] = [before, after].map(|app| app + &stream([&object]));
    summary(&before, &after)
        .has("of Deployment/kiln")
        .lacks("PodTemplate");
}

#[test]
fn a_deployment_of_the_rollouts_name_rests_at_its_autoscalers_minimum() {
    let before = fixture("first-install/before");
    let template = named(&documents(&before), "Deployment/kiln")["spec"]["template"].clone();
    let after = fixture("first-install/after")
        .set("Rollout", "/spec/workloadRef", Value::Null)
        .set("Rollout", "/spec/template", template)
        .set(
            "ScaledObject",
            "/spec/scaleTargetRef",
            json!({"name": "kiln"}),
        )
        .set("ScaledObject", "/spec/minReplicaCount", 3.into());
    let at_rest = items(&entry(&before, &after)["frames"]).last().cloned();
    assert_eq!(at_rest.expect("a frame")["share"], 0.25);
}

#[test]
fn jq_that_cannot_be_read_keeps_replicas_only_if_it_names_them() {
    let resized = |jq: &str| {
        let entry = json!({"group": "*", "kind": "Rollout", "jqPathExpressions": [jq]});
        let application =
            crate::sync::application(json!([entry]), &["RespectIgnoreDifferences=true"]);
        let before = example("nginx") + &application;
        summary(&before, &before.edit("replicas: 10", "replicas: 4"))
    };
    resized(".metadata.labels | to_entries[]").has("resizes the stable pods");
    resized(".spec | (.replicas, .paused)").has("in Git only");
}
