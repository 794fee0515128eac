//! The plugin, run as Argo CD runs it.

use serde_json::{Value, json};

use crate::{
    build::{release, rollout},
    support::*,
};

const APP: &str = "repo/apps/shop";

/// A repository with an example as its app.
fn repository(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in Sandbox::copy_of(folder).files(".") {
        sandbox.write(&format!("{APP}/{path}"), text);
    }
    sandbox
}

fn in_app(run: Run, sandbox: &Sandbox) -> Run {
    let run = run
        .dir(sandbox.path(APP))
        .env("ARGOCD_APP_SOURCE_PATH", "apps/shop");
    run.env("ARGOCD_APP_NAME", "team_invoices")
        .env("ARGOCD_APP_NAMESPACE", "shop")
}

fn generate(sandbox: &Sandbox, parameters: Value) -> Run {
    in_app(rollcast("argocd generate"), sandbox)
        .env("ARGOCD_APP_PARAMETERS", parameters.to_string())
}

#[test]
#[cfg(unix)]
fn the_printed_plugin_runs_in_a_read_only_folder() {
    let sandbox = repository("examples/nginx");
    let plugin = documents(&rollcast("argocd plugin").output()).remove(0);
    assert_eq!(plugin["kind"], "ConfigManagementPlugin");
    let hold = format!("step-2@{}", release(&example("nginx")));
    let run = |command: &Value| {
        let words = Vec::from_iter(items(command).iter().map(text));
        let parameters = json!([{"name": "step", "string": hold}]).to_string();
        let run = in_app(
            sandbox.unprivileged(words[0], &words[1..].join(" ")),
            &sandbox,
        );
        run.env("ARGOCD_APP_PARAMETERS", parameters)
            .env("HOME", "/nonexistent")
            .env("TMPDIR", "/nonexistent")
    };
    sandbox.shell("chmod -R a+rX,a-w repo").output();
    let built = run(&plugin["spec"]["generate"]["command"]).output();
    let announced = run(&plugin["spec"]["parameters"]["dynamic"]["command"]).json();
    sandbox.shell("chmod -R u+w repo").output();

    assert_eq!(built, rollcast("build examples/nginx --step 2").output());
    assert_eq!(announced[0]["name"], "step");
    text(&announced[0]["tooltip"]).has(&format!("{hold} (set weight 30)"));
}

#[test]
fn the_frames_are_announced_beside_a_step_that_is_refused() {
    let sandbox = repository("examples/nginx");
    let parameters = json!([{"name": "step", "string": "step-99"}]).to_string();
    let run = in_app(sandbox.rollcast("argocd parameters"), &sandbox);
    let announced = run.env("ARGOCD_APP_PARAMETERS", parameters).json();
    text(&announced[0]["tooltip"]).has("(set weight 30)");
}

#[test]
fn parameters_may_be_absent_null_or_cleared() {
    let (sandbox, whole) = (
        repository("examples/nginx"),
        rollcast("build examples/nginx").output(),
    );
    assert_eq!(
        in_app(rollcast("argocd generate"), &sandbox).output(),
        whole
    );
    for parameters in [
        json!(null),
        json!([]),
        json!([{"name": "step", "string": ""}, {"name": "values"}]),
    ] {
        assert_eq!(generate(&sandbox, parameters).output(), whole);
    }
}

#[test]
fn a_bad_parameter_prints_nothing() {
    let sandbox = repository("examples/nginx");
    let with = |name, value| generate(&sandbox, json!([{"name": name, "string": value}])).refusal();
    with("stpe", "2").has("did you mean `step`");
    with("step", "2").has(&format!("step-2@{}", release(&example("nginx"))));
    with("traffic", "git").has("set the parameter `step`");
    with("traffic", "me").has("`controller` or by `git`");
    generate(&sandbox, json!({"step": 2}))
        .refusal()
        .has("ARGOCD_APP_PARAMETERS");
}

#[test]
fn a_stale_hold_shows_in_the_manifests() {
    let sandbox = repository("examples/nginx");
    let built = generate(
        &sandbox,
        json!([{"name": "step", "string": "promoted@00000000"}]),
    );
    assert_eq!(
        rollout(&built.output())["metadata"]["annotations"]["rollcast/stale-hold"],
        "promoted@00000000"
    );
}

#[test]
fn subfolders_are_read_only_with_recurse() {
    let sandbox = repository("examples/nginx");
    sandbox.write(
        &format!("{APP}/more/map.yaml"),
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: deep}\n",
    );
    generate(&sandbox, json!([])).output().lacks("deep");
    let built = generate(&sandbox, json!([{"name": "recurse", "string": "true"}])).output();
    built
        .has("name: deep")
        .lacks("storefront-storefront-canary");
}

#[test]
fn values_cannot_leave_the_repository() {
    let sandbox = repository("examples/repository/charts/billing");
    sandbox.write("outside.yaml", "replicas: 3\n");
    sandbox.link("repo/link.yaml", "outside.yaml");
    let outside = sandbox.path("outside.yaml").display().to_string();
    for file in [
        "../../../outside.yaml",
        "/../outside.yaml",
        "../../link.yaml",
        &outside,
        "https://example.com/v.yaml",
    ] {
        generate(&sandbox, json!([{"name": "values", "array": [file]}]))
            .refusal()
            .has("inside the repository");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_gets_the_applications_settings() {
    let sandbox = repository("examples/repository/charts/billing");
    sandbox.write("repo/envs/a,b.yaml", "replicas: 7\n");
    let seen = "{{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has \"a.io/v1\" }} {{ .Values.note }}";
    let map = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: seen}}\ndata:\n  seen: {seen}\n"
    );
    sandbox.write(&format!("{APP}/templates/seen.yaml"), map);
    let parameters = json!([{"name": "values", "array": ["/envs/a,b.yaml"]}, {"name": "set", "map": {"note": "x,y"}}]);
    let run = generate(&sandbox, parameters)
        .env("KUBE_VERSION", "1.31.2-eks-1")
        .env("KUBE_API_VERSIONS", "v1,a.io/v1");
    let objects = documents(&run.output());
    assert_eq!(named(&objects, "Rollout/invoices")["spec"]["replicas"], 7);
    assert_eq!(
        named(&objects, "ConfigMap/seen")["data"]["seen"],
        "shop v1.31.2 true x,y"
    );
}

#[test]
fn only_frames_that_can_be_held_are_announced() {
    let sandbox = repository("examples/blue-green");
    let announced = in_app(rollcast("argocd parameters"), &sandbox).json();
    text(&announced[0]["tooltip"])
        .has("cannot be held")
        .lacks("preview@");
}

#[test]
fn the_help_and_the_parameters_name_every_controller_version() {
    let refusal = rollcast("plan --controller 0").exits(2).stderr;
    let (_, rest) = refusal
        .split_once("versions are ")
        .expect("they are listed");
    let versions = rest.lines().next().expect("in one line").split(", ");
    let help = rollcast("plan --help").output();
    let parameters = rollcast("argocd parameters")
        .dir(project("examples/nginx"))
        .output();
    for version in versions {
        help.has(version);
        parameters.has(version);
    }
}

#[test]
fn no_frame_is_announced_that_git_cannot_move_the_traffic_to() {
    let sandbox = repository("examples/nginx");
    let parameters = json!([{"name": "traffic", "string": "git"}]).to_string();
    let run = in_app(sandbox.rollcast("argocd parameters"), &sandbox);
    let announced = run.env("ARGOCD_APP_PARAMETERS", parameters).json();
    text(&announced[0]["tooltip"]).has("cannot be held");
}

#[test]
fn no_hold_is_announced_for_a_release_that_cannot_be_told() {
    let workload = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "elsewhere"});
    let app = example("nginx")
        .set("Rollout", "/spec/template", Value::Null)
        .set("Rollout", "/spec/workloadRef", workload);
    let sandbox = Sandbox::with_app(&app);
    let announced = sandbox.rollcast("argocd parameters").json();
    text(&announced[0]["tooltip"]).has("cannot be held");
}

#[test]
fn no_hold_is_announced_or_advised_while_a_rule_stops_the_build() {
    // Its annotation's key is too long, which jams only the step that writes it.
    let name = "a".repeat(54);
    let test = json!({"headerName": "x-tester", "headerValue": {"exact": "yes"}});
    let route = json!({"setHeaderRoute": {"name": name, "match": [test]}});
    let steps = json!([{"setWeight": 20}, {"pause": {}}, route, {"setWeight": 50}]);
    let app = example("alb")
        .canary("steps", steps)
        .canary("trafficRouting/managedRoutes", json!([{"name": name}]));
    let sandbox = Sandbox::with_app(&crate::change::held(&app, "step-0"));
    sandbox.rollcast("build").refusal().has("fails for good");
    let announced = sandbox.rollcast("argocd parameters").json();
    text(&announced[0]["tooltip"])
        .has("refuses this app")
        .lacks("initial@");
    let planned = sandbox.rollcast("plan").run().stdout;
    planned.has("in force at step-0").lacks("next hold");
}
