//! The objects that are deployed together. References resolve, and duplicates are judged, inside
//! one app.

use std::{collections::HashMap, sync::Arc};

use super::{
    AppName, Application, Autoscaler, Key, Kind, Object, Place, Problem, Result, Rule, json::Json,
    names, well_known::DEFAULT_REPLICAS, words,
};

#[derive(Clone)]
pub struct App {
    pub name: AppName,
    /// In the order read.
    pub objects: Vec<Object>,
    /// What was wrong with the text, but did not keep it from being read.
    pub flaws: Vec<Problem>,
    /// The Argo CD Application that the app was found by.
    pub application: Option<Object>,
    /// It is a dump, or is synced onto one, so a stated size is the one that runs.
    pub has_live_sizes: bool,
    /// By the object that each scales.
    autoscalers: HashMap<Key, Autoscaler>,
    by_key: foldhash::HashMap<Key, usize>,
    by_kind: foldhash::HashMap<Kind, Vec<usize>>,
    /// The earlier and the later object of each pair with one key.
    duplicates: Vec<(usize, usize)>,
}

impl App {
    pub fn new(name: AppName, objects: Vec<Object>, flaws: Vec<Problem>) -> App {
        let mut by_key = foldhash::HashMap::default();
        let mut by_kind = foldhash::HashMap::<_, Vec<_>>::default();
        let mut duplicates = Vec::new();
        let mut autoscalers = HashMap::new();
        for (index, object) in objects.iter().enumerate() {
            if object.key.name.is_empty() {
                continue;
            }
            if let Some(&first) = by_key.get(&object.key) {
                duplicates.push((first, index));
                continue;
            }
            by_key.insert(object.key.clone(), index);
            by_kind
                .entry(object.key.kind.clone())
                .or_default()
                .push(index);
            if let Some(autoscaler) = Autoscaler::read(object) {
                let first: Option<&Autoscaler> = autoscalers.get(&autoscaler.target);
                if first.is_none_or(|first| !first.is_written() && autoscaler.is_written()) {
                    autoscalers.insert(autoscaler.target.clone(), autoscaler);
                }
            }
        }
        App {
            name,
            objects,
            flaws,
            application: None,
            has_live_sizes: false,
            autoscalers,
            by_key,
            by_kind,
            duplicates,
        }
    }

    /// The app with some objects replaced, each by any number of others.
    pub fn replace(mut self, mut replacements: HashMap<Key, Vec<Object>>) -> App {
        if replacements.is_empty() {
            return self;
        }
        let replaced = |object: Object| {
            replacements
                .remove(&object.key)
                .unwrap_or_else(|| vec![object])
        };
        let objects = std::mem::take(&mut self.objects).into_iter();
        self.with_objects(objects.flat_map(replaced).collect())
    }

    /// The same app, made of other objects.
    pub fn with_objects(&self, objects: Vec<Object>) -> App {
        App {
            application: self.application.clone(),
            has_live_sizes: self.has_live_sizes,
            ..App::new(self.name.clone(), objects, self.flaws.clone())
        }
    }

    /// What decides an object's size.
    pub fn autoscaler(&self, target: &Key) -> Option<&Autoscaler> {
        self.autoscalers.get(target)
    }

    /// The autoscaler that may take a workload away from this size.
    pub fn resizer(&self, workload: &Key, size: u64) -> Option<&Autoscaler> {
        self.autoscaler(workload).filter(|one| one.may_resize(size))
    }

    /// The pods of a workload that states no `replicas`.
    pub fn default_size(&self, workload: &Key) -> u32 {
        self.autoscaler(workload)
            .map_or(DEFAULT_REPLICAS, |autoscaler| autoscaler.min)
    }

    /// The fewest pods that a workload is known to run. One at 0 may rest there, under any
    /// autoscaler.
    pub fn fewest_pods(&self, workload: &Object) -> u64 {
        let least = self.default_size(&workload.key).into();
        match workload.value.at("spec.replicas").as_u64() {
            Some(stated) if stated == 0 || self.has_live_sizes => stated,
            stated => stated.unwrap_or(least).max(least),
        }
    }

    /// The `replicas` that every sync writes to a workload again.
    pub fn replicas_in_git(&self, workload: &Object) -> Option<u64> {
        let stated = workload.origin.value.at("spec.replicas").as_u64();
        stated.filter(|_| !self.keeps_replicas(workload))
    }

    /// Whether Argo CD leaves a workload's `replicas` as the cluster has it.
    pub fn keeps_replicas(&self, workload: &Object) -> bool {
        self.keeps_key(workload, "spec", "replicas")
    }

    /// The same for any key of one of an object's maps.
    pub fn keeps_key(&self, object: &Object, map: &str, key: &str) -> bool {
        Application::of(object, self).is_some_and(|own| own.keeps_key(object, map, key))
    }

    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.by_key.get(key).map(|&index| &self.objects[index])
    }

    pub fn all(&self, kind: &Kind) -> impl Iterator<Item = &Object> + Clone + use<'_> {
        self.by_kind
            .get(kind)
            .into_iter()
            .flatten()
            .map(|&index| &self.objects[index])
    }

    /// The object that this one was read or made from, if that is given twice.
    pub fn doubled_source_of(&self, object: &Object) -> Option<&Key> {
        let mut firsts = self
            .duplicates
            .iter()
            .map(|&(first, _)| &self.objects[first]);
        let source = firsts.find(|first| Arc::ptr_eq(&first.origin, &object.origin))?;
        Some(&source.key)
    }

    /// Each object that is given again, with the problem that says so.
    pub fn duplicates(&self) -> impl Iterator<Item = (&Key, Problem)> {
        self.duplicates.iter().map(|&(first, again)| {
            let first = &self.objects[first];
            let again = &self.objects[again];
            let message = format!(
                "{} is given twice, and only the one applied last would count",
                again.key
            );
            let remedy = "remove one, or leave its file out with --exclude";
            let problem = Rule::DuplicateObject.at(again.place("metadata.name"), message, remedy);
            (
                &again.key,
                problem.see(first.place("metadata.name"), "first given here"),
            )
        })
    }

    /// The object that a field of `from` names, or the likeliest reason why there is none.
    pub fn resolve(
        &self,
        key: &Key,
        from: &Object,
        place: impl FnOnce() -> Place,
    ) -> Result<&Object> {
        self.get(key)
            .ok_or_else(|| self.missing(key, from, place()))
    }

    fn missing(&self, key: &Key, from: &Object, place: Place) -> Problem {
        let Key {
            kind,
            namespace,
            name,
        } = key;
        if let Some(namesake) = self.all(kind).find(|object| object.key.name == *name) {
            return in_another_namespace(key, from, namesake, place);
        }
        let message = format!("there is no {kind} named `{name}`");
        let nearby = self
            .all(kind)
            .filter(|object| object.key.namespace == *namespace);
        let mut renamings = names::with_affixes(name, &from.key.name);
        let renamed = renamings.find_map(|name| self.get(&key.sibling(kind.clone(), &name)));
        let ends_alike = |object: &&Object| !name.is_empty() && object.key.name.ends_with(&**name);
        if let Some(renamed) = renamed.or_else(|| nearby.clone().find(ends_alike)) {
            let remedy = format!(
                "write `{}`; if Kustomize added the affix, it does not rename inside a Rollout \
                 unless told to by a `nameReference` under `configurations`",
                renamed.key.name
            );
            let problem = Rule::MissingObject.at(place, message, remedy);
            return problem.see(
                renamed.place("metadata.name"),
                "only a prefix or suffix differs",
            );
        }
        let names = nearby.map(|object| &*object.key.name);
        let remedy = match names.clone().next() {
            Some(_) => format!(
                "add it to the input, or name one that is there: {}",
                words::list(names)
            ),
            None => format!("add it to the input, which has no {kind} in namespace `{namespace}`"),
        };
        Rule::MissingObject.at(place, message, remedy)
    }
}

fn in_another_namespace(key: &Key, from: &Object, namesake: &Object, place: Place) -> Problem {
    let wanted = &key.namespace;
    let found = &namesake.key.namespace;
    let problem = if from.origin.has_namespace && namesake.origin.has_namespace {
        let message = format!(
            "{key} is in namespace `{found}`, and the controller looks for it in `{wanted}`"
        );
        Rule::MissingObject.at(place, message, "put both in one namespace")
    } else {
        let (silent, stated) = if namesake.origin.has_namespace {
            (from, found)
        } else {
            (namesake, wanted)
        };
        namespace_unstated(silent, key, stated, place)
    };
    problem.see(
        namesake.place("metadata.namespace"),
        "the object that is meant",
    )
}

/// An object that states no namespace is taken to be in the default one, and `key` is in `stated`.
pub fn namespace_unstated(silent: &Object, key: &Key, stated: &str, place: Place) -> Problem {
    let message = format!(
        "{} states no namespace, so {key} is found only if the app is deployed to `{stated}`",
        silent.key
    );
    let remedy = format!("state the namespace, or pass `--namespace {stated}`");
    Rule::NamespaceUnstated.at(place, message, remedy)
}
