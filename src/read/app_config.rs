//! One app as a command gets it: its description, how it was found, and what is assumed of it.

use std::{collections::BTreeSet, path::PathBuf};

use super::{Built, Description, Root, argocd::plugin::Parameters};
use crate::model::{Application, Failure, Object, Place, Rule, Scenario, Side, Version, words};

/// The apps of an input.
#[derive(Default)]
pub struct Listing {
    pub apps: Vec<AppConfig>,
    /// The output folder, if the input names one.
    pub out: Option<PathBuf>,
    /// The root of the repository, as a search has found it.
    pub top: Option<PathBuf>,
    /// What the user should know about the search.
    pub notes: Vec<String>,
}

#[derive(Clone, Default)]
pub struct AppConfig {
    pub description: Description,
    /// Where the repository defines it.
    pub place: Option<Place>,
    /// None for an app that the user named. Only such an app's failure fails the whole run.
    pub discovered: Option<Discovered>,
    /// Set if its Application names rollcast's plugin: the controller that the plugin assumes.
    pub plugin_controller: Option<Version>,
    /// The parameters that it gives that plugin.
    pub plugin: Parameters,
    pub controller: Option<Version>,
    pub scenarios: Vec<Scenario>,
    pub ignore: Vec<Rule>,
    pub replicas: Option<u32>,
    pub stable: Option<Side>,
    /// That of `--stable`.
    pub given_stable: Option<Side>,
}

#[derive(Clone, Default)]
pub struct Discovered {
    pub application: Option<Object>,
    /// In its place, the ApplicationSet that gave none.
    pub unread_set: Option<Object>,
    /// As people know them: paths from the top of the repository, or URLs.
    pub sources: Vec<String>,
    /// Why it cannot be built, where the search has learned that.
    pub obstacle: Option<Failure>,
    /// What was assumed in order to build it here.
    pub notes: Vec<String>,
    /// Each `targetRevision` that is neither this branch nor the trunk.
    pub pinned: BTreeSet<String>,
    /// If it is left out, other apps may be missing too.
    pub may_make_apps: bool,
}

impl From<Description> for AppConfig {
    fn from(description: Description) -> AppConfig {
        AppConfig {
            description,
            ..AppConfig::default()
        }
    }
}

impl AppConfig {
    /// The rules that are ignored for this app, given those of a flag.
    pub fn ignored_with(&self, flagged: &[Rule]) -> Vec<Rule> {
        [flagged, &self.ignore].concat()
    }

    pub fn application(&self) -> Option<&Object> {
        self.discovered.as_ref()?.application.as_ref()
    }

    /// The Application, or the ApplicationSet that could not be read.
    pub fn definition(&self) -> Option<&Object> {
        self.application()
            .or(self.discovered.as_ref()?.unread_set.as_ref())
    }

    /// Whether it may make other apps, which the search could not learn.
    pub fn hides_apps(&self) -> bool {
        let found = self.discovered.as_ref();
        found.is_some_and(|found| found.may_make_apps && found.obstacle.is_some())
    }

    /// The revisions that Argo CD syncs, where the working tree only stands in for them.
    pub fn pinned(&self) -> Option<String> {
        let pinned = &self.discovered.as_ref()?.pinned;
        (!pinned.is_empty()).then(|| words::list(pinned))
    }

    pub fn cluster(&self) -> Option<&str> {
        let object = self.application()?;
        Application { object }.cluster()
    }

    pub fn obstacle(&self) -> Option<&Failure> {
        self.discovered.as_ref()?.obstacle.as_ref()
    }

    /// The app once it is gone: it has no objects, and nothing that could fail to be built.
    pub fn absent(&self) -> AppConfig {
        AppConfig {
            description: Description {
                name: self.description.name.clone(),
                ..Description::default()
            },
            discovered: self.discovered.clone().map(|found| Discovered {
                obstacle: None,
                ..found
            }),
            plugin: Parameters::default(),
            ..self.clone()
        }
    }

    /// Whether the same files would give both apps the same objects.
    pub fn is_built_like(&self, other: &AppConfig) -> bool {
        let application = |app: &AppConfig| app.application().map(|own| own.value.clone());
        let obstacle = |app: &AppConfig| app.obstacle().map(Failure::summary);
        self.description == other.description
            && application(self) == application(other)
            && obstacle(self) == obstacle(other)
    }

    /// Whether the same objects would get the same plan and findings in both apps.
    pub fn is_judged_like(&self, other: &AppConfig) -> bool {
        let AppConfig {
            description: _,
            place: _,
            discovered: _,
            scenarios: _,
            plugin_controller,
            plugin,
            controller,
            ignore,
            replicas,
            stable,
            given_stable: _,
        } = self;
        let settings = |app: &AppConfig| {
            let application = app.application().map(|object| Application { object });
            application.map(Application::settings)
        };
        settings(self) == settings(other)
            && *plugin_controller == other.plugin_controller
            && *plugin == other.plugin
            && *controller == other.controller
            && *ignore == other.ignore
            && *replicas == other.replicas
            && *stable == other.stable
    }

    pub fn build(&self, root: &Root) -> Result<Built, Failure> {
        self.obstacle().cloned().map_or(Ok(()), Err)?;
        let mut built = super::build(root, &self.description)?;
        built.app.application = self.application().cloned();
        Ok(built)
    }

    /// What keeps the app from being built, as far as that is quick to tell.
    pub fn check(&self, root: &Root) -> Result<(), Failure> {
        self.obstacle().cloned().map_or(Ok(()), Err)?;
        super::check(root, &self.description)
    }
}
