//! Finding the apps of a repository that has no `rollcast.yaml`.

use serde_json::{Value, json};

use crate::{applications::*, support::*};

fn names(run: Run) -> Vec<String> {
    let listed = run.args(["--format", "json"]).json();
    let apps = items(&listed["apps"]).iter();
    apps.map(|app| text(&app["name"]).into()).collect()
}

/// Two plain apps with a Rollout each.
fn two_apps() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["alb", "nginx"] {
        sandbox.write(&format!("apps/{name}/app.yaml"), example(name));
        deploy(&sandbox, name, json!({"path": format!("apps/{name}")}));
    }
    sandbox
}

#[test]
#[ignore = "needs git, helm and kustomize"]
fn the_apps_and_their_objects_are_those_of_a_real_argo_cd() {
    let sandbox = Sandbox::copy_of("fixtures/argocd/repo");
    sandbox
        .shell("git init -q && git remote add origin git@git.example.com:acme/deploy")
        .output();
    let before = sandbox.files(".");
    let expected: Value = serde_json::from_str(&read("fixtures/argocd/expected.json")).unwrap();
    let expected = expected.as_object().unwrap();
    let listed = sandbox.rollcast("apps --format json").json();
    assert_eq!(items(&listed["apps"]).len(), expected.len());
    for app in items(&listed["apps"]) {
        let name = text(&app["name"]);
        assert_eq!(app["namespace"], expected[name]["namespace"], "{name}");
        let build = sandbox.rollcast("build --app").arg(name);
        if expected[name]["refused"].is_string() {
            build.refusal().has("stray `---`");
            continue;
        }
        let mut built = documents(&build.output());
        let mut wanted = items(&expected[name]["objects"]).to_vec();
        for objects in [&mut built, &mut wanted] {
            objects
                .sort_by_key(|object| format!("{}{}", object["kind"], object["metadata"]["name"]));
        }
        assert_eq!(built, wanted, "{name}");
    }
    assert_eq!(sandbox.files("."), before);
}

#[test]
#[ignore = "needs helm"]
fn the_example_is_planned_and_is_clean() {
    let plan = rollcast("plan examples/gitops --format json").json();
    let apps = Vec::from_iter(items(&plan["rollouts"]).iter().map(|own| text(&own["app"])));
    assert_eq!(apps, ["billing-prod", "billing-staging", "search"]);
    assert_eq!(plan["leftOut"][0]["app"], "ingress-nginx");
    rollcast("check --strict examples/gitops").exits(0);
}

#[test]
fn a_folder_of_applications_leads_to_the_rest_of_the_repository() {
    let sandbox = two_apps();
    for words in ["apps", "apps argocd"] {
        assert_eq!(names(sandbox.rollcast(words)), ["alb", "nginx"]);
    }
    sandbox
        .rollcast("build argocd --app nginx")
        .output()
        .has("name: storefront");
    // These hold a Rollout, and so are one app.
    assert_eq!(names(sandbox.rollcast("apps .")), ["."]);
}

#[test]
#[ignore = "needs git"]
fn only_a_fork_takes_another_url_for_its_own() {
    let sandbox = two_apps();
    let other = json!({"repoURL": "https://me:hunter2@example.com/them/other", "path": "apps/alb"});
    deploy(&sandbox, "other", other);
    deploy(
        &sandbox,
        "pinned",
        json!({"path": "apps/alb", "targetRevision": "v1.2"}),
    );
    sandbox
        .shell("git init -q && git remote add origin https://example.com/me/fork")
        .output();
    let in_fork = sandbox.rollcast("plan").exits(0).stderr;
    in_fork
        .has("is no remote here")
        .lacks("skipped")
        .lacks("hunter2");
    in_fork.has("pinned: `v1.2` is not this branch");

    sandbox
        .shell("git remote add upstream ssh://git@GIT.example.com:22/acme/deploy/")
        .output();
    let in_clone = sandbox.rollcast("plan").exits(0).stderr;
    in_clone.has("skipped other: its source is in another repository");
    in_clone.lacks("is no remote here").lacks("hunter2");
}

pub fn rule_of_a_broken_app() -> String {
    let sandbox = two_apps();
    sandbox.write("apps/alb/app.yaml", "apiVersion: v1\nkind: [\n");
    let report = sandbox.rollcast("check --format json").exits(1).json();
    text(&report["findings"][0]["rule"]).into()
}

#[test]
fn an_app_that_fails_hides_no_other_and_keeps_its_files() {
    let sandbox = two_apps();
    sandbox.rollcast("render --out rendered").output();
    let rendered = sandbox.files("rendered");
    sandbox.write("apps/alb/app.yaml", "apiVersion: v1\nkind: [\n");

    let plan = sandbox.rollcast("plan --format json").exits(0);
    plan.stderr.has("alb: this is not valid YAML");
    assert_eq!(plan.json()["rollouts"][0]["app"], "nginx");
    assert_eq!(plan.json()["leftOut"][0]["app"], "alb");
    let report = sandbox.rollcast("check --format json").exits(1).json();
    assert_eq!(report["findings"][0]["rule"], "broken-app");
    assert_eq!(report["findings"][0]["file"], "apps/alb/app.yaml");
    sandbox
        .rollcast("build --app alb")
        .refusal()
        .has("not valid YAML");
    sandbox.rollcast("render --out rendered --prune").output();
    assert_eq!(sandbox.files("rendered"), rendered);

    // A broken Application may be that of any app.
    sandbox.write(
        "argocd/alb.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\n spec: [",
    );
    sandbox.rollcast("render --out rendered --prune").output();
    assert_eq!(sandbox.files("rendered"), rendered);

    std::fs::remove_file(sandbox.path("argocd/alb.yaml")).unwrap();
    sandbox.rollcast("render --out rendered --prune").output();
    assert!(!sandbox.path("rendered/alb").exists());
}

#[test]
fn an_app_may_manage_itself_and_a_bare_cycle_is_refused() {
    let sandbox = two_apps();
    deploy(&sandbox, "root", json!({"path": "argocd"}));
    assert_eq!(names(sandbox.rollcast("apps")), ["alb", "nginx", "root"]);
    sandbox.write(
        "one/app.yaml",
        application("to-two", json!({"path": "two"})),
    );
    sandbox.write(
        "two/app.yaml",
        application("to-one", json!({"path": "one"})),
    );
    sandbox.rollcast("apps").refusal().has("are a cycle");
}

#[test]
#[ignore = "needs helm"]
fn apps_that_make_apps_without_end_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("chart/Chart.yaml", CHART);
    for end in ["a", "b"] {
        let child = application(
            &format!("{{{{ .Release.Name }}}}{end}"),
            json!({"path": "chart"}),
        );
        sandbox.write(&format!("chart/templates/{end}.yaml"), child);
    }
    sandbox
        .rollcast("apps")
        .refusal()
        .has("apps of apps 12 deep");
}

#[test]
#[ignore = "needs kustomize"]
fn an_application_is_taken_as_its_overlay_changes_it() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.write(
        "base/app.yaml",
        application("shop", json!({"path": "shop"})),
    );
    sandbox.write("base/kustomization.yaml", "resources: [app.yaml]");
    for env in ["eu", "us"] {
        let overlay = format!("namePrefix: {env}-\nresources: [../base]");
        sandbox.write(&format!("{env}/kustomization.yaml"), overlay);
    }
    assert_eq!(names(sandbox.rollcast("apps")), ["eu-shop", "us-shop"]);
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_that_a_set_deploys_is_taken_only_as_that_deploys_it() {
    for root in ["a-root", "root"] {
        let sandbox = Sandbox::new();
        sandbox.write("shop/app.yaml", example("nginx"));
        let child = application("shop", json!({"path": "shop"}));
        sandbox.write("child/app.yaml", child);
        let source = json!({"path": "child", "kustomize": {"namePrefix": "prod-"}});
        let parent = &documents(&application("parent", source))[0];
        let set = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "ApplicationSet",
            "metadata": {"name": "all"},
            "spec": {
                "generators": [{"list": {"elements": [{"env": "prod"}]}}],
                "template": {"metadata": {"name": "parent"}, "spec": parent["spec"]},
            },
        });
        sandbox.write(&format!("{root}/app.yaml"), stream([&set]));
        for folder in ["child", root] {
            let file = format!("{folder}/kustomization.yaml");
            sandbox.write(&file, "resources: [app.yaml]");
        }
        assert_eq!(names(sandbox.rollcast("apps")), ["parent", "prod-shop"]);
    }
}

#[test]
fn two_applications_of_one_name_are_both_kept() {
    let sandbox = two_apps();
    sandbox.write(
        "other/alb.yaml",
        application("alb", json!({"path": "apps/nginx"})),
    );
    assert_eq!(
        names(sandbox.rollcast("apps")),
        ["alb", "alb@other/alb", "nginx"]
    );
}

#[test]
fn a_rollout_that_no_application_deploys_is_told() {
    let sandbox = two_apps();
    sandbox.write("apps/istio/app.yaml", example("istio"));
    let told = sandbox.rollcast("check").exits(0).stderr;
    told.has("no app deploys the Rollouts in apps/istio;");
}

#[test]
fn a_rollout_that_a_directory_source_leaves_out_is_told() {
    for (directory, is_left_out) in [
        (json!({}), true),
        (json!({"recurse": true, "exclude": "istio/*"}), true),
        (json!({"recurse": true}), false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("shop/app.yaml", example("nginx"));
        sandbox.write("shop/istio/app.yaml", example("istio"));
        deploy(
            &sandbox,
            "shop",
            json!({"path": "shop", "directory": directory}),
        );
        let told = sandbox.rollcast("check").exits(0).stderr;
        assert_eq!(
            told.contains("no app deploys the Rollouts in shop/istio;"),
            is_left_out,
            "{told}"
        );
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_patch_that_an_application_names_is_no_undeployed_rollout() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.write("shop/kustomization.yaml", "resources: [app.yaml]");
    let patch = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Rollout",
        "metadata": {"name": "storefront", "namespace": "shop"},
        "spec": {"replicas": 20},
    });
    sandbox.write("shop/patch.yaml", patch.to_string());
    let kustomize = json!({"patches": [{"path": "patch.yaml"}]});
    deploy(
        &sandbox,
        "shop",
        json!({"path": "shop", "kustomize": kustomize}),
    );
    let built = sandbox.rollcast("build").exits(0);
    built.stdout.has("replicas: 20");
    built.stderr.lacks("no app deploys");
}

#[test]
fn an_object_with_no_kind_is_found_in_a_folder_that_was_not_named() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.write(
        "shop/settings.yaml",
        "apiVersion: v1\nmetadata: {name: a}\n",
    );
    let report = sandbox.rollcast("check").exits(1).stdout;
    report.has("half-formed").has("shop/settings.yaml");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn with_no_applications_the_apps_are_charts_overlays_and_folders() {
    let sandbox = Sandbox::copy_of("examples/repository");
    std::fs::remove_file(sandbox.path("rollcast.yaml")).unwrap();
    sandbox.write("charts/lib/Chart.yaml", format!("{CHART}type: library\n"));
    sandbox.write("charts/needy/Chart.yaml", CHART);
    sandbox.write(
        "charts/needy/templates/a.yaml",
        "{{ required \"a host\" .Values.host }}",
    );
    for kind in ["rollout", "services", "ingress", "analysis"] {
        let manifests = read(format!("examples/nginx/{kind}.yaml"));
        sandbox.write(&format!("shop/{kind}/all.yaml"), manifests);
    }
    sandbox.write("shop/tsconfig.json", "{ // no manifest\n}");
    let apps = [
        "charts/billing",
        "charts/needy",
        "services/search/overlays/prod",
        "shop",
    ];
    assert_eq!(names(sandbox.rollcast("apps")), apps);
    let checked = sandbox.rollcast("check --strict").exits(0);
    checked.stderr.has("skipped charts/needy").has("--values");
    checked.stdout.has("3 Rollouts");
}

#[test]
fn rollouts_are_found_where_no_application_deploys_any() {
    let sandbox = Sandbox::new();
    sandbox.write("settings/map.yaml", MAP);
    deploy(&sandbox, "settings", json!({"path": "settings"}));
    sandbox.write("demo/app.yaml", example("nginx"));
    assert_eq!(names(sandbox.rollcast("apps")), ["demo", "settings"]);
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_that_needs_a_build_option_is_skipped_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write("shared/app.yaml", example("nginx"));
    sandbox.write("prod/kustomization.yaml", "resources: [../shared/app.yaml]");
    let option = "--kustomize-option=--load-restrictor=LoadRestrictionsNone";
    sandbox
        .rollcast("check")
        .exits(0)
        .stderr
        .has("skipped prod")
        .has(option);
    sandbox
        .rollcast("plan")
        .arg(option)
        .output()
        .has("storefront");
}

#[test]
fn a_folder_with_no_app_is_refused() {
    Sandbox::new()
        .rollcast("plan")
        .refusal()
        .has("there is no Application, chart");
}

#[test]
fn rollcast_yaml_takes_applications_and_lists_of_paths() {
    let sandbox = two_apps();
    sandbox.write("extra.yaml", MAP);
    let apps = "[{argocd: argocd/n*.yaml, replicas: 40}, {path: [apps/alb, extra.yaml]}]";
    sandbox.write("rollcast.yaml", format!("apps: {apps}\n"));
    assert_eq!(names(sandbox.rollcast("apps")), ["nginx", "apps/alb"]);
    sandbox
        .rollcast("build --app apps/alb")
        .output()
        .has("name: extra");
    let plan = sandbox.rollcast("plan --app nginx --format json").json();
    assert_eq!(
        plan["rollouts"][0]["frames"][0]["pods"]["old"]["desired"],
        40
    );
}

#[test]
#[ignore = "needs git and helm"]
fn a_change_to_an_application_set_is_planned() {
    let sandbox = Sandbox::copy_of("examples/gitops");
    let commit = "git -c user.name=a -c user.email=a@example.com commit -qm first";
    sandbox
        .shell(&format!("git init -qb main && git add . && {commit}"))
        .output();
    let tag = "parameters: [{name: tag, value: 2.0.0}]\n          releaseName:";
    let set = sandbox
        .read("argocd/billing.yaml")
        .edit("releaseName:", tag);
    sandbox.write("argocd/billing.yaml", set);
    let plan = sandbox.rollcast("plan --base main --format json").json();
    let update = |own: &Value| format!("{} {}", text(&own["app"]), text(&own["change"]["update"]));
    let updates = Vec::from_iter(items(&plan["rollouts"]).iter().map(update));
    assert_eq!(updates, ["billing-prod starts", "billing-staging starts"]);
}

#[test]
fn a_rollout_that_is_marked_to_be_skipped_does_not_make_a_repository_one_app() {
    let sandbox = Sandbox::new();
    sandbox.write("chartless/app.json", "{}");
    deploy(&sandbox, "empty", json!({"path": "chartless"}));
    let marked = format!("# +argocd:skip-file-rendering\n{}", example("nginx"));
    sandbox.write("old.yaml", marked);
    assert_eq!(names(sandbox.rollcast("apps .")), ["empty"]);
}

#[test]
fn an_empty_chart_is_no_chart() {
    let sandbox = Sandbox::new();
    sandbox.write("apps/shop/app.yaml", example("nginx"));
    deploy(&sandbox, "shop", json!({"path": "apps/shop", "chart": ""}));
    assert_eq!(names(sandbox.rollcast("apps")), ["shop"]);
}

#[test]
fn an_application_can_ignore_that_it_is_broken() {
    let sandbox = two_apps();
    sandbox.write(
        "apps/alb/app.yaml",
        example("alb").edit("steps:", "steps: ["),
    );
    sandbox.rollcast("check").exits(1).stdout.has("broken-app");
    let file = "argocd/alb.yaml";
    let ignoring = sandbox
        .read(file)
        .annotate("Application", "rollcast/ignore", "broken-app");
    sandbox.write(file, ignoring);
    sandbox.rollcast("check").output().lacks("broken-app");
}

#[test]
#[ignore = "needs helm"]
fn a_file_that_a_chart_is_given_is_no_app_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    );
    sandbox.write("chart/templates/all.yaml", "{{ .Values.body }}");
    sandbox.write("extra/app.yaml", example("nginx"));
    let files = json!([{"name": "body", "path": "../extra/app.yaml"}]);
    deploy(
        &sandbox,
        "shop",
        json!({"path": "chart", "helm": {"fileParameters": files}}),
    );
    assert_eq!(names(sandbox.rollcast("apps")), ["shop"]);
}

#[test]
#[ignore = "needs helm"]
fn helms_message_does_not_quote_a_secret_among_inline_values() {
    let sandbox = Sandbox::new();
    let schema =
        json!({"properties": {"extra": {"properties": {"word": {"pattern": "^[a-z]+$"}}}}});
    sandbox.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    );
    sandbox.write("chart/values.schema.json", schema.to_string());
    let values = json!({"extra": {"kind": "Secret", "word": "FAKE-1"}});
    deploy(
        &sandbox,
        "shop",
        json!({"path": "chart", "helm": {"valuesObject": values}}),
    );
    sandbox
        .rollcast("check")
        .exits(1)
        .stdout
        .has("may quote a Secret")
        .lacks("FAKE-1");
}

#[test]
fn a_rollout_that_the_plugin_excludes_is_named_as_undeployed() {
    let sandbox = Sandbox::new();
    sandbox.write("app/a.yaml", example("nginx"));
    sandbox.write("app/old/b.yaml", example("alb"));
    let parameters =
        json!([{"name": "recurse", "string": "true"}, {"name": "exclude", "array": ["old"]}]);
    deploy(
        &sandbox,
        "shop",
        json!({"path": "app", "plugin": {"name": "rollcast", "parameters": parameters}}),
    );
    sandbox
        .rollcast("apps")
        .exits(0)
        .stderr
        .has("no app deploys the Rollouts in app/old");
}

#[test]
fn a_values_file_with_a_variable_still_shows_which_repository_this_is() {
    let sandbox = Sandbox::new();
    sandbox.write("envs/shop.yaml", "replicas: 2");
    let helm = json!({"valueFiles": ["$values/envs/$ARGOCD_APP_NAME.yaml"]});
    let sources = json!([
        {"repoURL": "https://git.example.com/acme/charts.git", "path": "chart", "helm": helm},
        {"repoURL": "https://git.example.com/acme/values.git", "ref": "values"},
    ]);
    sandbox.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    );
    let app = application("shop", json!({})).set("Application", "/spec/sources", sources);
    sandbox.write("argocd/shop.yaml", app);
    sandbox
        .rollcast("apps")
        .output()
        .lacks("another repository");
}

#[test]
#[cfg(unix)]
fn an_app_deploys_what_its_links_lead_to() {
    let sandbox = two_apps();
    sandbox.write("shared/app.yaml", example("istio"));
    sandbox.link("apps/alb/more.yaml", "shared/app.yaml");
    sandbox
        .rollcast("apps")
        .exits(0)
        .stderr
        .lacks("no app deploys");
}

#[test]
fn a_file_that_argo_cd_passes_over_is_named_as_undeployed() {
    let sandbox = two_apps();
    sandbox.write("apps/alb/more.YAML", example("istio"));
    sandbox
        .rollcast("apps")
        .exits(0)
        .stderr
        .has("no app deploys the Rollouts in apps/alb");
}

#[test]
fn a_kind_may_stand_on_the_next_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a/app.yaml", example("alb"));
    sandbox.write(
        "b/app.yaml",
        example("nginx").edit("kind: Rollout", "kind:\n  Rollout"),
    );
    assert_eq!(names(sandbox.rollcast("apps")), ["a", "b"]);
}

#[test]
fn a_set_can_ignore_that_it_is_broken() {
    let sandbox = two_apps();
    let set = stream([&json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "all"},
        "spec": {"generators": [{"matrix": {"generators": []}}]},
    })]);
    sandbox.write("argocd/set.yaml", &set);
    sandbox.rollcast("check").exits(1).stdout.has("broken-app");
    sandbox.write(
        "argocd/set.yaml",
        set.annotate("ApplicationSet", "rollcast/ignore", "broken-app"),
    );
    sandbox.rollcast("check").output().lacks("broken-app");
}

#[test]
#[ignore = "needs helm"]
fn an_app_of_apps_is_searched_with_the_installations_facts_unless_it_has_its_own() {
    let sandbox = Sandbox::new();
    let child = application("child", json!({"path": "child"}));
    let template =
        format!("{{{{ if .Capabilities.APIVersions.Has \"inst/v1\" }}}}\n{child}\n{{{{ end }}}}");
    sandbox.write(
        "root/Chart.yaml",
        "apiVersion: v2\nname: root\nversion: 1.0.0\n",
    );
    sandbox.write("root/templates/child.yaml", template);
    sandbox.write("child/app.yaml", example("nginx"));
    deploy(&sandbox, "root", json!({"path": "root"}));
    let has_child =
        || names(sandbox.rollcast("apps --api-versions inst/v1")).contains(&"child".into());
    assert!(has_child());
    deploy(
        &sandbox,
        "root",
        json!({"path": "root", "helm": {"apiVersions": ["own/v1"]}}),
    );
    let built = sandbox.rollcast("build --app root --api-versions inst/v1");
    built.output().lacks("child");
}

#[test]
#[ignore = "needs git"]
fn a_folders_source_starts_from_the_top_of_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "team/shop/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    );
    sandbox.commit();
    let listed = sandbox.rollcast("apps team --format json").json();
    assert_eq!(listed["apps"][0]["sources"], json!(["team/shop"]));
}

#[test]
fn a_plain_folder_has_the_files_that_naming_it_would_read() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.write("shop/draft.tpl", "kind: {{ .kind }}\n");
    sandbox.rollcast("check").exits(0);
    sandbox.write("shop/extra.yaml", [MAP.as_bytes(), b"# caf\xe9\n"].concat());
    let ran = sandbox.rollcast("check").run();
    (ran.stdout + &ran.stderr).has("not UTF-8");
}

#[test]
#[ignore = "needs helm"]
fn the_skip_marker_hides_no_template_of_a_chart() {
    let sandbox = two_apps();
    let child = application("child", json!({"path": "apps/nginx"}));
    sandbox.write("root/Chart.yaml", CHART);
    sandbox.write(
        "root/templates/child.yaml",
        format!("# +argocd:skip-file-rendering\n{child}"),
    );
    assert_eq!(names(sandbox.rollcast("apps")), ["alb", "child", "nginx"]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_linked_kustomization_gives_its_apps() {
    let sandbox = Sandbox::new();
    sandbox.write("apps/nginx/app.yaml", example("nginx"));
    sandbox.write(
        "base/child.yaml",
        application("child", json!({"path": "apps/nginx"})),
    );
    sandbox.write("base/kustomization.yaml", "resources: [child.yaml]\n");
    sandbox.write(
        "overlay/kustomization.yaml",
        "resources: [../base]\nnamePrefix: eu-\n",
    );
    sandbox.link("current", "overlay");
    deploy(&sandbox, "root", json!({"path": "current"}));
    let listed = sandbox.rollcast("apps --config rollcast.yaml");
    sandbox.write("rollcast.yaml", "apps: [{argocd: argocd/*.yaml}]\n");
    assert_eq!(names(listed), ["eu-child", "root"]);
}

#[test]
fn two_applications_of_one_name_can_share_a_glob() {
    let sandbox = two_apps();
    for (cluster, path) in [("eu", "apps/alb"), ("us", "apps/nginx")] {
        sandbox.write(
            &format!("clusters/{cluster}.yaml"),
            application("shop", json!({"path": path})),
        );
    }
    sandbox.write(
        "rollcast.yaml",
        "apps: [{argocd: clusters/eu.yaml}, {argocd: clusters/us.yaml}]\n",
    );
    sandbox.rollcast("apps").refusal().has("one `argocd` glob");
    sandbox.write("rollcast.yaml", "apps: [{argocd: clusters/*.yaml}]\n");
    assert_eq!(
        names(sandbox.rollcast("apps")),
        ["shop", "shop@clusters/us"]
    );
}

#[test]
#[ignore = "needs git"]
fn a_change_that_breaks_an_app_of_apps_deletes_none_of_its_children() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.write("other/app.yaml", example("alb"));
    let child = application("shop", json!({"path": "shop"}));
    sandbox.write("children/shop.yaml", child);
    sandbox.write("rollcast.yaml", "apps: [{argocd: argocd}]\n");
    deploy(&sandbox, "root", json!({"path": "children"}));
    deploy(&sandbox, "other", json!({"path": "other"}));
    sandbox.commit();
    sandbox.write("children/bad.yaml", "apiVersion: v1\nkind: [\n");
    sandbox.write(
        "other/app.yaml",
        example("alb").edit("setWeight: 25", "setWeight: 30"),
    );
    let plan = sandbox.rollcast("plan --base main").exits(0);
    plan.stdout.has("checkout").lacks("Deletes");
    plan.stderr.has("children/bad.yaml");
}

#[test]
fn a_search_passes_over_an_editors_file_as_a_walk_does() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.write("shop/.notes.yaml", "kind: [todo\n");
    for words in ["plan shop", "plan"] {
        sandbox.rollcast(words).output().has("storefront");
    }
}

#[test]
fn a_linked_kustomization_that_the_search_passes_over_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("overlay/kustomization.yaml", "resources: []\n");
    sandbox.write("app/notes.txt", "");
    sandbox.link("app/overlay", "overlay");
    sandbox.rollcast("check app").refusal().has("app/overlay");
    sandbox.write("app/shop.yaml", example("nginx"));
    let checked = sandbox.rollcast("check app").exits(0);
    checked.stderr.has("app/overlay");
}

#[test]
fn another_programs_broken_file_makes_no_app() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.write(".ci/job.yaml", "kind: Rollout\n  steps: [\n");
    for words in ["check", "check ."] {
        sandbox.rollcast(words).exits(0).stdout.lacks("broken-app");
    }
}

#[test]
fn a_library_chart_is_no_app_whatever_its_templates_speak_of() {
    for kind in ["Application", "Rollout"] {
        let sandbox = Sandbox::new();
        sandbox.write("shop/app.yaml", example("nginx"));
        let chart = "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n";
        sandbox.write("common/Chart.yaml", chart);
        let object = format!("apiVersion: argoproj.io/v1alpha1\nkind: {kind}\n");
        let template = format!("{{{{- define \"x\" }}}}\n{object}{{{{- end }}}}\n");
        sandbox.write("common/templates/_x.tpl", template);
        let ran = sandbox.rollcast("check").exits(0);
        (ran.stdout + &ran.stderr).lacks("common");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_rollout_in_inline_values_counts_as_deployed() {
    let sandbox = Sandbox::new();
    sandbox.write("stray/app.yaml", example("nginx"));
    sandbox.write(
        "any/Chart.yaml",
        "apiVersion: v2\nname: any\nversion: 1.0.0\n",
    );
    sandbox.write("any/templates/object.yaml", "{{ toYaml .Values.object }}");
    let objects = documents(&example("nginx"));
    let helm = json!({"valuesObject": {"object": named(&objects, "Rollout/storefront")}});
    let source = json!({"path": "any", "helm": helm});
    sandbox.write("argocd/shop.yaml", application("shop", source));
    assert_eq!(names(sandbox.rollcast("apps")), ["shop"]);
}

#[test]
fn a_file_parameter_shows_that_a_ref_is_this_repository() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: any\nversion: 1.0.0\n",
    );
    sandbox.write("chart/templates/app.yaml", example("nginx"));
    sandbox.write("settings/a.txt", "a");
    let helm = json!({"fileParameters": [{"name": "a", "path": "$v/settings/a.txt"}]});
    let lender = json!({"repoURL": "https://example.com/other.git", "ref": "v"});
    let sources = json!([{"path": "chart", "helm": helm}, lender]);
    sandbox.write("argocd/shop.yaml", application("shop", sources));
    let listed = sandbox.rollcast("apps").exits(0);
    (listed.stdout + &listed.stderr)
        .has("shop")
        .lacks("Skipped");
}

#[test]
#[ignore = "needs helm"]
fn a_chart_of_apps_that_another_depends_on_is_not_built_again_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    let chart = |name| format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
    sandbox.write("apps/Chart.yaml", chart("apps"));
    sandbox.write("apps/values.yaml", "env: default");
    let child = application("NAME", json!({"path": "shop"}));
    sandbox.write(
        "apps/templates/shop.yaml",
        child.replace("NAME", "shop-{{ .Values.env }}"),
    );
    let needs = "dependencies: [{name: apps, version: 1.0.0, repository: 'file://../apps'}]";
    sandbox.write("umbrella/Chart.yaml", chart("umbrella") + needs);
    sandbox.write("umbrella/values.yaml", "apps: {env: prod}");
    sandbox.write(
        "argocd/root.yaml",
        application("root", json!({"path": "umbrella"})),
    );
    assert_eq!(names(sandbox.rollcast("apps")), ["root", "shop-prod"]);
}

#[test]
fn an_exclude_starts_at_the_repository_for_its_applications_too() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/apps/shop/app.yaml", example("nginx"));
    sandbox.write("repo/apps/shop/bad.yaml", "apiVersion: v1\nkind: [\n");
    sandbox.write("repo/other/kustomization.yaml", "resources: []");
    let source = json!({"path": "apps/shop"});
    sandbox.write("repo/argocd/shop.yaml", application("shop", source));
    sandbox.rollcast("plan repo").exits(2);
    let plan = sandbox.rollcast("plan repo --exclude apps/shop/bad.yaml");
    plan.output().has("storefront");
}

#[test]
#[ignore = "needs kustomize"]
fn an_exclude_leaves_out_an_overlay_as_it_does_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    let app = |name| application(name, json!({"path": "shop"}));
    sandbox.write("apps/one.yaml", app("one"));
    sandbox.write("apps/old/two.yaml", app("two"));
    sandbox.write("apps/old/built/three.yaml", app("three"));
    sandbox.write(
        "apps/old/built/kustomization.yaml",
        "resources: [three.yaml]",
    );
    assert_eq!(
        names(sandbox.rollcast("apps apps --exclude old/*")),
        ["one"]
    );
}

#[test]
#[ignore = "needs helm"]
fn the_list_of_apps_tells_a_broken_one_from_one_that_is_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write("good/app.yaml", example("nginx"));
    sandbox.write(
        "bad/Chart.yaml",
        "{apiVersion: v2, name: bad, version: 1.0.0}",
    );
    sandbox.write("bad/templates/app.yaml", example("nginx") + "{{ if }}");
    let listed = sandbox.rollcast("apps").output();
    listed.has("Broken bad").has("1 broken").lacks("skipped");
}

#[test]
fn what_another_build_reads_through_a_link_or_a_dependency_is_no_app() {
    let sandbox = Sandbox::new();
    let needs =
        |path| format!("{CHART}dependencies: [{{name: chart, repository: 'file://{path}'}}]");
    sandbox.write("part/Chart.yaml", CHART);
    sandbox.write("whole/Chart.yaml", needs("../part"));
    sandbox.write("whole/example/Chart.yaml", needs(".."));
    sandbox.write("real/kustomization.yaml", "resources: []\n");
    sandbox.link("base", "real");
    sandbox.write("overlay/kustomization.yaml", "resources: [../base]\n");
    assert_eq!(names(sandbox.rollcast("apps")), ["overlay", "whole"]);
}

#[test]
fn a_link_that_an_overlay_builds_is_not_said_to_be_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write("shared/kustomization.yaml", "resources: []\n");
    sandbox.write("repo/overlay/kustomization.yaml", "resources: [../base]\n");
    sandbox.link("repo/base", "shared");
    let listed = sandbox.rollcast("apps repo").exits(0);
    listed.stderr.lacks("follows no link");
}

#[test]
fn a_json_file_that_only_mentions_a_kind_has_none() {
    let sandbox = two_apps();
    sandbox.write("apps/alb/settings.json", r#"{"theme": {"kind": "dark"}}"#);
    sandbox.rollcast("check").exits(1).stdout.has("half-formed");
}

#[test]
fn an_applications_name_leads_no_file_out_of_the_tree() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", example("nginx"));
    let elsewhere = sandbox.path("elsewhere");
    let application = application(&elsewhere.to_string_lossy(), json!({"path": "shop"}));
    sandbox.write("argocd/shop.yaml", application);
    sandbox.rollcast("render --out out").exits(0);
    assert!(!elsewhere.exists());
    assert!(
        sandbox
            .files("out")
            .keys()
            .any(|file| file.contains("storefront"))
    );
    sandbox.rollcast("diff --out out").exits(0);
}
