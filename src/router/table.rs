//! Every router, in the order in which the controller calls them, and what each supports.

use serde_json::Value;

use super::{Opened, Router, Setup, alb, gateway, istio, nginx, traefik, unrendered};
use crate::{
    model::{App, CanaryRollout, Failure, json::Json},
    timeline::Quirks,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    HeaderRoutes,
    MirrorRoutes,
    ExperimentWeights,
    PingPong,
    MaxWeight,
}

use Feature::{ExperimentWeights, HeaderRoutes, MaxWeight, MirrorRoutes, PingPong};

/// Each weight in an object: a few words that say which, and its value.
pub type Weights = Vec<(String, String)>;

pub struct RouterKind {
    /// The keys that lead from `trafficRouting` to its settings.
    path: &'static [&'static str],
    title: &'static str,
    features: &'static [Feature],
    open: fn(&Setup) -> Opened,
    /// Reads the weights back from an object that it wrote, for the summary of a diff.
    weights: fn(&Value) -> Weights,
}

const fn unrendered(
    path: &'static [&'static str],
    title: &'static str,
    features: &'static [Feature],
) -> RouterKind {
    RouterKind {
        path,
        title,
        features,
        open: unrendered::open,
        weights: |_| Vec::new(),
    }
}

const PLUGINS: &str = "plugins";

static ROUTERS: [RouterKind; 9] = [
    RouterKind {
        path: &["istio"],
        title: "Istio",
        features: &[HeaderRoutes, MirrorRoutes, ExperimentWeights, PingPong],
        open: istio::open,
        weights: istio::weights,
    },
    RouterKind {
        path: &["nginx"],
        title: "nginx",
        features: &[MaxWeight],
        open: nginx::open,
        weights: nginx::weights,
    },
    RouterKind {
        path: &["alb"],
        title: "ALB",
        features: &[HeaderRoutes, ExperimentWeights, PingPong],
        open: alb::open,
        weights: alb::weights,
    },
    unrendered(&["smi"], "SMI", &[ExperimentWeights]),
    unrendered(&["ambassador"], "Ambassador", &[]),
    unrendered(&["appMesh"], "App Mesh", &[]),
    RouterKind {
        path: &["traefik"],
        title: "Traefik",
        features: &[],
        open: traefik::open,
        weights: traefik::weights,
    },
    unrendered(&["apisix"], "APISIX", &[HeaderRoutes]),
    RouterKind {
        path: &[PLUGINS, "argoproj-labs/gatewayAPI"],
        title: "Gateway API",
        features: &[HeaderRoutes, ExperimentWeights],
        open: gateway::open,
        weights: gateway::weights,
    },
];

/// Nothing is known of these, so they get the benefit of the doubt.
static OTHER_PLUGIN: RouterKind = unrendered(
    &[PLUGINS],
    "",
    &[
        HeaderRoutes,
        MirrorRoutes,
        ExperimentWeights,
        PingPong,
        MaxWeight,
    ],
);

/// A router that a Rollout has settings for.
pub struct Chosen<'a> {
    kind: &'static RouterKind,
    path: Vec<&'a str>,
    config: &'a Value,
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

    pub fn is_plugin(&self) -> bool {
        self.path[0] == PLUGINS
    }

    /// Whether the router acts on a feature.
    pub fn supports(&self, feature: Feature) -> bool {
        self.kind.features.contains(&feature)
    }

    /// Whether this router gets a feature past the controller's validation, which cannot see into a plugin.
    pub fn permits(&self, feature: Feature, quirks: Quirks) -> bool {
        match self.is_plugin() {
            true => quirks.plugins_take_all_features || !matches!(feature, MirrorRoutes | PingPong),
            false => self.supports(feature),
        }
    }

    pub fn open(
        &self,
        rollout: &CanaryRollout,
        app: &App,
        quirks: Quirks,
    ) -> Result<Box<dyn Router>, Failure> {
        (self.kind.open)(&Setup {
            rollout,
            app,
            quirks,
            path: &self.path,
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

/// The weights that any router wrote into an object.
pub fn weights(object: &Value) -> Weights {
    ROUTERS
        .iter()
        .flat_map(|kind| (kind.weights)(object))
        .collect()
}
