//! For random apps with each router and with none, `plan` and `route` give one answer.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::{
    forecast::{self, Assumptions, Forecast},
    model::json::Json,
    output::route::Route,
    read,
    traffic::Request,
};

/// What the Rollout's requests come in by.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Entrance {
    Alb,
    Nginx,
    OtherIngress,
    Gateway,
    IstioHosts,
    IstioSubsets,
    Traefik,
}

#[derive(Clone, Debug)]
struct Case {
    entrance: Entrance,
    has_router: bool,
    /// With no router: the rule names the stable Service, and not one that selects every pod.
    is_pinned: bool,
    is_dynamic: bool,
    replicas: u32,
    weights: Vec<u32>,
    path: &'static str,
    /// The path of another app's rule, which comes first and may take the Rollout's requests.
    rival: &'static str,
    scenario: &'static str,
}

prop_compose! {
    fn cases()(
        entrance in select(&[
            Entrance::Alb,
            Entrance::Nginx,
            Entrance::OtherIngress,
            Entrance::Gateway,
            Entrance::IstioHosts,
            Entrance::IstioSubsets,
            Entrance::Traefik,
        ]),
        (has_router, is_pinned, is_dynamic) in any::<(bool, bool, bool)>(),
        replicas in 1..12u32,
        weights in prop::collection::vec(prop_oneof![Just(100), 0..=100u32], 1..4),
        path in select(&["/", "/shop", "/shop/cart"]),
        rival in select(&["/", "/shop", "/other"]),
        scenario in select(&[
            "promote", "abort@last", "rollback@0", "promote-full@0", "crash@last", "update@last",
        ]),
    ) -> Case {
        let has_router = has_router && entrance != Entrance::OtherIngress;
        Case {
            entrance, has_router, is_pinned, is_dynamic, replicas, weights, path, rival, scenario,
        }
    }
}

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

impl Case {
    fn has_subsets(&self) -> bool {
        self.has_router && self.entrance == Entrance::IstioSubsets
    }

    fn services(&self) -> &[&str] {
        match (self.has_router, self.is_pinned) {
            (true, _) => &["stable", "canary"],
            (false, true) => &["stable"],
            (false, false) => &["all"],
        }
    }

    fn traffic_routing(&self) -> Value {
        let virtual_service = json!({"name": "shop", "routes": ["main"]});
        let subsets =
            json!({"name": "shop", "stableSubsetName": "stable", "canarySubsetName": "canary"});
        match self.entrance {
            Entrance::Alb => json!({"alb": {"ingress": "shop", "servicePort": 80}}),
            Entrance::Nginx | Entrance::OtherIngress => json!({"nginx": {"stableIngress": "shop"}}),
            Entrance::Gateway => {
                json!({"plugins": {"argoproj-labs/gatewayAPI": {"httpRoute": "shop"}}})
            }
            Entrance::IstioHosts => json!({"istio": {"virtualService": virtual_service}}),
            Entrance::IstioSubsets => {
                json!({"istio": {"virtualService": virtual_service, "destinationRule": subsets}})
            }
            Entrance::Traefik => json!({"traefik": {"weightedTraefikServiceName": "shop"}}),
        }
    }

    fn rollout(&self) -> Value {
        let steps = self
            .weights
            .iter()
            .map(|weight| json!({"setWeight": weight}));
        let mut canary = json!({"steps": steps.collect::<Value>()});
        if !self.has_subsets() {
            canary["stableService"] = "stable".into();
            canary["canaryService"] = "canary".into();
        }
        if self.has_router {
            canary["trafficRouting"] = self.traffic_routing();
            canary["dynamicStableScale"] = self.is_dynamic.into();
        }
        let template = json!({"metadata": {"labels": {"app": "shop"}}});
        let strategy = json!({"canary": canary});
        let spec = json!({"replicas": self.replicas, "template": template, "strategy": strategy});
        object("argoproj.io/v1alpha1", "Rollout", "shop", spec)
    }

    fn ingress(&self, class: &str) -> Value {
        let path = |path, name, port| {
            let backend = json!({"service": {"name": name, "port": port}});
            json!({"path": path, "pathType": "Prefix", "backend": backend})
        };
        let port = match self.entrance {
            Entrance::Alb if self.has_router => json!({"name": "use-annotation"}),
            _ => json!({"number": 80}),
        };
        let paths = [
            path(self.rival, "rival", json!({"number": 80})),
            path(self.path, self.services()[0], port),
        ];
        let rule = json!({"host": "shop.example.com", "http": {"paths": paths}});
        object(
            "networking.k8s.io/v1",
            "Ingress",
            "shop",
            json!({"ingressClassName": class, "rules": [rule]}),
        )
    }

    fn backends(&self) -> Value {
        self.services()
            .iter()
            .map(|name| json!({"name": name, "port": 80}))
            .collect()
    }

    fn http_route(&self) -> Value {
        let rule = |path, backends| {
            let matches = json!([{"path": {"value": path}}]);
            json!({"matches": matches, "backendRefs": backends})
        };
        let rules = [
            rule(self.rival, json!([{"name": "rival", "port": 80}])),
            rule(self.path, self.backends()),
        ];
        object(
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            "shop",
            json!({"rules": rules}),
        )
    }

    fn istio(&self) -> Vec<Value> {
        let to = |name: &&str| match self.has_subsets() {
            true => json!({"destination": {"host": "all", "subset": name}}),
            false => json!({"destination": {"host": name}}),
        };
        let route = |name, path, to: Value| {
            let matches = json!([{"uri": {"prefix": path}}]);
            json!({"name": name, "match": matches, "route": to})
        };
        let http = [
            route(
                "rival",
                self.rival,
                json!([{"destination": {"host": "rival"}}]),
            ),
            route("main", self.path, self.services().iter().map(to).collect()),
        ];
        let subsets = json!({"host": "all", "subsets": [{"name": "stable"}, {"name": "canary"}]});
        vec![
            object(
                "networking.istio.io/v1",
                "VirtualService",
                "shop",
                json!({"hosts": ["all"], "http": http}),
            ),
            object("networking.istio.io/v1", "DestinationRule", "shop", subsets),
        ]
    }

    fn traefik(&self) -> Vec<Value> {
        let route = |path, service| {
            let rule = format!("PathPrefix(`{path}`)");
            json!({"match": rule, "services": [service]})
        };
        let routes = [
            route(self.rival, json!({"name": "rival"})),
            route(self.path, json!({"name": "shop", "kind": "TraefikService"})),
        ];
        vec![
            object(
                "traefik.io/v1alpha1",
                "IngressRoute",
                "shop",
                json!({"routes": routes}),
            ),
            object(
                "traefik.io/v1alpha1",
                "TraefikService",
                "shop",
                json!({"weighted": {"services": self.backends()}}),
            ),
        ]
    }

    fn manifests(&self) -> String {
        let mut objects = match self.entrance {
            Entrance::Alb => vec![self.ingress("alb")],
            Entrance::Nginx => vec![self.ingress("nginx")],
            Entrance::OtherIngress => vec![self.ingress("haproxy")],
            Entrance::Gateway => vec![self.http_route()],
            Entrance::IstioHosts | Entrance::IstioSubsets => self.istio(),
            Entrance::Traefik => self.traefik(),
        };
        let service = json!({"selector": {"app": "shop"}, "ports": [{"port": 80}]});
        objects.extend(
            ["stable", "canary", "all"].map(|name| object("v1", "Service", name, service.clone())),
        );
        objects.push(self.rollout());
        objects
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect()
    }
}

/// The JSON of `route`.
fn route(manifests: &str, url: &str, scenario: &str) -> Value {
    let forecast = Forecast::new(read::app_in(manifests).unwrap(), Assumptions::default());
    let request = Request::new(url, "GET", &[], &[]).unwrap();
    let traces = forecast::trace(&forecast, &request, scenario.parse().unwrap()).unwrap();
    json!(Route::new(&forecast.app.name, &traces[0]))
}

/// The share and the failing part, as a reader works them out from a frame of `route` and the
/// plan's pods.
fn read_off(routed: &Value, pods: &Value, newest: &str) -> [f64; 2] {
    let ready = |count: &Value| count["available"].as_f64().unwrap_or(0.0);
    let all_ready: f64 = pods.entries().map(|(_, count)| ready(count)).sum();
    let mut share = 0.0;
    let mut failing = f64::from(routed["status"] == 503);
    for backend in routed["backends"].items() {
        let part = backend["share"].as_f64().unwrap();
        match backend["revision"].text() {
            _ if backend["hasPods"] == false => failing += part,
            "any" => share += part * ready(&pods[newest]) / all_ready,
            revision if revision == newest => share += part,
            _ => {}
        }
    }
    [share, failing]
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn each_frames_share_and_failing_are_what_route_answers(case in cases()) {
        let manifests = case.manifests();
        let plan = crate::plan(&manifests, case.scenario).unwrap();
        let plan: Value = serde_json::from_str(&plan).unwrap();
        let plan = &plan["rollouts"][0];
        let route = route(&manifests, plan["request"].as_str().unwrap(), case.scenario);
        prop_assert_eq!(plan["frames"].items().len(), route["frames"].items().len());
        let mut newest = "new";
        for (planned, routed) in plan["frames"].items().iter().zip(route["frames"].items()) {
            if planned["name"] == "update-0" {
                newest = "next";
            }
            let expected = read_off(routed, &planned["pods"], newest);
            for (field, expected) in ["share", "failing"].into_iter().zip(expected) {
                let found = planned[field].as_f64().unwrap();
                prop_assert!(
                    (found - expected).abs() < 1e-9,
                    "{field} of {} is {found}: {routed}",
                    planned["name"]
                );
            }
        }
        // Where nothing is in its way, the first step's share is its weight.
        if case.has_router && case.rival == "/other" && case.weights[0] < 100 {
            prop_assert_eq!(&plan["frames"][1]["share"], f64::from(case.weights[0]) / 100.0);
        }
    }
}
