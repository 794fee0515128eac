//! Whatever the input, a command ends with its result or with an error that has a remedy.

use std::{path::PathBuf, sync::LazyLock};

use proptest::{
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};

use crate::support::*;

const COMMANDS: [&str; 10] = [
    "check",
    "check --format sarif --controller 1.8",
    "plan --diff --scenario promote,abort+promote-full@last,rollback@0",
    "plan --format html --scenario abort@last --stable pong",
    "render --all",
    "build",
    "build --step 1",
    "build --weight 30 --traffic git",
    "route https://shop.example.com/a -H X-Canary:always",
    "nodes --exclude-zone a",
];

static APPS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let within = |folder, file| {
        entries(folder)
            .into_iter()
            .map(move |case: PathBuf| case.join(file))
    };
    let recorded = within("fixtures/recordings", "input").flat_map(entries);
    let files = recorded
        .chain(within("fixtures/routes", "app.yaml"))
        .chain(within("fixtures/mistakes", "bad.yaml"));
    // The split and the selectors have few fixtures, and much code.
    let extensions = std::iter::repeat_n(entries("fixtures/extensions"), 6).flatten();
    files.chain(extensions).map(read).collect()
});

fn survives(run: Run) {
    let ran = run.run();
    assert!(matches!(ran.code, Some(0..=2)), "{ran:#?}");
    if ran.code == Some(2) {
        assert!(
            ran.stdout.is_empty() && ran.stderr.contains("help"),
            "{ran:#?}"
        );
    }
}

/// Up to `most` pieces, which `pieces` parts with `¦`.
fn soup(pieces: &str, most: usize) -> impl Strategy<Value = String> + use<> {
    let pieces = Vec::from_iter(pieces.split('¦').map(String::from));
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn yaml() -> impl Strategy<Value = String> {
    soup(
        "\n¦\n  ¦\r¦\t¦ ¦---¦...¦- ¦: ¦? ¦#¦&a ¦*a¦<<: ¦!!int ¦!!binary ¦!x ¦|¦>-¦[¦]¦{¦}¦,¦\"¦'¦\\¦a¦é¦😀¦\u{feff}¦\u{85}¦\0¦\
         0x¦0o¦1¦_¦.¦e999¦-¦~¦.inf¦99999999999999999999¦kind: List¦items¦kind: Secret",
        12,
    )
}

fn odd_value() -> impl Strategy<Value = Value> {
    select(items(&json!([
        null, true, 0, -1, 1, 100, 101, 2147483647, -2147483648i64, 9007199254740993i64, 0.5, "", " ", "0", "25%", "-1%", "é😀", "*",
        "/(", "a.b.c", "use-annotation", "shop", "shop-stable", "shop-canary", "é".repeat(200), "a".repeat(253), [], [null], [[]],
        ["shop", "shop"], [{}], {}, {"name": ""}
    ])).to_vec())
}

fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    let keys = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, child)| (key.replace('/', "~1"), child));
    for (part, child) in keys.chain(
        items(value)
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child)),
    ) {
        all.push(format!("{at}/{part}"));
        pointers(child, &format!("{at}/{part}"), all);
    }
}

/// Each edit replaces one field with an odd value, or else with a copy of another field.
fn mutate(value: &mut Value, edits: &[(Index, Index, Option<Value>)]) {
    for (target, source, odd) in edits {
        let mut all = vec![];
        pointers(value, "", &mut all);
        let new = odd
            .clone()
            .or_else(|| value.pointer(source.get::<String>(&all)).cloned());
        *value
            .pointer_mut(target.get::<String>(&all))
            .expect("it was listed") = new.unwrap_or_default();
    }
}

fn edits() -> impl Strategy<Value = Vec<(Index, Index, Option<Value>)>> {
    prop::collection::vec(
        (
            any::<Index>(),
            any::<Index>(),
            prop::option::weighted(0.8, odd_value()),
        ),
        1..4,
    )
}

proptest! {
    #![proptest_config(seeded(192))]

    #[test]
    fn documents_and_scalars(text in yaml(), lead in select(vec!["", "apiVersion: v1\nkind: A\nmetadata: {name: a}\nv: "])) {
        survives(rollcast("build -").stdin(format!("{lead}{text}")));
    }

    #[test]
    fn selectors(text in soup("a¦b.io/¦é¦1¦-¦99999999999999999999¦ ¦,¦=¦!¦<¦>¦ in ¦ notin ¦(¦)¦\\¦'", 9)) {
        let key = "service.beta.kubernetes.io/aws-load-balancer-target-node-labels";
        let app = read("examples/nodes/gateway.yaml").annotate("Service", key, &text);
        survives(rollcast("nodes - --nodes examples/nodes/nodes.yaml").stdin(app));
    }

    #[test]
    fn durations(text in soup("0¦1¦.¦-¦+¦h¦m¦s¦ms¦µs¦d¦ ¦2562047¦9223372036854775807", 7)) {
        let pause = json!({"pause": {"duration": text}});
        survives(rollcast("plan -").stdin(example("nginx").canary("steps", json!([pause, pause]))));
    }

    #[test]
    fn scenarios_and_frames(
        flag in select(vec!["plan --scenario", "render --step", "build --step", "build --traffic git --step"]),
        text in soup("abort¦promote¦-full¦rollback¦step-¦full¦last¦@¦+¦-¦,¦0¦3¦é¦18446744073709551615", 5),
    ) {
        survives(rollcast(&format!("{flag}={text} examples/alb-conditions")));
    }

    #[test]
    fn alb_json(edits in edits(), command in select(&COMMANDS[..])) {
        let group = json!({"serviceName": "orders-ping", "servicePort": "80", "weight": 1});
        let mut settings = json!({
            "actions.catalogue": {"type": "forward", "forwardConfig": {"targetGroups": [group, group]}},
            "actions.writes": {"type": "redirect", "redirectConfig": {"protocol": "HTTPS", "statusCode": "HTTP_301"}},
            "conditions.catalogue": [
                {"field": "source-ip", "sourceIpConfig": {"values": ["10.0.0.0/8"]}},
                {"field": "query-string", "queryStringConfig": {"values": [{"key": "a", "value": "*"}]}},
                {"field": "path-pattern", "pathPatternConfig": {"regexValues": ["^/a"]}},
            ],
            "listen-ports": [{"HTTP": 80}, {"HTTPS": 443}],
        });
        mutate(&mut settings, &edits);
        let app = example("alb-conditions").replace("api.example", "shop.example").edit("catalogue, port: {number: 80}", "catalogue, port: {name: use-annotation}");
        let app = settings.as_object().into_iter().flatten().fold(app, |app, (name, value)| {
            app.annotate("Ingress", &format!("alb.ingress.kubernetes.io/{name}"), &value.to_string())
        });
        survives(rollcast(command).arg("-").stdin(app));
    }

    #[test]
    fn fixtures_with_mutated_text(app: Index, cuts in prop::collection::vec((any::<Index>(), 0..20usize, yaml()), 1..3), command in select(&COMMANDS[..])) {
        let mut bytes = app.get(&APPS).clone().into_bytes();
        for (at, length, text) in cuts {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), text.bytes());
        }
        survives(rollcast(command).arg("-").stdin(bytes));
    }

    #[test]
    fn fixtures_with_mutated_fields(app: Index, edits in edits()) {
        let mut objects = Value::from(documents(app.get::<String>(&APPS)));
        mutate(&mut objects, &edits);
        for command in COMMANDS {
            survives(rollcast(command).arg("-").stdin(stream(items(&objects))));
        }
    }
}
