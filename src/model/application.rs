//! The Argo CD Application that deploys an app: what its syncs read and ignore, and their options.

use globset::{Glob, GlobBuilder};
use serde_json::{Value, json};

use super::{
    App, Kind, Object, Place, annotation,
    field_filter::FieldFilter,
    json::Json,
    well_known::{LOCAL_NAME, LOCAL_SERVER},
};

const SOURCES: &str = "spec.sources";
/// Of these, the first that is set counts.
const SINGLE_SOURCES: [&str; 2] = ["spec.sourceHydrator.drySource", "spec.source"];

#[derive(Clone, Copy)]
pub struct Application<'a> {
    pub object: &'a Object,
}

/// What `ignoreDifferences` says about one object.
#[derive(Default)]
pub struct Ignored {
    filters: Vec<FieldFilter>,
    /// It also ignores what some field manager writes.
    has_managers: bool,
    /// The expressions with more of jq than `FieldFilter` reads.
    unread: Vec<String>,
    /// The first entry that is about the object.
    pub entry: Option<usize>,
}

impl<'a> Application<'a> {
    pub const KIND: Kind = Kind::new("argoproj.io", "Application");
    /// A sync copies the ignored fields from the cluster into what it applies.
    pub const RESPECT: &'static str = "RespectIgnoreDifferences=true";
    /// A sync leaves alone the objects that show no difference.
    pub const ONLY_OUT_OF_SYNC: &'static str = "ApplyOutOfSyncOnly=true";
    /// The option for an ignored key of a map. With the other, the key lands with the object's next edit.
    pub const KEEPS_KEYS: &'static str = Application::RESPECT;

    /// The Application that the app was found by, or else the only one among the app's own objects
    /// that may deploy the object. What a plugin is told is read only in the search, so one with a
    /// plugin is not taken from the objects.
    pub fn of(object: &Object, app: &'a App) -> Option<Application<'a>> {
        if let Some(object) = &app.application {
            return Some(Application { object });
        }
        let may_deploy = |application: &Application| {
            let is_elsewhere = object.origin.has_namespace
                && application
                    .namespace()
                    .is_some_and(|own| own != &*object.key.namespace);
            let sources = application.sources();
            let is_pulled = |(source, _): &(&Value, _)| Application::chart_of(source).is_some();
            let has_folder = |(source, _): &(&Value, _)| Application::folder_of(source).is_some();
            let deploys_only_charts =
                sources.iter().any(is_pulled) && !sources.iter().any(has_folder);
            !is_elsewhere && !deploys_only_charts
        };
        let all = app
            .all(&Application::KIND)
            .map(|object| Application { object });
        let mut candidates = all.filter(may_deploy);
        let only = candidates.next().filter(|_| candidates.next().is_none())?;
        let has_plugin = |(source, _): &(&Value, _)| !source["plugin"].is_null();
        (!only.sources().iter().any(has_plugin)).then_some(only)
    }

    /// That of the objects which state none.
    pub fn namespace(self) -> Option<&'a str> {
        self.destination("namespace")
    }

    /// Its address, or the name of one whose address only Argo CD knows.
    pub fn cluster(self) -> Option<&'a str> {
        match self.destination("server").or(self.destination("name")) {
            Some(LOCAL_NAME) => Some(LOCAL_SERVER),
            cluster => cluster,
        }
    }

    fn destination(self, field: &str) -> Option<&'a str> {
        let value = self.object.value.at("spec.destination")[field].as_str();
        value.filter(|text| !text.is_empty())
    }

    /// Each source with its place. A list of sources wins over the single one.
    pub fn sources(self) -> Vec<(&'a Value, Place)> {
        let object = self.object;
        let list = object.value.at(SOURCES).items();
        if list.is_empty() {
            let single = SINGLE_SOURCES.map(|field| (object.value.at(field), object.place(field)));
            return Vec::from_iter(single.into_iter().find(|(source, _)| source.is_object()));
        }
        let placed = |(index, source)| (source, object.place(SOURCES).index(index));
        list.iter().enumerate().map(placed).collect()
    }

    /// As Argo CD reads a glob, where `**` is no more than `*`.
    pub fn glob(text: &str) -> Result<Glob, globset::Error> {
        let text = text.replace("**", "*");
        GlobBuilder::new(&text).empty_alternates(true).build()
    }

    /// The chart that a source pulls from a registry, in place of a folder of a repository.
    pub fn chart_of(source: &Value) -> Option<&str> {
        source["chart"].as_str().filter(|chart| !chart.is_empty())
    }

    /// The folder of a repository that a source deploys. A chart wins over it.
    pub fn folder_of(source: &Value) -> Option<&str> {
        let path = source["path"].as_str().filter(|path| !path.is_empty());
        path.filter(|_| Application::chart_of(source).is_none())
    }

    /// What decides how the app's objects are synced and checked, wherever they come from.
    pub fn settings(self) -> Value {
        let ignore = self.object.annotation(annotation::IGNORE);
        let mut settings = json!({"spec": self.object.value["spec"], "ignore": ignore});
        for field in SINGLE_SOURCES.into_iter().chain([SOURCES]) {
            settings.map_at(field).clear();
        }
        settings
    }

    /// The place of a sync option in its list, if it is set.
    pub fn option(self, option: &str) -> Option<usize> {
        let options = self.object.value.at("spec.syncPolicy.syncOptions");
        options.items().iter().position(|set| set == option)
    }

    pub fn self_heals(self) -> bool {
        self.automates("selfHeal")
    }

    /// Whether an object that leaves Git is pruned by the sync that brings another, before that one
    /// is healthy.
    pub fn prunes_before(self, leaving: &Object, coming: &Object) -> bool {
        const WAITS: [&str; 3] = ["PruneLast=true", "Prune=false", "Prune=confirm"];
        let own = leaving.annotation("argocd.argoproj.io/sync-options");
        let has_own = |option| {
            own.unwrap_or_default()
                .split(',')
                .any(|set| set.trim() == option)
        };
        let waits = |option| self.option(option).is_some() || has_own(option);
        self.automates("prune")
            && !Application::is_in_later_wave(leaving, coming)
            && !WAITS.into_iter().any(waits)
    }

    /// Whether a sync comes to one object only once the other is healthy.
    pub fn is_in_later_wave(one: &Object, other: &Object) -> bool {
        let wave = |object: &Object| {
            let written = object.annotation("argocd.argoproj.io/sync-wave");
            written.and_then(|wave| wave.parse().ok()).unwrap_or(0)
        };
        wave(one) > wave(other)
    }

    fn automates(self, setting: &str) -> bool {
        let automated = self.object.value.at("spec.syncPolicy.automated");
        automated[setting] == true && automated["enabled"] != false
    }

    pub fn ignored(self, object: &Object) -> Ignored {
        let mut ignored = Ignored::default();
        let entries = self.object.value.at("spec.ignoreDifferences").items();
        for (index, entry) in entries.iter().enumerate() {
            if !self.is_about(entry, object) {
                continue;
            }
            ignored.entry.get_or_insert(index);
            for pointer in entry["jsonPointers"].items() {
                ignored.filters.extend(FieldFilter::pointer(pointer.text()));
            }
            for expression in entry["jqPathExpressions"].items() {
                match FieldFilter::jq(expression.text()) {
                    Some(filter) => ignored.filters.push(filter),
                    None => ignored.unread.push(expression.text().into()),
                }
            }
            ignored.has_managers |= !entry["managedFieldsManagers"].items().is_empty();
        }
        ignored
    }

    /// The group and the kind are globs. A name or a namespace that is left out means all.
    fn is_about(self, entry: &Value, object: &Object) -> bool {
        // One that was only found among the objects came too late to give them their namespace.
        let namespace = match self.namespace() {
            Some(destination) if !object.origin.has_namespace => destination,
            _ => &object.key.namespace,
        };
        let matches = |field: &str, text: &str| {
            let glob = Application::glob(entry[field].text());
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(text))
        };
        let allows = |field: &str, text| ["", text].contains(&entry[field].text());
        allows("name", &object.key.name)
            && allows("namespace", namespace)
            && matches("kind", object.value["kind"].text())
            && matches("group", object.group())
    }

    /// The option that gives `ignoreDifferences` an effect on syncs. Of the two, the stronger.
    pub fn shield(self) -> Option<&'static str> {
        let mut options = [Application::RESPECT, Application::ONLY_OUT_OF_SYNC].into_iter();
        options.find(|option| self.option(option).is_some())
    }

    /// The part of a manifest that a sync writes, if the object differs nowhere else.
    pub fn landing(self, object: &Object) -> Value {
        let Some(shield) = self.shield() else {
            return (*object.value).clone();
        };
        let mut landing = self.ignored(object).strip(&object.value);
        if shield == Application::RESPECT {
            drop_touched_lists(&object.value, &mut landing);
        }
        landing
    }

    /// Whether every sync leaves a key of one of the object's maps to its other writer.
    pub fn keeps_key(self, object: &Object, map: &str, key: &str) -> bool {
        if self.option(Application::KEEPS_KEYS).is_none() {
            return false;
        }
        let mut stated = object.clone();
        stated.edit().map_at(map).insert(key.into(), 1.into());
        // An entry by field manager is how people give way to an autoscaler or a controller.
        let ignored = self.ignored(object);
        ignored.has_managers
            || ignored.unread.iter().any(|jq| jq.contains(key))
            || self.landing(&stated).at(map)[key].is_null()
    }
}

/// `RESPECT` copies a whole list from the cluster for any ignored field in it.
fn drop_touched_lists(whole: &Value, stripped: &mut Value) {
    match stripped {
        Value::Object(map) => map
            .iter_mut()
            .for_each(|(key, value)| drop_touched_lists(&whole[key], value)),
        Value::Array(_) if stripped != whole => *stripped = Value::Null,
        _ => {}
    }
}

impl Ignored {
    pub fn is_partly_unknown(&self) -> bool {
        self.has_managers || !self.unread.is_empty()
    }

    /// What Argo CD compares of a manifest.
    pub fn strip(&self, manifest: &Value) -> Value {
        let filters = self.filters.iter();
        filters.fold(manifest.clone(), |value, filter| {
            filter.remove_from(&value).unwrap_or(value)
        })
    }
}
