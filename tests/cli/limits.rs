//! Each limit is refused by name, in a gibibyte of memory, and input at the limit works.

use serde_json::{Value, json};

use crate::support::*;

const MIB: usize = 1 << 20;

fn capped(command: &str, app: &str) -> Run {
    program("sh", "-c")
        .arg(format!("ulimit -d 1048576; exec rollcast {command} -"))
        .stdin(app)
}

fn holds(command: &str, most: usize, name: &str, app: impl Fn(usize) -> String) {
    capped(command, &app(most)).exits(0);
    capped(command, &app(most + 1))
        .refusal()
        .has(&format!("the limit of {name}"));
}

fn with_settings(fields: &str) -> String {
    format!(
        "{}---\napiVersion: example.com/v1\nkind: Settings\nmetadata: {{name: big}}\n{fields}\n",
        example("nginx")
    )
}

#[test]
fn bytes() {
    let app = example("nginx") + "---\n#";
    holds("plan", 64 * MIB, "64 MiB", |size| {
        format!("{app}{}\n", "x".repeat(size - app.len() - 1))
    });
}

#[test]
fn objects() {
    let one =
        |index| format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{index}}}}}\n");
    holds("build", 200_000, "200,000 objects", |count| {
        (0..count).map(one).collect()
    });
}

#[test]
fn the_length_of_a_list() {
    holds("plan", 1_000_000, "1,000,000 keys and values", |count| {
        with_settings(&format!("spec:\n{}", "- a\n".repeat(count)))
    });
}

#[test]
fn depth() {
    let nested = |depth: usize| {
        with_settings(&format!(
            "spec: {}{}",
            "[".repeat(depth - 1),
            "]".repeat(depth - 1)
        ))
    };
    holds("plan", 128, "YAML depth 128", nested);
    capped("plan", &nested(100_000))
        .refusal()
        .has("YAML depth 128");
}

#[test]
fn aliases() {
    let copies = |count| {
        with_settings(&format!(
            "a: &a {}\nb: [{}]",
            "x".repeat(MIB - 1000),
            "*a,".repeat(count)
        ))
    };
    holds("plan", 16, "16 MiB of alias expansion", copies);
    let levels = (1..30).map(|level| {
        format!(
            "l{level}: &l{level} [{}]\n",
            format!("*l{},", level - 1).repeat(9)
        )
    });
    capped(
        "plan",
        &with_settings(&format!("l0: &l0 []\n{}", String::from_iter(levels))),
    )
    .refusal()
    .has("alias expansion");
}

#[test]
fn steps() {
    let steps =
        |count| Value::from_iter((0..count).map(|step| json!({"setWeight": 1 + step % 99})));
    holds("check", 1000, "1,000 steps", |count| {
        example("nginx").canary("steps", steps(count))
    });
}

#[test]
fn replicas() {
    let app = |count| example("nginx").edit("replicas: 10", &format!("replicas: {count}"));
    holds("check", 100_000, "100,000 replicas", app);
    rollcast("plan examples/nginx --replicas 100001")
        .refusal()
        .has("100,000 replicas");
}

#[test]
fn templates() {
    let sandbox = Sandbox::new();
    let plan = |template: &str| {
        sandbox.write("template", template);
        capped("plan --template template", &example("nginx")).dir(sandbox.path("."))
    };
    let looped = |count, body| {
        format!(
            "{{% for a in range({count}) %}}{{% for b in range(1000) %}}{body}{{% endfor %}}{{% endfor %}}"
        )
    };
    assert_eq!(plan(&looped(100, "x")).output().trim().len(), 100_000);
    plan(&looped(100_000, "")).refusal().has("fuel");
    plan(&looped(100, "{{ 'x' * 1000 }}"))
        .refusal()
        .has("64 MiB of output");
}

#[test]
fn a_template_whose_values_have_no_end() {
    let sandbox = Sandbox::with_app(&example("nginx"));
    let cycle = "{% set n = namespace(s=1) %}{% set n.s = n %}";
    let deep = "{% set n = namespace(s=1) %}{% for a in range(500) %}{% for b in range(1000) %}\
                {% set n.s = [n.s] %}{% endfor %}{% endfor %}";
    for (value, usage) in [(cycle, "n"), (cycle, "n | tojson"), (deep, "n.s ~ ''")] {
        sandbox.write("template", format!("{value}{{{{ {usage} }}}}"));
        let plan = sandbox.rollcast("plan app.yaml --template template");
        plan.refusal().has("used up the stack");
    }
}

#[test]
fn rounds_of_replacing_pods() {
    let steps = (0..100).map(|step| json!({"setWeight": if step % 2 == 0 { 1 } else { 99 }}));
    let canary = json!({"maxSurge": 1, "maxUnavailable": 0, "steps": Value::from_iter(steps)});
    let app = example("nginx").set("Rollout", "/spec/strategy/canary", canary);
    let with = |replicas: u32| app.set("Rollout", "/spec/replicas", replicas.into());
    capped("plan", &with(100)).exits(0);
    capped("check", &with(100_000))
        .refusal()
        .has("the limit of 250,000 rounds");
}

#[test]
fn routes() {
    holds("build", 100, "100 header and mirror routes", |count| {
        let step = |route| json!({"setMirrorRoute": {"name": format!("route-{route}")}});
        example("istio").canary("steps", (0..count).map(step).collect())
    });
}

#[test]
fn rollouts_on_one_nginx_ingress() {
    let mut app = read("examples/nginx/ingress.yaml");
    let rollout = read("examples/nginx/rollout.yaml");
    let mut rollouts = String::new();
    for number in 0..501 {
        let backend =
            json!({"service": {"name": format!("s{number}-stable"), "port": {"number": 80}}});
        let path = json!({"path": format!("/{number}"), "pathType": "Prefix", "backend": backend});
        app += &format!("          - {path}\n");
        let own = rollout.replace("storefront", &format!("s{number}"));
        rollouts += &format!(
            "---\n{}",
            own.edit(
                &format!("stableIngress: s{number}"),
                "stableIngress: storefront"
            )
        );
    }
    capped("plan", &(app + &rollouts))
        .refusal()
        .has("the limit of 500 Rollouts");
}
