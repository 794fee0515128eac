//! An Application's options, which the plugin shares.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use serde_json::{Value, json};

use crate::{build::release, support::*};

const URL: &str = "https://git.example.com/acme/deploy.git";
pub const CHART: &str = "apiVersion: v2\nname: chart\nversion: 1.0.0\n";
pub const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n";

/// `source` may be a list of sources. Each is of this repository unless it names another.
pub fn application(name: &str, mut source: Value) -> String {
    let (field, sources) = match &mut source {
        Value::Array(sources) => ("sources", &mut sources[..]),
        source => ("source", std::slice::from_mut(source)),
    };
    for source in sources
        .iter_mut()
        .filter(|source| source["repoURL"].is_null())
    {
        source["repoURL"] = URL.into();
    }
    let spec = json!({field: source, "destination": {"namespace": "shop"}});
    let header = "apiVersion: argoproj.io/v1alpha1\nkind: Application";
    format!("{header}\nmetadata:\n  name: {name}\nspec: {spec}\n")
}

pub fn deploy(sandbox: &Sandbox, name: &str, source: Value) {
    sandbox.write(&format!("argocd/{name}.yaml"), application(name, source));
}

/// A chart that prints its values and what it knows of the cluster.
fn with_chart() -> Sandbox {
    let sandbox = Sandbox::new();
    let seen = "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }}";
    let data = format!("data:\n  seen: {seen}\nvalues: {{{{ toJson .Values }}}}\n");
    sandbox.write("chart/Chart.yaml", CHART);
    sandbox.write("chart/values.yaml", "default: 1\n");
    sandbox.write("chart/templates/map.yaml", format!("{MAP}{data}"));
    sandbox
}

fn built(sandbox: &Sandbox, source: Value) -> Vec<Value> {
    deploy(sandbox, "app", source);
    documents(&sandbox.rollcast("build --app app").output())
}

#[test]
fn what_cannot_be_built_here_is_skipped_by_name() {
    let sandbox = with_chart();
    sandbox.write("jsonnet/a.jsonnet", "{}");
    sandbox.write(
        "remote/kustomization.yaml",
        "resources: [https://example.com/a.yaml]",
    );
    let dependency = "dependencies: [{name: db, repository: 'https://example.com'}]";
    sandbox.write("umbrella/Chart.yaml", format!("{CHART}{dependency}"));
    let elsewhere = json!({"repoURL": "https://example.com/values.git", "ref": "far"});
    let from_elsewhere = json!({"path": "chart", "helm": {"valueFiles": ["$far/a.yaml"]}});
    for (source, reason) in [
        (
            json!({"path": "chart", "helm": {"valuesFiles": ["a"]}}),
            "`helm.valuesFiles`",
        ),
        (
            json!({"path": "chart", "kustomize": {"version": "v3"}}),
            "`kustomize.version`",
        ),
        (
            json!({"path": "chart", "plugin": {"name": "sops"}}),
            "the plugin `sops`",
        ),
        (
            json!({"chart": "db", "repoURL": "https://example.com"}),
            "--fetch",
        ),
        (json!({"path": "umbrella"}), "the chart `db`"),
        (json!({"path": "remote"}), "https://example.com/a.yaml"),
        (json!({"path": "jsonnet"}), "Jsonnet"),
        (json!([from_elsewhere, elsewhere]), "another repository"),
    ] {
        deploy(&sandbox, "app", source);
        let listed = sandbox.rollcast("apps --app app --format json").json();
        text(&listed["apps"][0]["skipped"]).has(reason);
        let checked = sandbox.rollcast("check --app app").exits(0);
        checked.stderr.has("skipped app:").has(reason);
        sandbox.rollcast("build --app app").refusal().has(reason);
    }
}

#[test]
fn no_path_of_an_application_leaves_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("outside/map.yaml", MAP);
    sandbox.write("repo/chart/Chart.yaml", CHART);
    sandbox.write("repo/overlay/kustomization.yaml", "resources: []");
    sandbox.write(
        "repo/known.yaml",
        application("known", json!({"path": "chart"})),
    );
    sandbox.link("repo/link", "outside");
    let chart = |helm: Value| json!({"path": "chart", "helm": helm});
    for source in [
        json!({"path": "../outside"}),
        json!({"path": "link"}),
        json!({"path": sandbox.path("outside")}),
        chart(json!({"valueFiles": ["../../outside/map.yaml"]})),
        chart(json!({"valueFiles": ["/*/map.yaml"]})),
        chart(json!({"fileParameters": [{"name": "a", "path": "/link/map.yaml"}]})),
        json!({"path": "overlay", "kustomize": {"components": ["../../outside"]}}),
    ] {
        sandbox.write("repo/app.yaml", application("app", source));
        let build = rollcast("build --app app").dir(sandbox.path("repo"));
        build
            .refusal()
            .has("the repository")
            .lacks("could not build");
    }
}

#[test]
#[ignore = "needs helm"]
fn an_application_and_the_plugin_give_a_chart_the_same_options() {
    let sandbox = with_chart();
    sandbox.write("chart/crds/crd.yaml", MAP.edit("extra", "crd"));
    let hook = "test, annotations: {helm.sh/hook: test}";
    sandbox.write("chart/templates/test.yaml", MAP.edit("extra", hook));
    sandbox.write("envs/a.yaml", "last: a\ninline: a");
    sandbox.write("envs/b.yaml", "last: b");
    sandbox.write("envs/shop.txt", "text");
    let files = [
        "/envs/*.yaml",
        "../envs/a.yaml",
        "gone-$ARGOCD_APP_NAME.yaml",
    ];
    let file = "/envs/${ARGOCD_APP_NAMESPACE}.txt";
    let helm = json!({
        "valueFiles": files,
        "ignoreMissingValueFiles": true,
        "valuesObject": {"inline": "won", "default": null},
        "parameters": [
            {"name": "set", "value": "$ARGOCD_APP_NAME,$HOME$$"},
            {"name": "string", "value": "1", "forceString": true},
        ],
        "fileParameters": [{"name": "file", "path": file}],
        "skipCrds": true,
        "skipTests": true,
        "namespace": "seen",
        "kubeVersion": "1.29.3",
    });
    let objects = built(&sandbox, json!({"path": "chart", "helm": helm}));
    let values =
        json!({"last": "a", "inline": "won", "set": "app,$", "string": "1", "file": "text"});
    assert_eq!(objects.len(), 1);
    assert_eq!(objects[0]["values"], values);
    assert_eq!(objects[0]["data"]["seen"], "app seen v1.29.3");

    let parameters = json!([
        {"name": "values", "array": files},
        {"name": "ignoreMissingValueFiles", "string": "true"},
        {"name": "inlineValues", "string": "{inline: won, default: null}"},
        {"name": "set", "map": {"set": "$ARGOCD_APP_NAME,$HOME$$"}},
        {"name": "setString", "map": {"string": "1"}},
        {"name": "setFile", "map": {"file": file}},
        {"name": "skipCrds", "string": "true"},
        {"name": "skipTests", "string": "true"},
        {"name": "helmNamespace", "string": "seen"},
        {"name": "kubeVersion", "string": "1.29.3"},
    ]);
    let generated = rollcast("argocd generate")
        .dir(sandbox.path("chart"))
        .env("ARGOCD_APP_NAME", "app")
        .env("ARGOCD_APP_NAMESPACE", "shop")
        .env("ARGOCD_APP_SOURCE_PATH", "chart")
        .env("ARGOCD_APP_PARAMETERS", parameters.to_string());
    assert_eq!(documents(&generated.output()), objects);
    let plugin = json!({"name": "rollcast", "parameters": parameters});
    assert_eq!(
        built(&sandbox, json!({"path": "chart", "plugin": plugin})),
        objects
    );
}

#[test]
fn an_app_of_the_plugin_is_built_and_planned_with_its_hold() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    let step = json!({"name": "step", "string": format!("step-2@{}", release(&example("nginx")))});
    let source = json!({"path": "shop", "plugin": {"name": "rollcast", "parameters": [step]}});
    let held = documents(&sandbox.rollcast("build shop --step 2").output());
    assert_eq!(built(&sandbox, source), held);
    let plan = sandbox.rollcast("plan --format json").json();
    assert_eq!(plan["rollouts"][0]["hold"]["frame"], "step-2");
}

#[test]
#[ignore = "needs kustomize"]
fn an_application_edits_a_copy_of_its_kustomization() {
    let sandbox = Sandbox::new();
    let pod = "template: {spec: {containers: [{name: a, image: shop}]}}";
    let deployment =
        format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: shop}}\nspec: {{{pod}}}");
    sandbox.write("app/deployment.yaml", deployment);
    sandbox.write("app/kustomization.yaml", "resources: [deployment.yaml]");
    sandbox.write("app/.argocd-source.yaml", "kustomize: {nameSuffix: -eu}");
    let before = sandbox.files("app");
    let kustomize = json!({
        "nameSuffix": "-us",
        "images": ["shop=shop:$ARGOCD_APP_NAMESPACE"],
        "replicas": [{"name": "shop", "count": "7"}],
        "commonLabels": {"team": "$ARGOCD_APP_NAME"},
        "labelWithoutSelector": true,
        "commonAnnotations": {"link": "https://example.com/$ARGOCD_APP_NAME"},
        "components": ["../gone"],
        "ignoreMissingComponents": true,
    });
    let objects = built(&sandbox, json!({"path": "app", "kustomize": kustomize}));
    let deployment = named(&objects, "Deployment/shop-eu");
    assert_eq!(deployment["metadata"]["labels"], json!({"team": "app"}));
    let link = &deployment["metadata"]["annotations"]["link"];
    assert_eq!(link, "https://example.com/$ARGOCD_APP_NAME");
    assert_eq!(deployment["spec"]["replicas"], 7);
    assert_eq!(deployment["spec"]["selector"], Value::Null);
    let pod = &deployment["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["image"], "shop:shop");
    assert_eq!(sandbox.files("app"), before);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_in_a_kustomization_sees_the_cluster() {
    let generate = rollcast("argocd generate --kustomize-option=--enable-helm")
        .dir("fixtures/reading/plugin-capabilities/app")
        .env("KUBE_VERSION", "1.29.3")
        .env("KUBE_API_VERSIONS", "monitoring.coreos.com/v1");
    generate.output().has("kind: ServiceMonitor").has("v1.29.3");
}

/// Serves the files of a folder over HTTP, for as long as the tests run. Returns its URL.
fn serve(folder: std::path::PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("it is bound"));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let file = head[0].split([' ', '/']).nth(2).unwrap_or_default();
            let body = std::fs::read(folder.join(file)).unwrap_or_default();
            let head = format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len());
            stream
                .write_all(&[head.as_bytes(), &body].concat())
                .expect("helm listens");
        }
    });
    url
}

#[test]
#[ignore = "needs helm"]
fn fetch_pulls_a_remote_chart_into_the_cache() {
    let remote = with_chart();
    remote.write("chart/values-prod.yaml", "own: prod");
    remote
        .shell("helm package chart -d site && helm repo index site")
        .output();
    let url = serve(remote.path("site"));

    let sandbox = Sandbox::new();
    sandbox.write("prod.yaml", "ours: prod");
    let helm = json!({"valueFiles": ["values-prod.yaml", "$here/prod.yaml"]});
    let chart = json!({"repoURL": url, "chart": "chart", "targetRevision": "1.0.0", "helm": helm});
    deploy(&sandbox, "app", json!([chart, {"ref": "here"}]));
    let dependency =
        format!("dependencies: [{{name: chart, version: 1.0.0, repository: '{url}'}}]");
    sandbox.write(
        "umbrella/Chart.yaml",
        CHART.edit("chart", "umbrella") + &dependency,
    );
    deploy(&sandbox, "umbrella", json!({"path": "umbrella"}));
    let before = sandbox.files(".");
    let build = |app| {
        let build = sandbox.rollcast("build --fetch --app").arg(app);
        documents(&build.env("XDG_CACHE_HOME", remote.path("cache")).output())
    };
    let values = json!({"default": 1, "own": "prod", "ours": "prod"});
    assert_eq!(build("app")[0]["values"], values);
    assert_eq!(build("umbrella")[0]["values"]["default"], 1);
    std::fs::remove_dir_all(remote.path("site")).unwrap();
    assert_eq!(build("app")[0]["values"], values);
    assert_eq!(sandbox.files("."), before);
}

#[test]
fn a_flag_does_not_move_the_plugins_hold_to_another_rollout() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/nginx.yaml", example("nginx"));
    sandbox.write("shop/alb.yaml", example("alb"));
    let parameters = json!([
        {"name": "step", "string": format!("step-2@{}", release(&example("nginx")))},
        {"name": "rollout", "string": "storefront"},
    ]);
    let plugin = json!({"name": "rollcast", "parameters": parameters});
    deploy(&sandbox, "shop", json!({"path": "shop", "plugin": plugin}));
    let build = |words| {
        sandbox
            .rollcast("build --rollout")
            .args(str::split(words, ' '))
    };
    build("checkout").refusal().has("hold Rollout/storefront");
    build("shop/storefront").output().has("rollcast/held");
    build("checkout shop").output().lacks("rollcast/held");
}

#[test]
fn the_flag_for_a_step_overrides_a_malformed_parameter() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/nginx.yaml", example("nginx"));
    let plugin = json!({"name": "rollcast", "parameters": [{"name": "step", "string": "soon"}]});
    deploy(&sandbox, "shop", json!({"path": "shop", "plugin": plugin}));
    sandbox.rollcast("build").refusal().has("cannot be `soon`");
    let held = sandbox.rollcast("build --step 2").output();
    held.has("rollcast/held");
}

#[test]
fn a_quoted_line_shows_no_login_of_a_url() {
    let sandbox = Sandbox::new();
    let source = json!({"repoURL": "https://me:fake-word@git.example.com/a.git", "path": 7});
    sandbox.write("shop/app.yaml", example("nginx"));
    let one_line = documents(&application("shop", source))[0].to_string();
    sandbox.write("argocd/shop.yaml", one_line);
    let ran = sandbox.rollcast("check").run();
    (ran.stdout + &ran.stderr)
        .has("argocd/shop.yaml")
        .lacks("fake-word");
}

#[test]
#[ignore = "needs helm"]
fn the_plugin_gets_no_file_through_a_ref() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/Chart.yaml", CHART);
    sandbox.write("shop/templates/app.yaml", MAP);
    sandbox.write("env/prod.yaml", "a: 1\n");
    let parameters = json!([{"name": "values", "array": ["$my-values/env/prod.yaml"]}]);
    let plugin = json!({"name": "rollcast", "parameters": parameters});
    let sources = json!([{"ref": "my-values"}, {"path": "shop", "plugin": plugin}]);
    deploy(&sandbox, "shop", sources);
    sandbox.rollcast("build").refusal().has("does not exist");
}
