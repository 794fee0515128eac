//! Generates the benchmark's input: realistic apps, half for nginx and half for an ALB.

use std::{fs, path::Path};

use anyhow::Result;

const APP: &str = include_str!("app.yaml");
const STEPS: &str = "        - setWeight: 5
        - pause: {duration: 5m}
        - setWeight: 25
        - pause: {duration: 10m}
        - setWeight: 50
        - pause: {}
        - setWeight: 80
        - pause: {duration: 10m}
";

struct App {
    name: String,
    is_alb: bool,
    number: usize,
    steps: String,
}

impl App {
    fn numbered(number: usize) -> App {
        App {
            name: format!("app-{number:05}"),
            is_alb: number % 2 == 1,
            number,
            steps: STEPS.into(),
        }
    }

    fn fill(&self, template: &str) -> String {
        let [router, class, annotation, port] = match self.is_alb {
            true => [
                "alb: {ingress: $ingress, servicePort: 80}",
                "alb",
                "alb.ingress.kubernetes.io/target-type: ip",
                "name: use-annotation",
            ],
            false => [
                "nginx: {stableIngress: $ingress}",
                "nginx",
                "cert-manager.io/cluster-issuer: production",
                "number: 80",
            ],
        };
        let (team, replicas) = (
            format!("team-{}", self.number % 20),
            (2 + self.number % 30).to_string(),
        );
        let fields = [
            ("$router", router),
            ("$class", class),
            ("$annotation", annotation),
            ("$port", port),
        ];
        let fields = fields.into_iter().chain([
            ("$team", &*team),
            ("$replicas", &replicas),
            ("$steps\n", &self.steps),
        ]);
        fields
            .fold(template.to_owned(), |text, (field, value)| {
                text.replace(field, value)
            })
            .replace("$name", &self.name)
    }

    /// The Rollout, its Services and its Ingress, whose last lines are its paths.
    fn whole(&self) -> String {
        self.fill(APP).replace("$ingress", &self.name)
    }

    fn path(&self, path: &str) -> String {
        let first = &APP[APP.find("          - path: /").unwrap_or_default()..];
        self.fill(&first.replace("path: /", &format!("path: /{path}")))
    }
}

/// `apps/` and its `rollcast.yaml`, the same files as the chart `chart/`, and all of them in `stream.yaml`.
pub fn write_fleet(root: &Path, count: usize) -> Result<()> {
    fs::create_dir_all(root.join("chart/templates"))?;
    fs::write(
        root.join("chart/Chart.yaml"),
        "apiVersion: v2\nname: fleet\nversion: 1.0.0\n",
    )?;
    fs::write(
        root.join("rollcast.yaml"),
        "out: rendered\napps:\n  - glob: apps/*\n",
    )?;
    let mut stream = String::new();
    for app in (0..count).map(App::numbered) {
        let (text, folder) = (app.whole(), root.join("apps").join(&app.name));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("app.yaml"), &text)?;
        fs::write(
            root.join(format!("chart/templates/{}.yaml", app.name)),
            &text,
        )?;
        stream += &format!("---\n{text}");
    }
    Ok(fs::write(root.join("stream.yaml"), stream)?)
}

/// Kustomize apps in `apps/` that all use the component `shared/`, with their `rollcast.yaml`.
pub fn write_overlays(root: &Path, count: usize) -> Result<()> {
    const KUSTOMIZATION: &str = "resources: [app.yaml]\ncomponents: [../../shared]\n";
    const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Rollout}
    patch: |
      - {op: add, path: /spec/template/spec/priorityClassName, value: normal}
";
    fs::create_dir_all(root.join("shared"))?;
    fs::write(root.join("shared/kustomization.yaml"), COMPONENT)?;
    fs::write(root.join("rollcast.yaml"), "apps:\n  - glob: apps/*\n")?;
    for app in (0..count).map(App::numbered) {
        let folder = root.join("apps").join(&app.name);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("app.yaml"), app.whole())?;
        fs::write(folder.join("kustomization.yaml"), KUSTOMIZATION)?;
    }
    Ok(())
}

pub fn with_steps(count: usize) -> String {
    let steps = (0..count)
        .map(|step| format!("        - setWeight: {}\n", 1 + step % 99))
        .collect();
    App {
        steps,
        ..App::numbered(1)
    }
    .whole()
}

pub fn with_nginx_paths(count: usize) -> String {
    with_paths(&App::numbered(0), count)
}

pub fn with_alb_paths(count: usize) -> String {
    with_paths(&App::numbered(1), count)
}

fn with_paths(app: &App, count: usize) -> String {
    app.whole()
        + &(1..count)
            .map(|path| app.path(&path.to_string()))
            .collect::<String>()
}

pub fn with_alb_routes(count: usize) -> String {
    with_routes(App::numbered(1), count)
        .replace("pathType: Prefix", "pathType: ImplementationSpecific")
}

pub fn with_istio_routes(count: usize) -> String {
    let app = with_routes(App::numbered(0), count);
    let app = app.replace(
        "nginx: {stableIngress: app-00000}",
        "istio: {virtualService: {name: shop}}",
    );
    let workload = app
        .rsplit_once("---\n")
        .map_or(&*app, |(workload, _)| workload);
    format!(
        "{workload}---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {{name: shop, namespace: team-0}}
spec:
  hosts: [shop.example.com]
  http:
    - route:
        - {{destination: {{host: app-00000-stable}}, weight: 100}}
        - {{destination: {{host: app-00000-canary}}, weight: 0}}
"
    )
}

/// Each step adds a header route, and none is removed.
fn with_routes(app: App, count: usize) -> String {
    let mut steps = "        - setWeight: 5\n".to_owned();
    let mut names = "trafficRouting:\n        managedRoutes:\n".to_owned();
    for route in 0..count {
        let header = format!("{{headerName: X-Team, headerValue: {{exact: t{route}}}}}");
        steps += &format!("        - setHeaderRoute: {{name: r{route}, match: [{header}]}}\n");
        names += &format!("          - name: r{route}\n");
    }
    App { steps, ..app }
        .whole()
        .replace("trafficRouting:\n", &names)
}

pub fn with_slow_pods(replicas: usize) -> String {
    let steps = "        - setWeight: 1\n        - setWeight: 99\n".repeat(50);
    let app = App {
        steps,
        ..App::numbered(0)
    }
    .whole();
    app.replace("replicas: 2\n", &format!("replicas: {replicas}\n"))
        .replace(
            "trafficRouting:\n        nginx: {stableIngress: app-00000}",
            "maxSurge: 1\n      maxUnavailable: 0",
        )
}

/// Each key of a ConfigMap is written twice, which is a warning.
pub fn with_findings(count: usize) -> String {
    let keys: String = (0..count)
        .map(|key| format!("  k{key}: a\n  k{key}: b\n"))
        .collect();
    let app = App::numbered(0).whole();
    format!("{app}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: twice}}\ndata:\n{keys}")
}

pub fn on_one_nginx_ingress(count: usize) -> String {
    on_one_ingress(0, count)
}

pub fn on_one_alb_ingress(count: usize) -> String {
    on_one_ingress(1, count)
}

/// Apps that are all like the one with this number.
fn on_one_ingress(like: usize, count: usize) -> String {
    let apps: Vec<_> = (0..count)
        .map(|number| App {
            name: format!("app-{number:05}"),
            ..App::numbered(like)
        })
        .collect();
    let workload = APP
        .rsplit_once("---\n")
        .map_or(APP, |(workload, _)| workload);
    let others = apps[1..]
        .iter()
        .map(|app| app.fill(workload).replace("$ingress", &apps[0].name) + "---\n");
    others
        .chain([apps[0].whole()])
        .chain(apps[1..].iter().map(|app| app.path(&app.name)))
        .collect()
}

/// Each has a VirtualService of its own, and all are on the same sidecars.
pub fn in_one_mesh(count: usize) -> String {
    let app = with_istio_routes(1);
    let numbered = |number| {
        let name = format!("app-{number:05}");
        app.replace("app-00000", &name).replace("shop", &name)
    };
    Vec::from_iter((0..count).map(numbered)).join("---\n")
}
