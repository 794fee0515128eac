//! What holds for any Rollout, in any scenario and version.

use proptest::{option, prelude::*, sample::select};
use serde_json::{Value, json};

use crate::{build::rollout, support::*};

fn step() -> impl Strategy<Value = Value> {
    prop_oneof![
        5 => (0..=100).prop_map(|weight| json!({"setWeight": weight})),
        1 => select(vec![0, 100]).prop_map(|weight| json!({"setWeight": weight})),
        2 => Just(json!({"pause": {}})),
        1 => Just(json!({"analysis": {"templates": [{"templateName": "errors"}]}})),
        1 => select(vec![0, 1, 3, 50]).prop_map(|pods| json!({"setCanaryScale": {"replicas": pods}})),
        1 => (0..=100).prop_map(|weight| json!({"setCanaryScale": {"weight": weight}})),
        1 => Just(json!({"setCanaryScale": {"matchTrafficWeight": true}})),
    ]
}

prop_compose! {
    fn app()(
        name in select(vec!["nginx", "alb", "gateway", "istio"]),
        steps in prop::collection::vec(step(), 1..7),
        replicas in 1..40u32,
        is_dynamic: bool,
        is_routed in prop::bool::weighted(0.85),
        least_pods in option::weighted(0.2, 1..4u32),
        abort_delay in option::weighted(0.2, select(vec![0, 30])),
    ) -> String {
        let mut app = example(name).canary("steps", steps.into()).set("Rollout", "/spec/replicas", replicas.into());
        app = app.canary("dynamicStableScale", (is_dynamic && is_routed).into());
        for (field, value) in [("minPodsPerReplicaSet", least_pods), ("abortScaleDownDelaySeconds", abort_delay)] {
            app = value.into_iter().fold(app, |app, value| app.canary(field, value.into()));
        }
        if is_routed { app } else { app.canary("trafficRouting", Value::Null) }
    }
}

fn count(frame: &Value, pointer: &str) -> i64 {
    frame.pointer(pointer).and_then(Value::as_i64).unwrap_or(0)
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn the_machine_keeps_its_rules(app in app(), version in select(vec!["1.8", "1.9", "1.10"])) {
        let scenarios = "promote,abort@0,abort@last,rollback@last,promote-full@last,abort+promote-full@last";
        let plan = || rollcast("plan - --format json --scenario").args([scenarios, "--controller", version]).stdin(&app);
        let ran = plan().exits(0);
        prop_assert_eq!(&plan().output(), &ran.stdout, "the same input gives the same bytes");

        let canary = &rollout(&app)["spec"]["strategy"]["canary"];
        let delay_can_empty_canary =
            version != "1.10" && canary["dynamicStableScale"] == true && canary["abortScaleDownDelaySeconds"] == 30;

        for run in items(&ran.json()["rollouts"]) {
            let (scenario, frames) = (text(&run["scenario"]), items(&run["frames"]));
            let last = &frames[frames.len() - 1];
            let is_at_rest = ["old", "new"].iter().all(|side| last["pods"][side]["desired"] == last["pods"][side]["available"]);
            let has_arrived = count(last, "/weight") == 0 && (scenario != "promote" || last["name"] == "promoted");
            prop_assert!(last["stalled"].is_string() || (is_at_rest && has_arrived), "{} rests or stalls", scenario);

            for pair in frames.windows(2) {
                let (name, weight) = (text(&pair[1]["name"]), count(&pair[1], "/weight"));
                let has_pods = count(&pair[1], "/pods/new/available") > 0;
                prop_assert!(weight == 0 || has_pods || delay_can_empty_canary, "{} of {} has weight and no pods", name, scenario);
                prop_assert!(!name.starts_with("abort-") || weight <= count(&pair[0], "/weight"), "{} of {} raises the weight", name, scenario);
            }
        }
    }
}
