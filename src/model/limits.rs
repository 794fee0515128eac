//! The stated limits. Input past one is refused at once, by the limit's name.

use super::Problem;

/// A size that input may reach and not pass.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    name: &'static str,
    remedy: &'static str,
}

pub const INPUT_BYTES: Limit = Limit {
    most: 64 << 20,
    name: "64 MiB a file or stream",
    remedy: "split the input into smaller files",
};
pub const OBJECTS: Limit = Limit {
    most: 200_000,
    name: "200,000 objects",
    remedy: "list the input as several apps in rollcast.yaml",
};
pub const FILES: Limit = Limit {
    most: 200_000,
    name: "200,000 files in a chart, a kustomization or the search of a glob",
    remedy: "look for links that lead to one folder many times",
};
pub const CHILDREN: Limit = Limit {
    most: 1_000_000,
    name: "1,000,000 keys and values in one list or map",
    remedy: "leave the file out with --exclude: no manifest is that large",
};
pub const VALUES: Limit = Limit {
    most: 10_000_000,
    name: "10 million keys and values in a file",
    remedy: "split the input into smaller files",
};
pub const DEPTH: Limit = Limit {
    most: 128,
    name: "YAML depth 128",
    remedy: "nest the document less deeply",
};
pub const ALIAS_BYTES: Limit = Limit {
    most: 16 << 20,
    name: "16 MiB of alias expansion",
    remedy: "use fewer or smaller anchors",
};
pub const APPS: Limit = Limit {
    most: 50_000,
    name: "50,000 apps in a repository",
    remedy: "list the Applications that matter under `argocd` in rollcast.yaml",
};
pub const APP_DEPTH: Limit = Limit {
    most: 12,
    name: "apps of apps 12 deep",
    remedy: "look for a cycle: an app that makes another like itself, under a new name",
};
pub const STEPS: Limit = Limit {
    most: 1_000,
    name: "1,000 steps",
    remedy: "use fewer steps",
};
pub const REPLICAS: Limit = Limit {
    most: 100_000,
    name: "100,000 replicas",
    remedy: "use fewer replicas",
};
pub const ROUTES: Limit = Limit {
    most: 100,
    name: "100 header and mirror routes in a Rollout",
    remedy: "give one route several matches, or reuse a route's name",
};
pub const SHARERS: Limit = Limit {
    most: 500,
    name: "500 Rollouts that each copy one Ingress",
    remedy: "spread the paths over several Ingresses",
};
pub const ROUNDS: Limit = Limit {
    most: 250_000,
    name: "250,000 rounds of replacing pods",
    remedy: "raise maxSurge or maxUnavailable, or use fewer replicas or steps",
};
pub const APPLICATIONS: Limit = Limit {
    most: 10_000,
    name: "10,000 Applications from one ApplicationSet",
    remedy: "split the set",
};
pub const SET_WORK: Limit = Limit {
    most: 256 << 20,
    name: "256 MiB read and written for one ApplicationSet",
    remedy: "split the set, or loop over less",
};
pub const SET_VALUE: Limit = Limit {
    most: 8 << 20,
    name: "8 MiB a value in an ApplicationSet's template",
    remedy: "make smaller values",
};
pub const TEMPLATE_FUEL: Limit = Limit {
    most: 10_000_000,
    name: "a template's fuel, 10 million instructions",
    remedy: "loop over less",
};
pub const TEMPLATE_BYTES: Limit = Limit {
    most: 64 << 20,
    name: "64 MiB of output from a template",
    remedy: "write less",
};

impl Limit {
    pub fn check(self, size: usize) -> Result<(), Problem> {
        if size > self.most {
            Err(self.passed())
        } else {
            Ok(())
        }
    }

    pub fn passed(self) -> Problem {
        Problem::new(
            format!("the input passes the limit of {}", self.name),
            self.remedy,
        )
    }
}
