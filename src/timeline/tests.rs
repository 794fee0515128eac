//! What holds for any Rollout, of either strategy, in any scenario and version.

use proptest::{
    option,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use super::{Moment, Revision, Selects, Update};
use crate::{
    forecast::{Assumptions, Forecast},
    model::{Event, FrameName, ServiceRole, Version},
    read,
};

const SCENARIOS: [&str; 8] = [
    "promote",
    "abort@last",
    "rollback@last",
    "promote-full@last",
    "abort+promote-full@last",
    "update@last",
    "crash@last",
    "crash+abort@last",
];

#[derive(Clone, Debug)]
struct Case {
    strategy: Value,
    replicas: i32,
    version: Version,
}

impl Case {
    fn forecast(&self, image: &str) -> Forecast {
        let rollout = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Rollout",
            "metadata": {"name": "shop"},
            "spec": {
                "replicas": self.replicas,
                "template": {"spec": {"containers": [{"name": "app", "image": image}]}},
                "strategy": self.strategy,
            },
        });
        let assumptions = Assumptions {
            version: self.version,
            ..Assumptions::default()
        };
        Forecast::new(read::app_in(&rollout.to_string()).unwrap(), assumptions)
    }

    fn moments(&self, scenario: &str) -> Vec<Moment> {
        let forecast = self.forecast("shop:2");
        let frames = forecast
            .frames(&forecast.plans[0], scenario.parse().unwrap())
            .unwrap();
        frames.into_iter().map(|frame| frame.moment).collect()
    }
}

fn analysis() -> Value {
    json!({"templates": [{"templateName": "errors"}]})
}

fn step() -> impl Strategy<Value = Value> {
    prop_oneof![
        5 => (0..=100).prop_map(|weight| json!({"setWeight": weight})),
        1 => select(vec![0, 100]).prop_map(|weight| json!({"setWeight": weight})),
        2 => Just(json!({"pause": {}})),
        1 => Just(json!({"analysis": analysis()})),
        1 => select(vec![0, 1, 3, 50])
            .prop_map(|pods| json!({"setCanaryScale": {"replicas": pods}})),
        1 => (0..=100).prop_map(|weight| json!({"setCanaryScale": {"weight": weight}})),
        1 => Just(json!({"setCanaryScale": {"matchTrafficWeight": true}})),
    ]
}

prop_compose! {
    fn canary()(
        steps in prop::collection::vec(step(), 1..7),
        is_dynamic: bool,
        is_routed in prop::bool::weighted(0.8),
        least_pods in option::weighted(0.2, 1..4),
        abort_delay in option::weighted(0.2, select(vec![0, 30])),
    ) -> Value {
        json!({"canary": {
            "stableService": "stable",
            "canaryService": "canary",
            "trafficRouting": is_routed.then(|| json!({"smi": {}})),
            "dynamicStableScale": is_dynamic && is_routed,
            "minPodsPerReplicaSet": least_pods,
            "abortScaleDownDelaySeconds": abort_delay,
            "steps": steps,
        }})
    }
}

prop_compose! {
    fn blue_green()(
        preview_pods in option::of(0..8),
        promotes_itself in option::of(any::<bool>()),
        before in option::of(Just(analysis())),
        after in option::of(Just(analysis())),
        delay in option::of(select(vec![0, 60])),
        delayed_revisions in option::of(0..2),
        abort_delay in option::of(select(vec![0, 60])),
    ) -> Value {
        json!({"blueGreen": {
            "activeService": "active",
            "previewService": "preview",
            "previewReplicaCount": preview_pods,
            "autoPromotionEnabled": promotes_itself,
            "prePromotionAnalysis": before,
            "postPromotionAnalysis": after,
            "scaleDownDelaySeconds": delay,
            "scaleDownDelayRevisionLimit": delayed_revisions,
            "abortScaleDownDelaySeconds": abort_delay,
        }})
    }
}

fn case(strategy: impl Strategy<Value = Value>) -> impl Strategy<Value = Case> {
    (strategy, 1..40, select(Version::ALL.to_vec())).prop_map(|(strategy, replicas, version)| {
        Case {
            strategy,
            replicas,
            version,
        }
    })
}

fn any_case() -> impl Strategy<Value = Case> {
    case(prop_oneof![canary(), blue_green()])
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_run_rests_or_says_that_it_stalls(
        case in any_case(),
        scenario in select(SCENARIOS.to_vec()),
    ) {
        let last = case.moments(scenario).pop().unwrap();
        let mut sets = last.state.replica_sets().iter();
        let is_at_rest = sets.all(|pods| pods.is_settled() || pods.is_crashing);
        let has_arrived = scenario != "promote" || last.name == FrameName::Promoted;
        prop_assert!(last.stall.is_some() || (is_at_rest && has_arrived));
    }

    #[test]
    fn a_healthy_canary_has_pods_for_its_weight(
        case in case(canary()),
        scenario in select(SCENARIOS[..5].to_vec()),
    ) {
        let canary = &case.strategy["canary"];
        let delay_can_empty_it = case.version < Version::V1_10
            && canary["dynamicStableScale"] == true
            && canary["abortScaleDownDelaySeconds"] == 30;
        for Moment { name, state, .. } in case.moments(scenario) {
            let has_pods = state.pods(Revision::New).available > 0;
            prop_assert!(state.weight() <= Some(0) || has_pods || delay_can_empty_it, "{}", name);
        }
    }

    #[test]
    fn an_abort_never_raises_the_weight(case in case(canary())) {
        for pair in case.moments("abort@last").windows(2) {
            let is_abort = matches!(pair[1].name, FrameName::Round(Event::Abort, _));
            prop_assert!(!is_abort || pair[1].state.weight() <= pair[0].state.weight());
        }
    }

    #[test]
    fn the_active_service_keeps_all_its_pods(
        case in case(blue_green()),
        scenario in select(vec!["promote", "promote-full@last", "update@last"]),
    ) {
        for Moment { name, state, .. } in case.moments(scenario) {
            let active = state.selects(ServiceRole::Active);
            prop_assert!(matches!(active, Selects::Only(_)));
            let ready = state.reached(active, |pods| pods.available);
            prop_assert_eq!(ready, case.replicas, "{}", name);
        }
    }

    /// Only the first frames differ between a plan from rest and one from a base.
    #[test]
    fn a_new_image_on_a_base_takes_the_course_from_rest(case in any_case()) {
        let synced = case.forecast("shop:2").start_from(case.forecast("shop:1").into());
        let plan = &synced.plans[0];
        prop_assert_eq!(plan.update(), Some(Update::Starts));
        let is_ahead =
            |moment: &&Moment| !matches!(moment.name, FrameName::Now | FrameName::Round(..));
        let ahead: Vec<_> = plan.course().iter().filter(is_ahead).collect();
        prop_assert_eq!(ahead.len(), plan.promote.len() - 1);
        for (synced, from_rest) in ahead.into_iter().zip(&plan.promote[1..]) {
            prop_assert_eq!(synced.name, from_rest.name);
            prop_assert!(synced.state.looks_like(&from_rest.state), "{}", synced.name);
        }
    }

    #[test]
    fn a_resize_alone_starts_nothing(case in any_case(), replicas in 0..60) {
        let resized = Case { replicas, ..case.clone() };
        let synced = resized.forecast("shop:1").start_from(case.forecast("shop:1").into());
        let plan = &synced.plans[0];
        prop_assert_eq!(plan.update(), Some(Update::None));
        let rest = &plan.course().last().unwrap().state;
        let fresh = &plan.promote[0].state;
        prop_assert_eq!(rest.replica_sets().len(), 1);
        prop_assert_eq!(rest.pods(Revision::Old).available, fresh.pods(Revision::Old).available);
    }
}
