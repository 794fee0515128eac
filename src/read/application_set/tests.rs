//! Expected values follow Argo CD's source at 37ee0097, or come from Go itself.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{RepositoryFiles, Result, Skip, expand, parameters, template::Templates};
use crate::{
    model::{Problem, json::Json},
    read,
};

const FILES: [(&str, &str); 7] = [
    (".github/ci/config.yaml", ""),
    ("apps/.old/config.yaml", "size: 0"),
    (
        "apps/Shop_EU/config.yaml",
        "{size: 1000000, tags: [a], zones: [{zone: x}, {zone: z}]}",
    ),
    ("apps/Shop_EU/deep/config.yaml", "size: 2"),
    ("apps/pay/config.yaml", "[{size: 3}, {size: 4}]"),
    ("broken.json", "7"),
    ("top.json", "{\"size\": 5}"),
];

const CLUSTERS: &str = "
apiVersion: v1
kind: Secret
metadata: {name: a, labels: {argocd.argoproj.io/secret-type: cluster, env: prod}}
stringData: {name: EU_1, server: 'https://eu.example.com'}
---
apiVersion: v1
kind: Secret
metadata: {name: b, labels: {argocd.argoproj.io/secret-type: cluster}}
data: {name: dXM=, server: aHR0cHM6Ly91cy5leGFtcGxlLmNvbQ==}
---
apiVersion: v1
kind: Secret
metadata: {name: c, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {name: git}
";

struct InMemory(Vec<String>);

impl RepositoryFiles for InMemory {
    fn is_at(&self, url: &str) -> bool {
        url == "here"
    }

    fn files(&self) -> &[String] {
        &self.0
    }

    fn text(&self, path: &str) -> Result<String, Problem> {
        Ok(FILES.iter().find(|file| file.0 == path).unwrap().1.into())
    }
}

fn yaml(text: &str) -> Value {
    parameters::parse(text, text).unwrap()
}

fn applications(spec: Value) -> Result<Vec<Value>> {
    let metadata = json!({"name": "set", "namespace": "argocd"});
    let set = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": metadata, "spec": spec});
    let set = read::app_in(&set.to_string()).unwrap();
    let secrets = read::app_in(CLUSTERS).unwrap();
    let repository = InMemory(FILES.iter().map(|file| file.0.into()).collect());
    expand(&set.objects[0], &repository, &secrets.objects)
}

/// The names that one generator gives, joined by spaces.
fn names(is_go: bool, generator: &str, name: &str) -> Result<String> {
    let template = json!({"metadata": {"name": name}});
    let spec = json!({"goTemplate": is_go, "generators": [yaml(generator)], "template": template});
    let applications = applications(spec)?;
    let names = applications
        .iter()
        .map(|one| one["metadata"]["name"].text());
    Ok(Vec::from_iter(names).join(" "))
}

fn plain(generator: &str, name: &str) -> String {
    names(false, generator, name).unwrap()
}

fn go(generator: &str, name: &str) -> String {
    names(true, generator, name).unwrap()
}

fn git(fields: &str) -> String {
    format!("{{git: {{repoURL: here, {fields}}}}}")
}

fn matrix(first: &str, second: &str) -> String {
    format!("{{matrix: {{generators: [{first}, {second}]}}}}")
}

fn list(elements: &str) -> String {
    format!("{{list: {{elements: [{elements}]}}}}")
}

#[track_caller]
fn assert_invalid(result: Result<String>, words: &str) {
    assert!(
        matches!(&result, Err(Skip::Invalid(why)) if why.contains(words)),
        "{result:.200?}"
    );
}

#[track_caller]
fn assert_unsupported(result: Result<String>, words: &str) {
    assert!(
        matches!(&result, Err(Skip::Unsupported(why)) if why.contains(words)),
        "{result:?}"
    );
}

/// The first line is the data. Each other is a template, and Go's output or null for an error.
#[test]
fn go_templates_give_what_go_and_sprig_give() {
    let recorded = std::fs::read_to_string("fixtures/application-sets/go-templates.jsonl").unwrap();
    let lines = Vec::from_iter(
        recorded
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    let templates = Templates::of(&json!({"goTemplate": true})).unwrap();
    let filler = templates.with(lines[0].as_object().unwrap());
    let mut differences = Vec::new();
    for case in &lines[1..] {
        let filled = filler.text(case[0].text());
        if filled.as_deref().ok() != case[1].as_str() {
            differences.push(format!("{case}\n{filled:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_older_syntax_replaces_only_known_names() {
    let one = list("{a: x, values: {b: z}}");
    assert_eq!(
        plain(&one, "{{a}}-{{ values.b }}-{{ c }}-{{.a}}"),
        "x-z-{{ c }}-{{.a}}"
    );
    assert_eq!(plain(&list("{'': x}"), "{{ }}"), "{{ }}");
    assert_invalid(names(false, &one, "{{a}}{{a"), "no `}}`");
    assert_invalid(names(false, &list("{a: 1}"), "x"), "only strings");
}

#[test]
fn folders_match_within_a_name_and_hidden_ones_never() {
    let folders = |patterns: &str| git(&format!("directories: [{patterns}]"));
    let name = "{{path}},{{path[0]}},{{path.basenameNormalized}}";
    assert_eq!(
        plain(&folders("{path: apps/*}"), name),
        "apps/Shop_EU,apps,shop-eu apps/pay,apps,pay"
    );
    assert_eq!(plain(&folders("{path: '**'}"), "{{path}}"), "apps");
    let but_one = folders("{path: apps/p*, exclude: true}, {path: apps/*}");
    assert_eq!(
        go(&but_one, "{{.path.path}},{{last .path.segments}}"),
        "apps/Shop_EU,Shop_EU"
    );
    assert_unsupported(
        names(false, &folders("{path: 'apps/{pay,x}'}"), name),
        "match nothing",
    );
}

#[test]
fn files_match_as_git_lists_them() {
    let files = |patterns: &str| git(&format!("files: [{patterns}]"));
    assert_eq!(
        plain(&files("{path: apps/*/config.yaml}"), "{{size}}"),
        "0 1e+06 2 3 4"
    );
    assert_eq!(plain(&files("{path: apps/pay}"), "{{size}}"), "3 4");
    let one = files("{path: ./apps/S*.yaml}, {path: '*/deep/*', exclude: true}");
    assert_eq!(
        plain(&one, "{{tags.0}},{{zones.1.zone}},{{path.filename}}"),
        "a,z,config.yaml"
    );
    let prefixed = git("files: [{path: top.json}], pathParamPrefix: p");
    assert_eq!(plain(&prefixed, "{{p.path}},{{p.path[0]}}"), ".,.");
    assert_eq!(go(&prefixed, "{{.p.path.filename}}"), "top.json");
    assert_invalid(
        names(true, &files("{path: broken.json}"), "x"),
        "broken.json",
    );
    assert_invalid(
        names(true, &files("{path: ../x}"), "x"),
        "from the repository's root",
    );
}

#[test]
fn clusters_are_the_secrets_and_the_local_one() {
    let all = "clusters: {values: {at: '{{server}}'}}";
    assert_eq!(
        plain(all, "{{nameNormalized}},{{values.at}}"),
        "eu-1,https://eu.example.com us,https://us.example.com in-cluster,https://kubernetes.default.svc"
    );
    let labelled =
        "clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [dev]}]}}";
    assert_eq!(
        plain(labelled, "{{metadata.labels.env}}"),
        "prod {{metadata.labels.env}}"
    );
    assert_eq!(
        go(labelled, "<{{index .metadata.labels \"env\"}}>"),
        "<prod> <>"
    );
    let flat = "clusters: {flatList: true}";
    assert_eq!(
        go(flat, "{{range .clusters}}{{.name}},{{end}}"),
        "EU_1,us,in-cluster,"
    );
}

#[test]
fn a_selector_takes_any_parameter() {
    let selected = "{list: {elements: [{a: {url: 'https://x'}}, {a: {url: z}}]}, selector: {matchLabels: {a.url: 'https://x'}}}";
    assert_eq!(go(selected, "{{.a.url}}"), "https://x");
}

#[test]
fn json_has_gos_escape_for_a_line_separator() {
    let list = r#"{list: {elements: [{x: "\u2028"}]}}"#;
    assert_eq!(go(list, "n{{toJson .x | len}}"), "n8");
}

#[test]
fn the_second_generator_of_a_matrix_sees_the_first() {
    let config = git("files: [{path: apps/Shop_EU/config.yaml}]");
    let zones = "{list: {elements: [], elementsYaml: '{{toJson .zones}}'}}";
    assert_eq!(
        go(&matrix(&config, zones), "{{.path.basename}}-{{.zone}}"),
        "Shop_EU-x Shop_EU-z"
    );
    let values = "{clusters: {selector: {matchLabels: {env: '{{.env}}'}}, values: {a: '{{.env}}', b: '{{.name}}'}}}";
    assert_eq!(
        go(
            &matrix(&list("{env: prod}"), values),
            "{{.values.a}},{{.values.b}}"
        ),
        "prod,EU_1"
    );
}

#[test]
fn a_matrix_settles_a_clash_only_with_go_templates() {
    let clash = matrix(
        &list("{a: first, values: {b: b}}"),
        &list("{a: second, values: {c: c}}"),
    );
    assert_eq!(go(&clash, "{{.a}}{{.values.b}}{{.values.c}}"), "firstbc");
    assert_invalid(names(false, &clash, "x"), "give `a` two values");
    let one = list("{a: a}");
    let twice = matrix(&one, &matrix(&one, &one));
    assert_eq!(plain(&twice, "{{a}}"), "a");
    assert_invalid(names(false, &matrix(&one, &twice), "x"), "nested only once");
}

#[test]
fn a_merge_overrides_the_first_generator_and_adds_nothing() {
    let merge = |second: &str| {
        let first = list("{k: a, v: {p: 1, q: 1}}, {k: b, v: {p: 1, q: 1}}");
        format!(
            "merge: {{mergeKeys: [k], generators: [{first}, {}]}}",
            list(second)
        )
    };
    assert_eq!(
        go(
            &merge("{k: b, v: {q: 2}}, {k: c}"),
            "{{.k}}{{.v.p}}{{.v.q}}"
        ),
        "a11 b12"
    );
    assert_invalid(
        names(true, &merge("{k: b}, {k: b}"), "x"),
        "`mergeKeys` twice",
    );
}

#[test]
fn a_generators_template_comes_first_and_the_patch_last() {
    let spec = yaml(
        "
goTemplate: true
generators:
- list:
    elements: [{a: x}]
    template: {metadata: {}, spec: {project: '', source: {path: 'own/{{.a}}'}}}
template:
  metadata: {name: '{{.a}}', namespace: other, labels: {'{{.a}}': one, gone: two}}
  spec: {project: kept, source: {path: base, repoURL: here, helm: {valueFiles: [a], valuesObject: {k: null}}}}
templatePatch: |
  metadata: {labels: {gone: null}}
  spec: {project: moved, source: {helm: {valueFiles: [{{.a}}]}}}
",
    );
    let wanted = yaml(
        "
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: x, namespace: argocd, labels: {x: one}, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec: {project: kept, source: {path: own/x, repoURL: here, helm: {valueFiles: [x], valuesObject: {}}}}
",
    );
    assert_eq!(applications(spec), Ok(vec![wanted]));
}

#[test]
fn a_missing_key_is_an_error_where_the_set_says_so() {
    let spec = yaml(
        "{goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{list: {elements: [{a: x}]}}],
          template: {metadata: {name: '{{.b}}'}}}",
    );
    assert_invalid(
        applications(spec).map(|_| String::new()),
        "`{{.b}}` fails: map has no entry",
    );
}

#[test]
fn what_needs_more_than_the_repository_is_named() {
    let one = list("{a: x}");
    assert_unsupported(
        names(true, &matrix(&one, "{pullRequest: {}}"), "x"),
        "`pullRequest`",
    );
    assert_unsupported(
        names(true, "git: {repoURL: there}", "x"),
        "another repository",
    );
    assert_unsupported(names(true, &one, "{{now}}"), "function `now`");
    assert_unsupported(
        names(true, &one, "{{$_ := merge . dict}}"),
        "changes its first map",
    );
}

#[test]
fn a_set_without_end_meets_a_limit() {
    let many = list(&Vec::from_iter((0..101).map(|index| format!("{{a: {index}}}"))).join(","));
    assert_invalid(
        names(true, &matrix(&many, &many), "x"),
        "10,000 Applications",
    );
    let comment = format!("{{{{/*{}*/}}}}", " ".repeat(50_000));
    for (template, limit) in [
        ("{{range 99999999}}{{end}}", "256 MiB"),
        (
            "{{define `a`}}{{if .}}{{template `a` rest .}}{{template `a` rest .}}{{end}}{{end}}{{template `a` until 60}}",
            "256 MiB",
        ),
        (
            "{{$a := `a`}}{{range 99}}{{$a = print $a $a}}{{end}}",
            "8 MiB",
        ),
        (
            "{{$a := 1}}{{range 999}}{{$a = list $a}}{{end}}",
            "depth 128",
        ),
        ("{{repeat 99999999999 `a`}}", "8 MiB"),
        ("{{printf (repeat 9999 `%65000[1]d`) 1}}", "8 MiB"),
    ] {
        assert_invalid(
            names(true, &list("{a: x}"), &format!("{comment}{template}")),
            limit,
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_parameter_stays_text(value in "[ -~]{1,20}", is_go: bool) {
        let generator = json!({"list": {"elements": [{"a": value}]}}).to_string();
        let name = if is_go { "{{.a}}" } else { "{{a}}" };
        prop_assert_eq!(names(is_go, &generator, name), Ok(value));
    }

    #[test]
    fn no_call_panics(
        name in "trunc|substr|slugify|dig|indent|until|default|join|div|mod|printf|repeat|dict|pick|split",
        arguments in r#"( (-9223372036854775808|-1|0|3|"é-é"|""|\.|\.b|list)){0,4}"#,
    ) {
        let filled = names(true, &list("{a: x}"), &format!("{{{{{name}{arguments}}}}}"));
        prop_assert!(!matches!(filled, Err(Skip::Invalid(why)) if why.contains("panicked")));
    }
}
