//! ApplicationSets, from the files of a repository to a plan.

use crate::support::*;

/// A set that deploys the folder `app` to each cluster, for each file in `teams`.
const SET: &str = "
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: teams, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - git: {repoURL: https://example.com/deploy.git, files: [{path: teams/*.json}]}
          - clusters: {selector: {matchLabels: {tier: '{{ .tier }}'}}}
  template:
    metadata: {name: '{{ .team | lower }}-{{ .name }}'}
    spec:
      source: {repoURL: https://example.com/deploy.git, path: app}
      destination: {server: '{{ .server }}', namespace: '{{ .team | lower }}'}
---
apiVersion: v1
kind: Secret
metadata:
  name: eu
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, tier: prod}
stringData: {name: eu, server: https://eu.example.com, config: hunter2}
";

fn repository(set: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("argocd/set.yaml", set);
    let app = example("nginx").replace("  namespace: shop\n", "");
    sandbox.write("app/app.yaml", app);
    sandbox.write("teams/blue.json", r#"{"team": "Blue", "tier": "prod"}"#);
    sandbox.write("teams/red.json", r#"{"team": "Red", "tier": "test"}"#);
    sandbox
}

#[test]
fn files_and_cluster_secrets_give_the_apps() {
    let plan = repository(SET).rollcast("plan --format json").json();
    let [rollout] = items(&plan["rollouts"]) else {
        panic!("one team has a cluster: {plan}");
    };
    assert_eq!(rollout["app"], "blue-eu");
    assert_eq!(rollout["namespace"], "blue");
}

#[test]
fn a_set_that_cannot_be_expanded_is_listed_with_its_cause() {
    for (template, cause) in [
        ("{{ env `HOME` }}", "no template function `env`"),
        ("{{ fail .config }}", "`fail`"),
        ("{{ repeat 99999999 .name }}", "the limit of 8 MiB"),
    ] {
        let sandbox = repository(&SET.edit("{{ .name }}", template));
        let listed = sandbox.rollcast("apps --format json").json();
        let mut apps = items(&listed["apps"]).iter();
        let set = apps.find(|app| app["name"] == "teams").unwrap();
        let reason = text(&set["skipped"]);
        reason.has(cause).lacks("hunter2");
    }
}

#[test]
#[ignore = "needs helm"]
fn the_set_of_the_manual_gives_a_chart_its_values() {
    let manual = read("docs/application-sets.md");
    let set = manual.split("```").nth(1).unwrap();
    let sandbox = Sandbox::copy_of("examples/repository");
    std::fs::remove_file(sandbox.path("rollcast.yaml")).unwrap();
    sandbox.write("set.yaml", set.trim_start_matches("yaml"));
    let built = sandbox.rollcast("build --app billing-prod").output();
    let values = documents(&sandbox.read("envs/prod/billing.yaml")).remove(0);
    let replicas = crate::build::rollout(&built)["spec"]["replicas"].take();
    assert_eq!(replicas.as_u64().unwrap(), values["replicas"]);
}
