//! Which controller serves an Ingress. Manifests seldom say, so the Rollouts and the class names
//! are the evidence.

use foldhash::HashMap;

use crate::model::{
    App, CanaryRollout, Key, Kind, Object, Place, Problem, Rule, ingress,
    json::{Json, SMALL_MAP},
};

/// How to know the Ingresses of one controller.
pub struct IngressController {
    /// Its usual class, and its key in `trafficRouting`.
    pub name: &'static str,
    /// Words that mark a class with that name in it as another vendor's.
    pub namesakes: &'static [&'static str],
    /// `spec.controller` of its IngressClass.
    pub id: &'static str,
    /// The usual prefix of its annotations.
    pub prefix: &'static str,
    /// It runs as pods, which a mesh can take in.
    pub may_have_sidecar: bool,
    pub named_by: fn(&CanaryRollout) -> Option<NamedIngresses>,
}

/// The Ingresses that a Rollout gives to a controller, and the prefix that it writes annotations
/// with.
pub struct NamedIngresses {
    pub keys: Vec<Key>,
    pub prefix: String,
}

#[derive(Clone)]
struct Owner {
    controller: &'static str,
    prefix: String,
}

#[derive(Clone)]
pub struct Owners {
    controllers: Vec<&'static IngressController>,
    named: HashMap<Key, Owner>,
    /// None for a class of some other controller.
    classes: HashMap<String, Option<Owner>>,
    /// What each IngressClass of the app says.
    declared: HashMap<String, Option<&'static IngressController>>,
}

/// An Ingress as its controller reads it.
#[derive(Clone, Copy)]
pub struct OwnedIngress<'a> {
    pub ingress: &'a Object,
    pub prefix: &'a str,
}

impl<'a> OwnedIngress<'a> {
    pub fn setting(&self, name: &str) -> Option<&'a str> {
        if self.ingress.annotations().as_object()?.len() > SMALL_MAP {
            return self.ingress.annotation(&self.key_of(name));
        }
        let found = self.settings().find(|(own, _)| *own == name);
        found.map(|(_, value)| value)
    }

    fn key_of(&self, name: &str) -> String {
        format!("{}/{name}", self.prefix)
    }

    /// Each annotation under the controller's prefix, by the rest of its key.
    pub fn settings(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let prefix = self.prefix;
        self.ingress
            .annotations()
            .entries()
            .filter_map(move |(key, value)| {
                Some((
                    key.strip_prefix(prefix)?.strip_prefix('/')?,
                    value.as_str()?,
                ))
            })
    }

    /// A boolean setting, as Go's `ParseBool` reads it.
    pub fn flag(&self, name: &str) -> Option<bool> {
        match self.setting(name)? {
            "true" | "True" | "TRUE" | "t" | "T" | "1" => Some(true),
            "false" | "False" | "FALSE" | "f" | "F" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn setting_place(&self, name: &str) -> Place {
        self.ingress.annotation_place(&self.key_of(name))
    }
}

impl Owners {
    pub fn of<'a>(
        app: &App,
        rollouts: impl Iterator<Item = &'a CanaryRollout>,
        controllers: Vec<&'static IngressController>,
    ) -> Owners {
        let mut owners = Owners {
            controllers,
            named: HashMap::default(),
            classes: HashMap::default(),
            declared: HashMap::default(),
        };
        for class in app.all(&Kind::INGRESS_CLASS) {
            let id = class.value.at("spec.controller").text();
            let controller = owners.controllers.iter().find(|one| one.id == id).copied();
            owners
                .declared
                .insert(class.key.name.to_string(), controller);
            let owner = controller.map(|controller| Owner {
                controller: controller.name,
                prefix: controller.prefix.into(),
            });
            owners.classes.insert(class.key.name.to_string(), owner);
        }
        for rollout in rollouts {
            for controller in owners.controllers.clone() {
                if let Some(named) = (controller.named_by)(rollout) {
                    owners.add(controller, named, app);
                }
            }
        }
        owners
    }

    /// The controller gets these Ingresses, and all others of their classes.
    fn add(&mut self, controller: &IngressController, named: NamedIngresses, app: &App) {
        let owner = Owner {
            controller: controller.name,
            prefix: named.prefix,
        };
        for key in named.keys {
            if let Some(class) = app.get(&key).map(ingress::class)
                && self
                    .by_class(class)
                    .is_none_or(|known| known.name == controller.name)
            {
                self.classes.insert(class.into(), Some(owner.clone()));
            }
            self.named.insert(key, owner.clone());
        }
    }

    /// The controller that the app's IngressClass gives a class, or else that its name does.
    fn by_class(&self, class: &str) -> Option<&'static IngressController> {
        let declared = self.declared.get(class).copied();
        declared.unwrap_or_else(|| self.by_name(class))
    }

    /// The controller that a class such as `NAME` or `NAME-internal` stands for.
    fn by_name(&self, class: &str) -> Option<&'static IngressController> {
        let words = || class.split(['-', '.']);
        let named = |word| self.controllers.iter().find(|one| one.name == word);
        let controller = *words().find_map(named)?;
        words()
            .all(|word| !controller.namesakes.contains(&word))
            .then_some(controller)
    }

    /// With no class, the prefix of an annotation tells.
    fn by_annotations(&self, ingress: &Object) -> Option<&'static IngressController> {
        if !ingress::class(ingress).is_empty() {
            return None;
        }
        let mut annotations = ingress.annotations().entries();
        annotations.find_map(|(key, _)| {
            let (prefix, _) = key.split_once('/')?;
            self.controllers
                .iter()
                .find(|one| one.prefix == prefix)
                .copied()
        })
    }

    /// The controller's name, and the prefix that it reads.
    fn owner(&self, ingress: &Object) -> Option<(&str, &str)> {
        if let Some(owner) = self.named.get(&ingress.key) {
            return Some((owner.controller, &owner.prefix));
        }
        let class = ingress::class(ingress);
        let guessed = match (self.by_annotations(ingress), self.classes.get(class)) {
            (Some(controller), _) => controller,
            (None, Some(owner)) => {
                return owner
                    .as_ref()
                    .map(|owner| (owner.controller, &*owner.prefix));
            }
            (None, None) => self.by_name(class)?,
        };
        Some((guessed.name, guessed.prefix))
    }

    /// The controller that serves an Ingress, if a router models it.
    pub fn controller_of(&self, ingress: &Object) -> Option<&'static IngressController> {
        let (name, _) = self.owner(ingress)?;
        self.controllers
            .iter()
            .find(|one| one.name == name)
            .copied()
    }

    pub(super) fn owned_by<'a>(
        &'a self,
        controller: &IngressController,
        ingress: &'a Object,
    ) -> Option<OwnedIngress<'a>> {
        let (name, prefix) = self.owner(ingress)?;
        (name == controller.name).then_some(OwnedIngress { ingress, prefix })
    }

    /// A Rollout gives this Ingress to the controller `own`, and its class is another's.
    pub fn wrong_class(&self, object: &Object, own: &IngressController) -> Option<Problem> {
        let class = ingress::class(object);
        let other = self
            .by_class(class)
            .filter(|other| other.name != own.name)?;
        let message = format!(
            "this Ingress has the class `{class}`, whose controller does not read the weights \
             that the {} router writes",
            own.name
        );
        let remedy = format!("use `trafficRouting.{}`, or change the class", other.name);
        Some(Rule::RouterIgnores.at(ingress::class_place(object), message, remedy))
    }
}
