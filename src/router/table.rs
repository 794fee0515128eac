//! Every router, in the order in which the controller calls them, and what each supports.

use serde_json::Value;

pub use super::alb::nodes;
use super::{
    Feature::{self, ExperimentWeights, HeaderRoutes, MaxWeight, MirrorRoutes, PingPong},
    Installed, ListedRule, Opened, RouterKind, Setup, Weights, alb, ambassador, app_mesh, gateway,
    istio,
    kind::{self, PLUGINS},
    nginx, traefik,
};
use crate::{
    model::{App, CanaryRollout, Object, Report, json::Json},
    timeline::Quirks,
    traffic::{Balancer, Deployed, IngressController},
};

static ROUTERS: &[RouterKind] = &[
    istio::ROUTER,
    nginx::ROUTER,
    alb::ROUTER,
    RouterKind {
        is_mesh: true,
        ..RouterKind::unrendered(&["smi"], "SMI", &[ExperimentWeights])
    },
    ambassador::ROUTER,
    app_mesh::ROUTER,
    traefik::ROUTER,
    RouterKind::unrendered(&["apisix"], "APISIX", &[HeaderRoutes]),
    gateway::ROUTER,
];

/// Nothing is known of these, so they get the benefit of the doubt.
static OTHER_PLUGIN: RouterKind = RouterKind {
    is_mesh: true,
    ..RouterKind::unrendered(
        &[PLUGINS],
        "",
        &[
            HeaderRoutes,
            MirrorRoutes,
            ExperimentWeights,
            PingPong,
            MaxWeight,
        ],
    )
};

/// A router that a Rollout has settings for.
pub struct Chosen<'a> {
    kind: &'static RouterKind,
    path: Vec<&'a str>,
    config: &'a Value,
}

/// The fields of `trafficRouting` that choose a router.
#[cfg(test)]
pub fn fields() -> impl Iterator<Item = &'static str> {
    ROUTERS.iter().map(|kind| kind.path[0])
}

pub fn chosen(rollout: &CanaryRollout) -> Vec<Chosen<'_>> {
    let known = ROUTERS.iter().filter_map(|kind| {
        let (first, rest) = kind.path.split_first()?;
        let config = rest
            .iter()
            .try_fold(rollout.canary.routing(first)?, |value, key| value.get(key))?;
        Some(Chosen {
            kind,
            path: kind.path.to_vec(),
            config,
        })
    });
    let plugins = rollout
        .canary
        .routing(PLUGINS)
        .into_iter()
        .flat_map(Json::entries);
    let plugins = plugins.map(|(name, config)| Chosen {
        kind: &OTHER_PLUGIN,
        path: vec![PLUGINS, name],
        config,
    });
    known
        .chain(plugins.filter(|plugin| ROUTERS.iter().all(|kind| kind.path != plugin.path)))
        .collect()
}

impl Chosen<'_> {
    pub fn title(&self) -> String {
        if self.kind.title.is_empty() {
            format!("plugin {}", self.path[1])
        } else {
            self.kind.title.into()
        }
    }

    pub fn resources(&self) -> Vec<&'static str> {
        (self.kind.resources)(self.config)
    }

    pub fn is_mesh(&self) -> bool {
        self.kind.is_mesh
    }

    pub fn is_plugin(&self) -> bool {
        kind::is_plugin(&self.path)
    }

    /// Whether the router acts on a feature.
    pub fn supports(&self, feature: Feature) -> bool {
        self.kind.features.contains(&feature)
    }

    /// Whether this router gets a feature past the controller's validation, which cannot see into a
    /// plugin.
    pub fn permits(&self, feature: Feature, quirks: Quirks) -> bool {
        match self.is_plugin() {
            true => quirks.plugins_take_all_features || !matches!(feature, MirrorRoutes | PingPong),
            false => self.supports(feature),
        }
    }

    pub fn open(&self, rollout: &CanaryRollout, app: &App, quirks: Quirks) -> Opened {
        (self.kind.open)(&Setup {
            rollout,
            app,
            quirks,
            path: &self.path,
            features: self.kind.features,
            config: self.config,
        })
    }
}

/// The routers that act on a feature.
pub fn supporting(feature: Feature) -> impl Iterator<Item = &'static str> {
    ROUTERS
        .iter()
        .filter(move |kind| kind.features.contains(&feature))
        .map(|kind| kind.title)
}

/// Takes out the weights that any router wrote into an object.
pub fn take_weights(object: &mut Value) -> Weights {
    ROUTERS
        .iter()
        .flat_map(|kind| (kind.take_weights)(object))
        .collect()
}

/// The rules that an object makes, if its router lists them.
pub fn rules(object: &Value) -> Vec<ListedRule> {
    ROUTERS
        .iter()
        .flat_map(|kind| (kind.rules)(object))
        .collect()
}

pub fn ingress_controllers() -> Vec<&'static IngressController> {
    ROUTERS
        .iter()
        .filter_map(|kind| kind.ingress_controller)
        .collect()
}

/// Every load balancer that the objects make.
pub fn balancers(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    ROUTERS
        .iter()
        .flat_map(|kind| (kind.balancers)(deployed))
        .collect()
}

pub fn check(installed: &Installed, report: &mut Report) {
    for kind in ROUTERS {
        (kind.check)(installed, report);
    }
}

/// The app as the routers' extensions rewrite it, for each Rollout that opts in and `is_wanted`.
pub fn prepare(app: App, is_wanted: &dyn Fn(&Object) -> bool) -> App {
    ROUTERS
        .iter()
        .fold(app, |app, kind| (kind.prepare)(app, is_wanted))
}

/// The object as stock controllers must get it.
pub fn lower(object: Object) -> Object {
    ROUTERS
        .iter()
        .fold(object, |object, kind| (kind.lower)(object))
}
