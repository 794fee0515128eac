//! Plans from a dump, against what the real controller did next, and dumps as people really make them.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    recordings::{VERSIONS, essence, load},
    support::*,
};

#[test]
fn what_the_controller_did_next_is_matched() {
    for case in entries("fixtures/live") {
        for path in read(case.join("paths.txt")).split_whitespace() {
            for newest in 1..=VERSIONS.len() {
                let recording =
                    load(&case, &VERSIONS[..newest], path).expect("each listed path has a file");
                if recording["notRecorded"].is_null() {
                    for plan in planned(&case, &recording, VERSIONS[newest - 1]) {
                        compare(&plan, &recording);
                    }
                }
            }
        }
    }
}

/// From the dump, and for a sync onto a Rollout at rest also from its manifests.
fn planned(case: &Path, recording: &Value, version: &str) -> Vec<Value> {
    let from = |flag: &str, file: &str| {
        let plan = rollcast("plan --format json").args(["--controller", version, flag]);
        plan.arg(case.join(file))
    };
    let live = from("--live", "live.yaml");
    let plans = match text(&recording["path"]).split_once('=') {
        Some((_, commit)) => {
            let base = case
                .join("base.yaml")
                .exists()
                .then(|| from("--base", "base.yaml"));
            let commit = case.join(format!("commits/{commit}.yaml"));
            [live]
                .into_iter()
                .chain(base)
                .map(|plan| plan.arg(&commit))
                .collect()
        }
        None if recording["path"] == "ahead" => vec![live],
        None => vec![live.arg(format!("--scenario={}@now", text(&recording["path"])))],
    };
    plans
        .into_iter()
        .map(|plan| plan.json()["rollouts"][0].take())
        .collect()
}

fn compare(plan: &Value, recording: &Value) {
    let what = format!("{} of {}", recording["path"], recording["hashes"]);
    if recording["update"].is_string() {
        assert_eq!(plan["change"]["update"], recording["update"], "{what}");
    }
    let frames = items(&plan["frames"]);
    let recorded = items(&recording["frames"]);
    for wanted in recorded {
        let found = match text(&wanted["name"]) {
            "end" => frames.last(),
            name => frames.iter().find(|frame| frame["name"] == name),
        };
        let found = found.unwrap_or_else(|| panic!("no {} in {what}", wanted["name"]));
        // The recording holds every routing object, and a frame only those that the controller writes.
        let unwritten = items(&wanted["objects"]).iter().filter(|object| {
            object["spec"]["ingressClassName"] == "nginx"
                && !text(&object["metadata"]["name"]).ends_with("-canary")
        });
        let unwritten: Vec<_> = unwritten.cloned().collect();
        assert_eq!(
            essence(found, wanted, &unwritten),
            essence(wanted, wanted, &[]),
            "{} in {what}",
            wanted["name"]
        );
    }
    if recording["path"] != "ahead" {
        let event = text(&recording["path"])
            .split('=')
            .next()
            .unwrap_or_default();
        let rounds = |frames: &[Value]| {
            frames
                .iter()
                .filter(|frame| text(&frame["name"]).starts_with(&format!("{event}-")))
                .count()
        };
        assert_eq!(rounds(frames), rounds(recorded), "{what}");
    }
}

/// The objects of a recorded dump.
fn dumped(case: &str) -> Vec<Value> {
    let list = documents(&read(format!("fixtures/live/{case}/live.yaml")));
    items(&list[0]["items"]).to_vec()
}

fn plan_of(dump: &[Value], options: &str) -> Run {
    rollcast(&format!("plan --live - {options}")).stdin(stream(dump))
}

fn synced_onto(case: &str, app: &str) -> String {
    let plan = rollcast(&format!("plan - --live {case}/live.yaml"));
    plan.stdin(app).output()
}

fn names(plan: &Value) -> Vec<&str> {
    items(&plan["frames"])
        .iter()
        .map(|frame| text(&frame["name"]))
        .collect()
}

#[test]
fn a_dump_says_where_the_rollout_stands_and_why() {
    let plan = plan_of(&dumped("paused-nginx"), "--format json").json();
    let plan = &plan["rollouts"][0];
    assert_eq!(names(plan), ["now", "step-3", "full", "promoted"]);
    assert_eq!(plan["frames"][0]["does"], "at step 3");
    assert_eq!(plan["frames"][0]["waitsFor"], "a person");
    assert_eq!(plan["frames"][0]["share"], 0.6);
    text(&plan["status"][0])
        .has("Paused since")
        .has("CanaryPauseStep");
}

#[test]
fn pods_that_cannot_start_stall_the_plan() {
    let mut dump = dumped("starting-first");
    let starting = dump
        .iter()
        .find(|object| object["kind"] == "ReplicaSet" && object["spec"]["replicas"] == 2);
    let owner = starting.unwrap()["metadata"]["name"].clone();
    dump.push(json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": "shop-1",
            "namespace": "default",
            "managedFields": [{"manager": "kubelet", "fieldsV1": {"f:status": {}}}],
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner, "controller": true}],
        },
        "status": {"containerStatuses": [{"state": {"waiting": {"reason": "ImagePullBackOff"}}}]},
    }));
    let plan = plan_of(&dump, "--format json").json();
    let plan = &plan["rollouts"][0];
    assert_eq!(names(plan), ["now", "stalled"]);
    assert_eq!(plan["status"][1], "1 pod of new: ImagePullBackOff");
    plan["assumptions"].to_string().has("cannot start stay so");
}

#[test]
fn a_dump_that_lacks_a_kind_gets_the_whole_command() {
    for (case, kind, resource) in [
        ("paused-nginx", "ReplicaSet", "replicasets"),
        ("paused-nginx", "Service", "services"),
        ("paused-nginx", "Ingress", "ingresses"),
        ("paused-istio", "VirtualService", "virtualservices"),
        ("paused-gateway", "HTTPRoute", "httproutes"),
        ("paused-workload-ref", "Deployment", "deployments"),
    ] {
        let mut dump = dumped(case);
        dump.retain(|object| object["kind"] != kind);
        let refusal = plan_of(&dump, "").refusal();
        refusal
            .has("kubectl get rollouts,replicasets,")
            .has(resource)
            .has("-n default -o yaml");
    }
    rollcast("plan --live examples/nginx")
        .refusal()
        .has("lacks the status");
}

#[test]
fn a_dump_is_not_blamed_for_what_the_controller_wrote() {
    for case in entries("fixtures/live") {
        let report = rollcast("check --format json --live")
            .arg(case.join("live.yaml"))
            .json();
        for finding in items(&report["findings"]) {
            assert_eq!(finding["severity"], "note", "{case:?}: {finding}");
            assert!(
                !text(&finding["rule"]).ends_with("committed"),
                "{case:?}: {finding}"
            );
        }
    }
}

#[test]
fn a_dump_given_as_a_path_is_pointed_to_the_flag() {
    let ran = rollcast("plan fixtures/live/paused-nginx/live.yaml").exits(0);
    ran.stderr.has("--live");
}

#[test]
fn rollouts_of_one_name_in_two_namespaces_stay_apart() {
    let mut dump = dumped("paused-nginx");
    for mut object in dumped("aborted-nginx") {
        object["metadata"]["namespace"] = "staging".into();
        dump.push(object);
    }
    let plan = plan_of(&dump, "--format json").json();
    let starts = items(&plan["rollouts"])
        .iter()
        .map(|plan| &plan["frames"][0]["does"]);
    assert_eq!(Vec::from_iter(starts), ["at step 3", "aborted"]);
}

/// The pods in the end, and the sentences, of a sync of manifests that state no `replicas`.
fn synced_without_replicas(dump: &[Value]) -> (Value, String) {
    let commit = read("fixtures/live/rest-nginx/commits/v2.yaml").replace("  replicas: 10\n", "");
    let sandbox = Sandbox::new();
    sandbox.write("app.yaml", commit);
    sandbox.write("live.yaml", stream(dump));
    let plan = sandbox
        .rollcast("plan app.yaml --live live.yaml --format json")
        .json();
    let plan = &plan["rollouts"][0];
    let last = items(&plan["frames"]).last().expect("a frame");
    (
        last["pods"]["new"]["desired"].clone(),
        plan["change"]["summary"].to_string(),
    )
}

#[test]
fn a_sync_keeps_the_size_that_an_autoscaler_set() {
    let mut dump = dumped("rest-nginx");
    dump[0]["metadata"]["annotations"] = json!({});
    let (pods, summary) = synced_without_replicas(&dump);
    assert_eq!(pods, 10);
    summary.lacks("replicas");
}

#[test]
fn a_sync_that_removes_the_size_that_git_set_says_so() {
    let (pods, summary) = synced_without_replicas(&dumped("rest-nginx"));
    assert_eq!(pods, 1);
    summary.has("cuts the stable pods from 10 to 1");
}

#[test]
fn a_frame_that_is_behind_or_missing_is_refused() {
    plan_of(&dumped("paused-nginx"), "--scenario abort@1")
        .refusal()
        .has("still lies ahead");
    rollcast("plan examples/nginx --scenario abort@now")
        .refusal()
        .has("--live");
}

#[test]
fn an_event_with_no_rollout_in_flight_says_that_it_changes_nothing() {
    for (case, is_idle) in [("rest-nginx", true), ("paused-nginx", false)] {
        let ran = plan_of(&dumped(case), "--scenario rollback@now").exits(0);
        assert_eq!(ran.stderr.contains("no rollout in flight"), is_idle);
    }
}

#[test]
fn a_rollout_that_only_comes_to_rest_exposes_no_release() {
    for (case, flags) in [
        ("delay-nginx", ""),
        ("delay-blue-green", ""),
        ("rest-blue-green", "--replicas 20"),
    ] {
        let plan = plan_of(&dumped(case), flags).output();
        plan.has("promoted").lacks("Exposure").lacks("Least time");
    }
}

#[test]
fn a_canary_with_no_steps_exposes_its_release_from_rest_and_from_a_dump() {
    let case = "fixtures/live/rest-nginx";
    let app = read(format!("{case}/commits/v2.yaml")).canary("steps", Value::Null);
    let from_rest = rollcast("plan -").stdin(app.clone()).output();
    for plan in [from_rest, synced_onto(case, &app)] {
        plan.has("all traffic, as no gate can stop a bad release");
    }
}

#[test]
fn a_revert_to_the_stable_revision_exposes_no_release() {
    let case = "fixtures/live/paused-nginx";
    let plan = synced_onto(case, &read(format!("{case}/commits/v1.yaml")));
    plan.has("sync-0").lacks("Exposure");
}

#[test]
fn a_revert_to_the_stable_revision_has_no_frame_to_abort_at() {
    let case = "fixtures/live/analysis-blue-green";
    let flags = "--controller 1.8 --scenario abort@last";
    let plan = rollcast(&format!(
        "plan {case}/commits/v1.yaml --live {case}/live.yaml {flags}"
    ));
    let plan = plan.output();
    plan.has("abort@now").has("the controller drops an abort");
    plan.lacks("outgrow the preview");
}

#[test]
fn a_dump_of_another_namespace_is_not_silently_taken_for_an_empty_cluster() {
    let live = "fixtures/live/rest-nginx/live.yaml";
    for command in ["plan", "check"] {
        let ran = rollcast(&format!("{command} examples/nginx --live {live}")).exits(0);
        ran.stderr
            .has("the dump has nothing of namespace `shop`")
            .has("passed over default/shop");
    }
}

#[test]
fn a_canary_ingress_that_the_rollout_does_not_own_is_reported() {
    let mut objects = documents(&read("fixtures/live/paused-nginx/live.yaml"));
    let check = |objects: &[Value]| {
        rollcast("check --live -")
            .stdin(stream(objects))
            .run()
            .stdout
    };
    check(&objects).lacks("nginx-canary-committed");
    for object in objects[0]["items"].as_array_mut().expect("a List") {
        if object["kind"] == "Ingress" {
            object["metadata"]["ownerReferences"] = json!([]);
        }
    }
    check(&objects).has("nginx-canary-committed");
}

#[test]
fn a_subset_finds_an_overtaken_canary_among_older_replica_sets() {
    const HASH: &str = "rollouts-pod-template-hash";
    let status = json!({"currentPodHash": "hash4", "stableRS": "hash2", "currentStepIndex": 0});
    let app = example("istio")
        .canary("steps", json!([{"setWeight": 25}, {"pause": {}}]))
        .set("Rollout", "/metadata/uid", "own".into())
        .set("Rollout", "/status", status)
        .set(
            "DestinationRule",
            &format!("/spec/subsets/0/labels/{HASH}"),
            "hash2".into(),
        )
        .set(
            "DestinationRule",
            &format!("/spec/subsets/1/labels/{HASH}"),
            "hash3".into(),
        )
        .set("VirtualService", "/spec/http/0/route/0/weight", 75.into())
        .set("VirtualService", "/spec/http/0/route/1/weight", 25.into());
    let mut dump = documents(&app);
    let newest = named(&dump, "Rollout/pricing")["spec"]["template"].clone();
    let owner = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Rollout",
        "name": "pricing",
        "controller": true,
    });
    for (number, desired, ready) in [(1, 0, 0), (2, 12, 12), (3, 3, 3), (4, 3, 0)] {
        let mut template = newest.clone();
        template["metadata"]["labels"][HASH] = format!("hash{number}").into();
        if number < 4 {
            template["spec"]["containers"][0]["image"] = format!("pricing:{number}").into();
        }
        dump.push(json!({
            "apiVersion": "apps/v1",
            "kind": "ReplicaSet",
            "metadata": {
                "name": format!("pricing-hash{number}"),
                "namespace": "shop",
                "creationTimestamp": format!("2026-01-0{number}T00:00:00Z"),
                "labels": template["metadata"]["labels"],
                "annotations": {"rollout.argoproj.io/revision": number.to_string()},
                "ownerReferences": [owner],
            },
            "spec": {"replicas": desired, "template": template},
            "status": {"replicas": desired, "availableReplicas": ready},
        }));
    }
    let plan = plan_of(&dump, "--format json").json();
    assert_eq!(plan["rollouts"][0]["frames"][0]["failing"], 0.0);
}

#[test]
fn the_advised_dump_has_the_kind_of_route_that_is_missing() {
    let settings = "trafficRouting/plugins/argoproj-labs~1gatewayAPI";
    let dump = stream(&dumped("paused-gateway")).canary(settings, json!({"tcpRoute": "shop"}));
    plan_of(&documents(&dump), "").refusal().has("tcproutes");
}

#[test]
fn a_dump_is_read_with_the_same_flags_beside_manifests_as_alone() {
    let sandbox = Sandbox::copy_of("fixtures/live/rest-blue-green");
    sandbox.write("dump/live.yaml", sandbox.read("live.yaml"));
    sandbox.write("dump/junk.yaml", "apiVersion: v1\nkind: [\n");
    for manifests in ["", "base.yaml"] {
        let words = format!("plan --live dump --exclude junk.yaml {manifests}");
        sandbox.rollcast(&words).output().has("shop");
    }
}

#[test]
fn a_dump_keeps_the_namespace_that_only_the_running_rollout_routes_in() {
    let sandbox = Sandbox::copy_of("fixtures/live/paused-istio");
    let dump = stream(&dumped("paused-istio"))
        .canary(
            "trafficRouting/istio/virtualService/name",
            "shop.mesh".into(),
        )
        .set("VirtualService", "/metadata/namespace", "mesh".into());
    sandbox.write("live.yaml", dump);
    sandbox
        .rollcast("plan --live live.yaml commits/v2.yaml")
        .output()
        .has("shop");
}

#[test]
fn a_revert_that_the_controller_has_not_seen_has_the_shares_of_its_sync() {
    let sandbox = Sandbox::copy_of("fixtures/live/rest-rollback-window");
    let image = "/spec/template/spec/containers/0/image";
    let unseen = stream(&dumped("rest-rollback-window"))
        .set("Rollout", image, "registry.example.com/shop:1.0.0".into())
        .set("Rollout", "/metadata/generation", 7.into());
    sandbox.write("unseen.yaml", unseen);
    let exposure = |words: &str| {
        let plan = sandbox.rollcast(&format!("plan --live {words}")).output();
        let line = plan.lines().find(|line| line.contains("Exposure"));
        line.unwrap().to_owned()
    };
    exposure("unseen.yaml").has("20% of the traffic");
    exposure("live.yaml commits/v1.yaml").has("20% of the traffic");
}

#[test]
fn a_deployment_whose_replicas_git_never_stated_keeps_its_live_size() {
    let sandbox = Sandbox::copy_of("fixtures/live/paused-workload-ref");
    let peak = || {
        let plan = sandbox
            .rollcast("plan --live live.yaml commits/v2.yaml")
            .output();
        let line = plan.lines().find(|line| line.contains("Peak pods"));
        line.unwrap().to_owned()
    };
    let as_recorded = peak();
    let applied = "kubectl.kubernetes.io/last-applied-configuration";
    let dump = stream(&dumped("paused-workload-ref")).annotate("Deployment", applied, "{}");
    sandbox.write("live.yaml", dump);
    let commit = sandbox.read("commits/v2.yaml");
    sandbox.write(
        "commits/v2.yaml",
        commit.set("Deployment", "/spec/replicas", Value::Null),
    );
    assert_eq!(peak(), as_recorded);
}

#[test]
fn a_preview_that_was_just_promoted_waits_for_no_person() {
    let dump = stream(&dumped("preview-blue-green-small"))
        .set(
            "Rollout",
            "/status/blueGreen/scaleUpPreviewCheckPoint",
            true.into(),
        )
        .set("Rollout", "/status/pauseConditions", Value::Null);
    let plan = rollcast("plan --live -").stdin(dump).output();
    let now = plan.lines().find(|line| line.trim().starts_with("now"));
    now.unwrap().lacks("a person");
}

#[test]
fn a_revert_that_has_not_switched_back_is_in_flight() {
    let objects = dumped("analysis-blue-green");
    let stable = named(&objects, "Rollout/shop")["status"]["stableRS"].clone();
    let image = "/spec/template/spec/containers/0/image";
    let dump = stream(&objects)
        .set("Rollout", image, "registry.example.com/shop:1.0.0".into())
        .set("Rollout", "/status/currentPodHash", stable);
    let plan = rollcast("plan --live - --controller 1.8 --scenario promote-full@now");
    let ran = plan.stdin(dump).run();
    (ran.stdout + &ran.stderr)
        .has("promote-full")
        .lacks("no rollout in flight");
}

#[test]
fn a_canary_ingress_that_an_earlier_rollout_left_jams_its_namesake() {
    // The ReplicaSets stay the Rollout's own.
    let mut dump = dumped("aborted-nginx");
    for object in dump.iter_mut().filter(|one| one["kind"] == "ReplicaSet") {
        object["metadata"]["ownerReferences"][0]["uid"].take();
    }
    let dump = stream(&dump);
    let found = |dump: String| rollcast("check --live -").stdin(dump).run().stdout;
    let rule = "nginx-canary-committed";
    found(dump.set("Rollout", "/metadata/uid", "another".into())).has(rule);
    let former = dump.set("Rollout", "/metadata/uid", "another".into());
    let mut former = documents(&former);
    for object in former.iter_mut().filter(|one| one["kind"] == "Ingress") {
        if let Some(name) = object.pointer_mut("/metadata/ownerReferences/0/name") {
            *name = "former".into();
        }
    }
    found(stream(&former)).has(rule);
    found(dump).lacks(rule);
}

#[test]
fn the_comment_keeps_a_rollout_of_a_dump_that_the_sync_leaves_alone() {
    let case = "fixtures/live/paused-nginx";
    let line = format!("plan {case}/commits/v2.yaml --live {case}/live.yaml --scenario abort@now");
    rollcast(&format!("{line} --format markdown"))
        .output()
        .has("abort-0");
}

#[test]
fn a_sync_removes_what_git_drops_and_keeps_what_kubectl_set() {
    let case = "fixtures/live/paused-nginx";
    let commit = read(format!("{case}/commits/v2.yaml"));
    let dynamic = "plan - --live fixtures/live/paused-nginx-dynamic/live.yaml";
    rollcast(dynamic)
        .stdin(&commit)
        .output()
        .has("dynamicStableScale is removed");
    let paused = read(format!("{case}/live.yaml")).edit(
        "  spec:\n    replicas",
        "  spec:\n    paused: true\n    replicas",
    );
    let plan = rollcast(&format!("plan {case}/commits/v2.yaml --live -")).stdin(paused);
    plan.output().has("changes nothing").has("stalled");
}

#[test]
fn a_dump_has_no_release_by_which_a_hold_could_be_stale() {
    let case = "fixtures/live/paused-nginx";
    let release = crate::build::release(&read(format!("{case}/commits/v2.yaml")));
    let revision = "      rollout.argoproj.io/revision:";
    let hold = format!("      rollcast/step: step-2@{release}\n{revision}");
    let dump = read(format!("{case}/live.yaml")).edit(revision, &hold);
    rollcast("check --live -")
        .stdin(&dump)
        .output()
        .lacks("stale-hold");
    rollcast("plan --live -")
        .stdin(&dump)
        .output()
        .lacks("Release");
}

#[test]
fn a_field_that_was_added_by_hand_is_not_said_to_change() {
    let case = "fixtures/live/rest-nginx";
    let mut dump = documents(&read(format!("{case}/live.yaml"))).remove(0);
    for object in dump["items"].as_array_mut().expect("a list") {
        match text(&object["kind"]) {
            "Rollout" => {
                let templates = json!([{"templateName": "errors"}]);
                object["spec"]["strategy"]["canary"]["analysis"] = json!({"templates": templates});
            }
            "Service" => object["spec"]["type"] = "NodePort".into(),
            "Ingress" => {
                let alias = "nginx.ingress.kubernetes.io/server-alias";
                object["metadata"]["annotations"][alias] = "old.example.com".into();
            }
            _ => {}
        }
    }
    let plan = rollcast(&format!("plan {case}/base.yaml --live -")).stdin(dump.to_string());
    plan.output().has("changes nothing");
}

#[test]
fn the_diff_of_a_sync_shows_no_key_that_only_stands_elsewhere() {
    let case = "fixtures/live/paused-nginx";
    let plan = rollcast(&format!(
        "plan {case}/commits/v3.yaml --live {case}/live.yaml --diff"
    ));
    plan.output().has("canary weight 60 -> 0").lacks("pathType");
}

#[test]
fn the_checks_of_frames_judge_the_way_from_the_dump() {
    let paused = rollcast("check --live fixtures/live/paused-nginx-dynamic/live.yaml").output();
    paused.has("crash-keeps-weight").has("step-3");
    let dump = read("fixtures/live/aborting-dynamic/live.yaml");
    let dynamic = "        dynamicStableScale: true\n";
    let stuck = dump.edit(
        dynamic,
        &format!("{dynamic}        minPodsPerReplicaSet: 3\n"),
    );
    rollcast("plan --live -")
        .stdin(&stuck)
        .output()
        .has("Stalls");
    rollcast("check --live -")
        .stdin(&stuck)
        .run()
        .stdout
        .has("rollout-stalls");
}

#[test]
fn a_request_goes_the_same_way_now_whatever_is_about_to_be_synced() {
    let case = "fixtures/live/paused-nginx";
    let commit = read(format!("{case}/commits/v2.yaml"));
    let moved = commit.replace("shop.example.com", "www.example.com");
    for host in ["shop", "www"] {
        let route = format!("route https://{host}.example.com/ --live {case}/live.yaml");
        let alone = crate::route::answers(rollcast(&route));
        let synced = crate::route::answers(rollcast(&format!("{route} -")).stdin(&moved));
        assert_eq!(synced["now"], alone["now"], "{host}");
        assert_ne!(synced["sync-0"], alone["now"], "{host}");
    }
}

#[test]
fn a_canary_that_is_promoted_in_full_waits_for_no_gate() {
    let dump = read("fixtures/live/paused-nginx/live.yaml");
    let hurried = dump.edit(
        "    phase: Paused\n",
        "    phase: Paused\n    promoteFull: true\n",
    );
    let plan = rollcast("plan --live - --format json")
        .stdin(hurried)
        .json();
    assert_eq!(plan["rollouts"][0]["frames"][0]["waitsFor"], Value::Null);
}

#[test]
fn a_rollout_that_was_only_ever_refused_still_has_its_first_revision_to_come() {
    let case = "fixtures/changes/first-install";
    let commit = read(format!("{case}/after.yaml"));
    let mut refused = named(&documents(&commit), "Rollout/kiln").clone();
    refused["spec"]["strategy"]["canary"]["steps"] = json!([{"setWeight": 200}]);
    refused["status"] = json!({"observedGeneration": "1", "phase": "Degraded"});
    let sandbox = Sandbox::new();
    sandbox.write(
        "live.yaml",
        read(format!("{case}/before.yaml")) + &stream([&refused]),
    );
    sandbox.write("commit.yaml", commit);
    let plan = sandbox
        .rollcast("plan commit.yaml --live live.yaml")
        .output();
    plan.has("Creates 1 Rollout")
        .has("takeover-shrinks")
        .lacks("requests-fail");
}

#[test]
fn a_service_that_another_rollout_owns_is_refused_for_either_strategy() {
    for case in ["fixtures/live/rest-nginx", "fixtures/live/rest-blue-green"] {
        let renamed =
            read(format!("{case}/base.yaml")).set("Rollout", "/metadata/name", "other".into());
        let check = rollcast(&format!("check - --live {case}/live.yaml")).stdin(renamed);
        check.exits(1).stdout.has("service-shared");
    }
}

#[test]
fn a_sync_does_not_remove_the_namespace_that_git_leaves_out() {
    let case = "fixtures/live/paused-nginx";
    let line = format!("plan {case}/commits/v3.yaml --live {case}/live.yaml --diff");
    rollcast(&line).output().has("sync-0").lacks("-  namespace");
}

#[test]
fn a_cluster_template_of_a_dump_is_in_no_namespace() {
    let to_cluster = |text: String| {
        let text = text.replace("kind: AnalysisTemplate", "kind: ClusterAnalysisTemplate");
        text.replace(
            "- templateName: idle",
            "- {templateName: idle, clusterScope: true}",
        )
    };
    let app = to_cluster(read("fixtures/live/analysis-nginx/commits/v3.yaml"));
    let template = named(&documents(&app), "ClusterAnalysisTemplate/idle").clone();
    let mut dump = dumped("analysis-nginx");
    dump.retain(|object| object["kind"] != "AnalysisTemplate");
    let dump = stream(&dump)
        .replace("\"default\"", "\"shop\"")
        .replace("\"templateName\"", "\"clusterScope\":true,\"templateName\"");
    let weaker = "/spec/metrics/0/failureLimit";
    let sandbox = Sandbox::new();
    sandbox.write("live.yaml", format!("{dump}\n---\n{template}"));
    sandbox.write(
        "app.yaml",
        app.set("ClusterAnalysisTemplate", weaker, json!(5)),
    );
    sandbox.write("rollcast.yaml", "apps: [{path: app.yaml, namespace: shop}]");
    let plan = sandbox.rollcast("plan --config rollcast.yaml --live live.yaml");
    plan.output().has("failureLimit none → 5");
}

#[test]
fn a_sync_that_resizes_the_deployment_of_a_workload_ref_says_so() {
    let case = "fixtures/live/paused-workload-ref";
    let app = read(format!("{case}/commits/v2.yaml"));
    let plan = |app: &str| synced_onto(case, app);
    plan(&app).lacks("its own pods");
    plan(&app.set("Deployment", "/spec/replicas", json!(7))).has("its own pods at once: 0 → 7");
}

#[test]
fn a_paused_rollback_is_not_said_to_skip_the_steps() {
    let case = "fixtures/live/rest-rollback-window";
    let app = read(format!("{case}/commits/v2.yaml"));
    let plan = |app: &str| synced_onto(case, app);
    plan(&app).has("Skips the steps");
    plan(&app.set("Rollout", "/spec/paused", json!(true))).lacks("Skips the steps");
}

#[test]
fn gits_routes_stand_in_at_now_if_the_dump_has_none() {
    let mut dump = dumped("paused-pods");
    dump.retain(|object| object["kind"] != "Ingress");
    let rollout = dump
        .iter_mut()
        .find(|object| object["kind"] == "Rollout")
        .unwrap();
    rollout["spec"]["strategy"]["canary"]["stableService"] = "pinned".into();
    let stable = rollout["status"]["stableRS"].clone();
    let head = |kind, version| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "pinned", "namespace": "default"}});
    let mut service = head("Service", "v1");
    service["spec"] = json!({"selector": {"app": "shop"}, "ports": [{"port": 80}]});
    let mut ingress = head("Ingress", "networking.k8s.io/v1");
    ingress["spec"] =
        json!({"defaultBackend": {"service": {"name": "pinned", "port": {"number": 80}}}});
    let app =
        read("fixtures/live/paused-pods/commits/v3.yaml").canary("stableService", json!("pinned"));
    let sandbox = Sandbox::with_app(&(app + &stream([&service, &ingress])));
    service["spec"]["selector"]["rollouts-pod-template-hash"] = stable;
    dump.push(service);
    sandbox.write("live.yaml", stream(&dump));
    let plan = sandbox
        .rollcast("plan app.yaml --live live.yaml --format json")
        .json();
    assert_eq!(plan["rollouts"][0]["frames"][0]["share"], 0.0);
}

#[test]
fn a_replica_set_of_an_earlier_rollout_of_that_name_is_not_counted() {
    let mut dump = dumped("paused-nginx");
    let frames =
        |dump: &[Value]| plan_of(dump, "--format json").json()["rollouts"][0]["frames"].take();
    let alone = frames(&dump);
    let is_replica_set = |object: &&Value| object["kind"] == "ReplicaSet";
    let mut left = dump.iter().find(is_replica_set).unwrap().clone();
    left["metadata"]["name"] = "left-behind".into();
    left["metadata"]["labels"]["rollouts-pod-template-hash"] = "abc".into();
    left["metadata"]["ownerReferences"][0]["uid"] = "earlier".into();
    dump.push(left);
    assert_eq!(frames(&dump), alone);
}

#[test]
fn a_template_that_the_controller_has_yet_to_see_is_not_at_rest_and_clears_an_abort() {
    let image = "/spec/template/spec/containers/0/image";
    let dump = stream(&dumped("rest-nginx"))
        .set("Rollout", image, "shop:9".into())
        .set("Rollout", "/metadata/generation", 9.into());
    let plan = plan_of(&documents(&dump), "--scenario abort@now").output();
    plan.has("you are here: new has just arrived")
        .lacks("stalls");
}

#[test]
fn a_dump_whose_objects_have_lost_their_uids_gives_the_same_plan() {
    let mut dump = dumped("paused-nginx");
    let whole = plan_of(&dump, "").output();
    for object in &mut dump {
        object["metadata"]["uid"].take();
    }
    assert_eq!(plan_of(&dump, "").output(), whole);
}

#[test]
fn a_dump_tells_a_deployments_pods_whatever_its_autoscaler_wants() {
    let mut dump = dumped("paused-workload-ref");
    let deployment = dump
        .iter_mut()
        .find(|one| one["kind"] == "Deployment")
        .unwrap();
    deployment["spec"]["replicas"] = 2.into();
    let metadata = deployment["metadata"].clone();
    let peak =
        |dump: &[Value]| plan_of(dump, "--format json").json()["rollouts"][0]["peakPods"].take();
    let alone = peak(&dump);
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": metadata["name"]});
    dump.push(json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "stuck", "namespace": metadata["namespace"]},
        "spec": {"scaleTargetRef": target, "minReplicas": 15, "maxReplicas": 20},
    }));
    assert_eq!(peak(&dump), alone);
}

#[test]
fn a_lender_that_the_dump_lacks_gives_no_reason_for_a_new_revision() {
    let sandbox = Sandbox::copy_of("fixtures/live/paused-workload-ref");
    let dump = stream(&dumped("paused-workload-ref"));
    sandbox.write(
        "live.yaml",
        dump.set("Deployment", "/metadata/name", "other".into()),
    );
    let plan = sandbox.rollcast("plan --live live.yaml commits/v2.yaml");
    plan.output().lacks("is added").lacks("pod label");
}

#[test]
fn requests_are_compared_at_the_size_that_the_sync_leaves() {
    let ignoring = crate::sync::ignoring_replicas("Rollout");
    let case = "fixtures/live/paused-nginx";
    let app = read(format!("{case}/commits/v2.yaml")).set("Rollout", "/spec/replicas", 0.into());
    synced_onto(case, &(app + &ignoring)).lacks("503");
}

#[test]
fn requests_are_compared_with_the_side_that_the_dump_has_stable() {
    let case = "fixtures/live/paused-pingpong";
    let backend = json!({"service": {"name": "shop-pong", "port": {"number": 80}}});
    let path = json!({"path": "/admin", "pathType": "Prefix", "backend": backend});
    let with_admin = |app: String| {
        let own =
            named(&documents(&app), "Ingress/shop")["spec"]["rules"][0]["http"]["paths"][0].clone();
        app.set("Ingress", "/spec/rules/0/http/paths", json!([path, own]))
    };
    let swapped = stream(&dumped("paused-pingpong"))
        .replace("shop-ping", "shop-was")
        .replace("shop-pong", "shop-ping")
        .replace("shop-was", "shop-pong")
        .canary(
            "pingPong",
            json!({"pingService": "shop-ping", "pongService": "shop-pong"}),
        )
        .set("Rollout", "/status/canary/stablePingPong", "pong".into());
    let apps = [read(format!("{case}/commits/v3.yaml")), swapped].map(with_admin);
    let unrouted = apps
        .clone()
        .map(|app| app.canary("trafficRouting", Value::Null));
    for [app, dump] in [apps, unrouted] {
        let sandbox = Sandbox::with_app(&app);
        sandbox.write("live.yaml", dump);
        let plan = sandbox.rollcast("plan app.yaml --live live.yaml").run();
        plan.stdout.has("sync-0").lacks("the request ");
    }
}

#[test]
fn a_hash_on_a_service_that_no_rollout_names_stays_a_pin() {
    let selector = json!({"app": "shop", "rollouts-pod-template-hash": "7794bdc9d7"});
    let backend = json!({"service": {"name": "pinned", "port": {"number": 80}}});
    let path = json!({"path": "/", "pathType": "Prefix", "backend": backend});
    let mut dump = dumped("paused-nginx");
    dump.push(json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "pinned", "namespace": "default"},
        "spec": {"selector": selector, "ports": [{"port": 80, "targetPort": "http"}]},
    }));
    dump.push(json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": "pinned", "namespace": "default"},
        "spec": {"ingressClassName": "nginx", "rules": [{"host": "pin.example.com", "http": {"paths": [path]}}]},
    }));
    let found = rollcast("check --live -").stdin(stream(&dump)).output();
    found.lacks("service-selects-both");
}
