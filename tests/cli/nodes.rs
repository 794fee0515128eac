//! Selectors in `target-node-labels`.

use std::collections::BTreeMap;

use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

use crate::support::*;

const SELECTORS: &str = "fixtures/extensions/node-selectors.yaml";
const NODES: &str = "fixtures/extensions/nodes.yaml";
const KEY: &str = "service.beta.kubernetes.io/aws-load-balancer-target-node-labels";
const LABELLED: &str = "rollcast/nodes-labelled";

fn gateway(selector: &str) -> String {
    read("examples/nodes/gateway.yaml").edit("install=gateway", &format!("{selector:?}"))
}

fn explain(app: &str, options: &str) -> Value {
    rollcast(&format!("nodes - --format json {options}"))
        .stdin(app)
        .json()["selectors"][0]
        .take()
}

fn deployed(app: &str) -> Value {
    documents(&rollcast("build -").stdin(app).output())[0]["metadata"]["annotations"][KEY].take()
}

#[test]
fn each_balancer_gets_its_nodes() {
    let report = rollcast("nodes --format json --nodes")
        .args([NODES, SELECTORS])
        .json();
    let picked = Value::from_iter(
        items(&report["selectors"])
            .iter()
            .map(|one| (text(&one["object"]), one["in"].clone())),
    );
    let expected = json!({"Service/edge": ["edge-b", "edge-c-spot", "edge-no-zone"], "Ingress/site": ["edge-b", "batch-c"]});
    assert_eq!(picked, expected);
}

#[test]
fn build_lowers_a_selector_only_once_the_nodes_are_labelled() {
    let app = gateway("install=gateway, zone!=a");
    let marker = explain(&app, "")["marker"].take();
    rollcast("build -")
        .stdin(&app)
        .refusal()
        .has(LABELLED)
        .has("rollcast nodes");
    rollcast("build -")
        .stdin(app.annotate("Service", LABELLED, "rollcast/nodes-00000000"))
        .refusal()
        .has(LABELLED);
    let labelled = app.annotate("Service", LABELLED, text(&marker));
    assert_eq!(
        deployed(&labelled),
        format!("install=gateway,{}=true", text(&marker))
    );
    let built = rollcast("build -").stdin(labelled).output();
    assert_eq!(rollcast("build -").stdin(&built).output(), built);
}

#[test]
fn a_marker_keeps_its_name_for_good() {
    // It is stored on nodes and in Git. The digits begin `printf '!spot,zone!=a' | sha256sum`.
    for selector in ["zone!=a,!spot", "! spot, pool=web, zone notin (a)"] {
        assert_eq!(
            explain(&gateway(selector), "")["marker"],
            "rollcast/nodes-448895a6"
        );
    }
}

#[test]
fn what_the_controller_reads_rightly_passes_through() {
    for selector in ["a=1, b = 2", "a=1,", "a=", ""] {
        assert!(
            rollcast("build -")
                .stdin(gateway(selector))
                .output()
                .contains(&gateway(selector))
        );
    }
    assert_eq!(deployed(&gateway("a==1, b in (2)")), "a=1,b=2");
}

#[test]
fn two_values_for_a_key_are_ambiguous() {
    for command in ["nodes -", "build -"] {
        rollcast(command)
            .stdin(gateway("zone=a, zone=c"))
            .refusal()
            .has("zone in (a,c)");
    }
}

#[test]
fn a_zone_is_excluded_with_no_edit_first() {
    let options = "--nodes examples/nodes/nodes.yaml --exclude-zone us-west-2a";
    let entry = explain(&gateway("install=gateway"), options);
    assert_eq!(
        (&entry["in"], &entry["drifted"]),
        (&json!(["gateway-b", "gateway-c"]), &json!({}))
    );
    let edit = entry["edit"].as_object().unwrap().iter();
    let committed = edit.fold(gateway("install=gateway"), |app, (key, value)| {
        app.annotate("Service", key, text(value))
    });
    assert_eq!(deployed(&committed), entry["lowered"]);
    text(&entry["undo"][0]).has(&format!("{KEY}=install=gateway"));
}

#[test]
fn leaving_no_node_fails() {
    let nodes = || {
        rollcast(
            "nodes examples/nodes/gateway.yaml --nodes examples/nodes/nodes.yaml --exclude-zone",
        )
    };
    nodes()
        .arg("us-west-2a,us-west-2b,us-west-2c")
        .refusal()
        .has("no node");
    nodes()
        .arg("us-west-2z")
        .refusal()
        .has("us-west-2a, us-west-2b, us-west-2c");
}

#[test]
fn a_marker_on_the_wrong_nodes_has_drifted() {
    let app = gateway("topology.kubernetes.io/zone notin (us-west-2a, us-west-2b)");
    let marked = format!("{}: \"true\", install", text(&explain(&app, "")["marker"]));
    let sandbox = Sandbox::new();
    sandbox.write(
        "nodes.yaml",
        read("examples/nodes/nodes.yaml").edit("install", &marked),
    );
    let shown = sandbox
        .rollcast("nodes - --nodes nodes.yaml")
        .stdin(app)
        .output();
    shown
        .has("lacks the marker: gateway-c")
        .has("no longer matches: gateway-a");
}

type Labels = BTreeMap<String, String>;

/// A selector as Kubernetes documents it, for texts with no spaces but around `in` and `notin`.
fn selects(selector: &str, labels: &Labels) -> bool {
    let mut is_in_set = false;
    let mut requirements = selector.split(|letter| {
        is_in_set = letter == '(' || (is_in_set && letter != ')');
        letter == ',' && !is_in_set
    });
    requirements.all(|requirement| {
        let operators = [" notin ", " in ", "!=", "==", "=", ">", "<", "!"];
        let Some(operator) = operators
            .into_iter()
            .find(|operator| requirement.contains(operator))
        else {
            return labels.contains_key(requirement);
        };
        let (key, operand) = requirement.split_once(operator).expect("it was found");
        let value = labels.get(key);
        let is_listed = operand
            .trim_matches(['(', ')'])
            .split(',')
            .any(|listed| value.is_some_and(|own| own == listed));
        let numbers = value
            .and_then(|value| value.parse::<i64>().ok())
            .zip(operand.parse::<i64>().ok());
        match operator {
            "!" => !labels.contains_key(operand),
            ">" => numbers.is_some_and(|(own, bound)| own > bound),
            "<" => numbers.is_some_and(|(own, bound)| own < bound),
            " notin " | "!=" => !is_listed,
            _ => is_listed,
        }
    })
}

/// Has a shell read a printed command, and does to the nodes what kubectl would.
fn carry_out(command: &str, nodes: &mut [Labels]) {
    let words = program("sh", "-c")
        .arg(format!("kubectl() {{ printf '%s\\n' \"$@\"; }}; {command}"))
        .output();
    if let ["label", "nodes", "-l", selector, label, "--overwrite"] =
        words.lines().collect::<Vec<_>>()[..]
    {
        let (key, value) = label.split_once('=').expect("a label");
        for labels in nodes.iter_mut().filter(|labels| selects(selector, labels)) {
            labels.insert(key.into(), value.into());
        }
    }
}

fn requirement() -> impl Strategy<Value = String> {
    let forms = vec![
        "K=1",
        "K==2",
        "K!=1",
        "K in (1,x)",
        "K in (2)",
        "K notin (2,x)",
        "K",
        "!K",
        "K>1",
        "K<2",
    ];
    (select(forms), select(vec!["a", "b.io/c"])).prop_map(|(form, key)| form.replace('K', key))
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn the_stock_controller_picks_the_nodes_of_the_selector(requirements in prop::collection::vec(requirement(), 1..4)) {
        let values = [None, Some("1"), Some("2"), Some("3"), Some("x")];
        let label = |key: &str, value: Option<&str>| value.map(|value| (key.to_owned(), value.to_owned()));
        let pairs = values.into_iter().flat_map(|a| values.map(|c| [label("a", a), label("b.io/c", c)]));
        let mut nodes: Vec<Labels> = pairs.map(|pair| pair.into_iter().flatten().collect()).collect();
        let wanted = Vec::from_iter(nodes.iter().map(|labels| selects(&requirements.join(","), labels)));
        prop_assume!(wanted.contains(&true));

        let mut app = gateway(&requirements.join(", "));
        let entry = explain(&app, "");
        items(&entry["commands"]).iter().for_each(|command| carry_out(text(command), &mut nodes));
        if let Some(marker) = entry["marker"].as_str() {
            app = app.annotate("Service", LABELLED, marker);
        }
        // The controller cuts the text at commas and at the first `=` of each piece, and the last of a key wins.
        let annotation = deployed(&app);
        let pieces = text(&annotation).split(',').map(|piece| piece.split_once('=').expect("an equality"));
        let read: BTreeMap<_, _> = pieces.map(|(key, value)| (key.trim(), value.trim())).collect();
        let picks = |labels: &Labels| read.iter().all(|(key, value)| labels.get(*key).is_some_and(|own| own == value));
        prop_assert_eq!(Vec::from_iter(nodes.iter().map(picks)), wanted, "{}", annotation);
    }
}

#[test]
fn stdin_cannot_give_both_the_nodes_and_the_manifests() {
    let node = "{apiVersion: v1, kind: Node, metadata: {name: one}}";
    rollcast("nodes - --nodes -")
        .stdin(node)
        .refusal()
        .has("two inputs are to come from stdin");
}

#[test]
fn a_plan_from_a_start_has_the_selector_as_build_deploys_it() {
    let key = "alb.ingress.kubernetes.io/target-node-labels";
    let app = example("alb").annotate("Ingress", key, "zone notin (a)");
    let marker = explain(&app, "")["marker"].take();
    let hold = format!("step-0@{}", crate::build::release(&app));
    let app = app.annotate("Ingress", LABELLED, text(&marker)).annotate(
        "Rollout",
        "rollcast/step",
        &hold,
    );
    let sandbox = Sandbox::new();
    sandbox.write("app.yaml", app);
    let plan = sandbox
        .rollcast("plan app.yaml --base app.yaml --format json")
        .json();
    let objects = plan["rollouts"][0]["frames"].to_string();
    objects
        .has(&format!("{}=true", text(&marker)))
        .lacks("zone notin");
}

#[test]
fn labelled_nodes_show_that_build_deploys_the_app() {
    let alb = "alb.ingress.kubernetes.io";
    let app = example("alb")
        .annotate("Ingress", &format!("{alb}/target-type"), "instance")
        .annotate(
            "Ingress",
            &format!("{alb}/target-node-labels"),
            "zone in (a,b)",
        );
    let is_refused = |app: &str| crate::check::rules_in(app, "").contains("build-refuses");
    let stale = app.annotate(
        "Ingress",
        "rollcast/nodes-labelled",
        "rollcast/nodes-00000000",
    );
    assert!(is_refused(&stale) && !is_refused(&app));
}
