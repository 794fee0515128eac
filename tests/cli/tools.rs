//! Charts and overlays, built by the real helm and kustomize.

use serde_json::json;

use crate::{build::rollout, support::*};

const CHART: &str = "charts/billing";
const OVERLAY: &str = "services/search/overlays/prod";

fn repository() -> Sandbox {
    Sandbox::copy_of("examples/repository")
}

#[test]
#[ignore = "needs helm and kustomize"]
fn the_example_repository_renders_and_is_clean() {
    let sandbox = repository();
    sandbox.rollcast("render").output();
    sandbox
        .read("rendered/charts/billing/billing/billing/step-02.yaml")
        .has("billing.example.com")
        .has("\"25\"");
    sandbox
        .read(&format!("rendered/{OVERLAY}/search/search/README.md"))
        .has("| 0 | 15 | 0 |");
    sandbox.rollcast("diff --prune").exits(0);
    sandbox.rollcast("check --strict").exits(0);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_keeps_its_crds_and_dependencies() {
    let sandbox = repository();
    let object = |kind: &str| format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: extra}}\n");
    sandbox.write(
        "charts/billing/crds/extra.yaml",
        object("CustomResourceDefinition"),
    );
    sandbox.write(
        "charts/part/Chart.yaml",
        "apiVersion: v2\nname: part\nversion: 1.0.0\n",
    );
    sandbox.write("charts/part/templates/extra.yaml", object("ConfigMap"));
    let needs = "dependencies: [{name: part, version: 1.0.0, repository: \"file://../part\"}]\n";
    sandbox.write(
        "charts/billing/Chart.yaml",
        sandbox.read("charts/billing/Chart.yaml") + needs,
    );
    let objects = documents(
        &sandbox
            .rollcast("build --release pay --set replicas=9")
            .arg(CHART)
            .output(),
    );
    assert_eq!(named(&objects, "Rollout/pay")["spec"]["replicas"], 9);
    assert_eq!(
        objects
            .iter()
            .filter(|object| object["metadata"]["name"] == "extra")
            .count(),
        2
    );
}

#[test]
#[ignore = "needs helm"]
fn a_finding_names_the_charts_template() {
    let found = repository()
        .rollcast("check --set weights={150}")
        .arg(CHART)
        .exits(1)
        .stdout;
    found.has("charts/billing/templates/rollout.yaml");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_failure_is_told_in_the_tools_own_words() {
    let sandbox = repository();
    sandbox.write(
        "charts/billing/templates/bad.yaml",
        "{{ fail \"no licence key\" }}",
    );
    sandbox.write(
        "services/search/base/kustomization.yaml",
        "resources: [gone.yaml]\n",
    );
    sandbox
        .rollcast("render")
        .refusal()
        .has("no licence key")
        .has("gone.yaml");
}

#[test]
#[ignore = "needs kustomize and kubectl"]
fn kubectl_stands_in_for_kustomize_and_gets_its_options() {
    let sandbox = repository();
    sandbox.write(
        "outside.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: outside}\n",
    );
    let file = format!("{OVERLAY}/kustomization.yaml");
    sandbox.write(
        &file,
        sandbox
            .read(&file)
            .edit("[../../base]", "[../../base, ../../../../outside.yaml]"),
    );
    sandbox
        .shell("mkdir only && ln -s \"$(command -v kubectl)\" only/")
        .output();
    let build = || sandbox.rollcast("build").arg(OVERLAY);
    let lenient = || build().arg("--kustomize-option=--load-restrictor=LoadRestrictionsNone");
    build().refusal().has("--kustomize-option");
    assert_eq!(
        lenient().env("PATH", sandbox.path("only")).output(),
        *lenient().output().has("name: outside")
    );
}

#[test]
fn a_missing_tool_is_named_with_the_remedy() {
    let message = repository()
        .rollcast("render")
        .env("PATH", "/nonexistent")
        .refusal();
    message
        .has("put helm on the PATH")
        .has("put kustomize or kubectl on the PATH");
}

#[test]
fn a_missing_values_file_is_named() {
    repository()
        .rollcast("plan --values gone.yaml")
        .arg(CHART)
        .refusal()
        .has("gone.yaml does not exist");
}

#[test]
fn no_shell_reads_a_value() {
    let sandbox = repository();
    sandbox.write_script("bin/helm", "printf '%s\\n' \"$@\" >&2; exit 1");
    let run = sandbox
        .rollcast("build --set")
        .arg("note=$(touch made); *")
        .arg(CHART);
    run.env("PATH", sandbox.path("bin"))
        .refusal()
        .has("note=$(touch made); *")
        .has("--include-crds");
}

#[test]
#[ignore = "needs helm"]
fn it_is_a_helm_post_renderer() {
    let plugins = Sandbox::new();
    let helm = |words| program("helm", words).env("HELM_DATA_HOME", plugins.path("helm"));
    let mut template =
        helm("template pay examples/repository/charts/billing --post-renderer rollcast");
    if helm("version --short").output().starts_with("v3") {
        template = template.args(["--post-renderer-args=build", "--post-renderer-args=-"]);
    } else {
        helm("plugin install deploy/helm").output();
    }
    let built = template.arg("--post-renderer-args=--step=0").output();
    assert_eq!(
        rollout(&built)["spec"]["strategy"]["canary"]["steps"],
        json!([{"setWeight": 50}, {"pause": {}}])
    );
    assert_eq!(documents(&built).len(), 4);
}

#[test]
#[ignore = "needs helm"]
fn a_post_renderer_is_given_the_namespace_as_the_manual_says() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: c, version: 1.0.0}",
    );
    let app = example("nginx").edit(
        "  name: storefront\n  namespace: shop\nspec:\n  replicas",
        "  name: storefront\nspec:\n  replicas",
    );
    sandbox.write("chart/templates/app.yaml", app);
    let helm = |words| program("helm", words).env("HELM_DATA_HOME", sandbox.path("helm"));
    let mut template =
        helm("template shop -n shop --post-renderer rollcast").arg(sandbox.path("chart"));
    if helm("version --short").output().starts_with("v3") {
        template = template.args(["--post-renderer-args=build", "--post-renderer-args=-"]);
    } else {
        helm("plugin install deploy/helm").output();
    }
    let arguments = [
        "--post-renderer-args=--namespace=shop",
        "--post-renderer-args=--step=2",
    ];
    read("docs/ci.md").has(&arguments.join(" "));
    template
        .args(arguments)
        .output()
        .has("rollcast/held: step-2");
}

#[test]
#[ignore = "needs kustomize"]
fn an_applications_edits_keep_the_files_that_a_transformer_reads() {
    let sandbox = Sandbox::new();
    let source = json!({"repoURL": "https://example.com/a.git", "path": "app", "kustomize": {"images": ["a:2"]}});
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "shop"},
        "spec": {"destination": {"namespace": "shop"}, "source": source},
    });
    let transformer = json!({
        "apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "size"},
        "path": "../shared/size.yaml", "target": {"kind": "Rollout"},
    });
    sandbox.write("shop.yaml", application.to_string());
    sandbox.write(
        "app/kustomization.yaml",
        "resources: [app.yaml]\ntransformers: [size.yaml]\n",
    );
    sandbox.write("app/app.yaml", example("istio"));
    sandbox.write("app/size.yaml", transformer.to_string());
    sandbox.write(
        "shared/size.yaml",
        "- {op: replace, path: /spec/replicas, value: 8}\n",
    );
    let plan = sandbox
        .rollcast("plan --format json --kustomize-option=--load-restrictor=LoadRestrictionsNone");
    let at_rest = plan.json()["rollouts"][0]["frames"][0].take();
    assert_eq!(at_rest["pods"]["old"]["desired"], 8);
}
