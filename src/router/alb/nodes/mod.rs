//! Label selectors in `target-node-labels`. The stock controller reads only equalities, so the rest
//! of a selector becomes one marker label that is named after it.

mod census;
mod check;
mod runbook;

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub use census::Census;
pub use check::check;
pub use runbook::{Runbook, runbooks};

use super::{
    balancer::Member,
    config::{INGRESS_CONTROLLER, NODE_LABELS as ALB, entries, pairs},
};
use crate::{
    model::{
        Key, Kind, Object, Result, Rule, annotation, names,
        selector::{Requirement, Selector, Test},
        short_hash,
    },
    router::Installed,
};

const NLB: &str = "service.beta.kubernetes.io/aws-load-balancer-target-node-labels";

/// An annotation that holds a selector, or could.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub object: &'a Object,
    pub key: &'static str,
}

pub struct Lowered {
    pub selector: Selector,
    /// The annotation as the stock controller is to get it.
    pub value: String,
    pub marker: Option<Marker>,
}

pub struct Marker {
    pub key: String,
    /// The requirements that it stands for.
    pub remainder: Selector,
}

/// The selectors that an object has.
pub fn sites(object: &Object) -> impl Iterator<Item = Site<'_>> {
    let keys: &[_] = match &object.key.kind {
        kind if *kind == Kind::SERVICE => &[ALB, NLB],
        kind if *kind == Kind::INGRESS => &[ALB],
        _ => &[],
    };
    keys.iter()
        .filter(|key| object.annotation(key).is_some())
        .map(move |key| Site { object, key })
}

/// The object as the stock controller must get it. A selector that stops `build` stays, with its
/// finding.
pub fn lower(object: Object) -> Object {
    let mut built = object.clone();
    for site in sites(&object) {
        if let Ok(lowered) = site.deployable() {
            built.annotate(site.key, &lowered.value);
        }
    }
    built
}

/// For `zone=a,zone=b`, the `zone in (a,b)` that was meant.
fn repeated_equality(selector: &Selector) -> Option<Requirement> {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    for requirement in &selector.0 {
        let of_key = values.entry(&requirement.key).or_default();
        of_key.extend(requirement.equals().map(str::to_owned));
    }
    let (key, values) = values.into_iter().find(|(_, values)| values.len() > 1)?;
    Some(Requirement {
        key: key.clone(),
        test: Test::In(values),
    })
}

impl Site<'_> {
    pub fn text(&self) -> &str {
        self.object.annotation(self.key).unwrap_or_default()
    }

    pub fn read(&self) -> Result<Lowered> {
        let invalid = |message: String, remedy: &str| {
            let place = self.object.annotation_place(self.key);
            Rule::NodeSelectorInvalid.at(place, message, remedy)
        };
        let text = match is_stock(self.text()) {
            true => Vec::from_iter(entries(self.text())).join(","),
            false => self.text().into(),
        };
        let selector = text.parse::<Selector>().map_err(|why| {
            let remedy = "write it like `pool=edge, zone notin (a,b), !spot`";
            invalid(format!("this is not a label selector: {why}"), remedy)
        })?;
        if let Some(meant) = repeated_equality(&selector) {
            let message = format!(
                "`{}` is given several values: the controller keeps the last, \
                 and a selector matches no node",
                meant.key
            );
            return Err(invalid(
                message,
                &format!("for any of them write `{meant}`"),
            ));
        }
        if let Some(key) = selector.contradiction() {
            let message =
                format!("the requirements on `{key}` contradict each other, so no node can match");
            return Err(invalid(message, "remove one of them"));
        }
        let mut lowered = Lowered::of(selector);
        if is_stock(self.text()) {
            lowered.value = self.text().into();
        }
        Ok(lowered)
    }

    pub fn deployable(&self) -> Result<Lowered> {
        let lowered = self.read()?;
        self.check_labelled(&lowered).map(|()| lowered)
    }

    fn check_labelled(&self, lowered: &Lowered) -> Result<()> {
        let Some(marker) = lowered
            .marker
            .as_ref()
            .filter(|marker| !self.is_labelled(marker))
        else {
            return Ok(());
        };
        let message = "`build` refuses this selector until nodes carry its marker label, \
            as it would empty the target group";
        let remedy = format!(
            "label the nodes as `rollcast nodes` says, then annotate {} `{}: {}`",
            self.object.key,
            annotation::NODES_LABELLED,
            marker.key
        );
        Err(Rule::NodesUnlabelled.at(self.object.annotation_place(self.key), message, remedy))
    }

    fn is_labelled(&self, marker: &Marker) -> bool {
        let stated = self
            .object
            .annotation(annotation::NODES_LABELLED)
            .unwrap_or_default();
        annotation::entries(stated).any(|entry| entry == marker.key || entry == marker.label())
    }
}

/// Whether the stock controller reads the text as the selector that it is.
fn is_stock(text: &str) -> bool {
    let is_label = |(key, value)| names::is_label_key(key) && names::is_label_value(value);
    pairs(text).all(|pair| pair.is_some_and(is_label))
}

/// The stock controller knows only the first.
fn equalities_and_rest(selector: &Selector) -> (Vec<Requirement>, Vec<Requirement>) {
    let all = selector.0.iter().cloned();
    all.partition(|one| one.equals().is_some())
}

impl Marker {
    const VALUE: &str = "true";

    fn label(&self) -> String {
        format!("{}={}", self.key, Marker::VALUE)
    }
}

impl Lowered {
    fn of(selector: Selector) -> Lowered {
        let (mut kept, rest) = equalities_and_rest(&selector);
        // Nodes and manifests store the marker, so this recipe never changes.
        let remainder = Selector(BTreeSet::from_iter(rest).into_iter().collect());
        let marker = (!remainder.0.is_empty()).then(|| Marker {
            key: format!("rollcast/nodes-{}", short_hash(&remainder.to_string())),
            remainder,
        });
        kept.extend(marker.iter().map(|marker| Requirement {
            key: marker.key.clone(),
            test: Test::In([Marker::VALUE.into()].into()),
        }));
        Lowered {
            selector,
            value: Selector(kept).to_string(),
            marker,
        }
    }
}

/// Which Ingresses and Services have pods as targets, and which have nodes.
pub struct TargetTypes {
    ip: HashSet<Key>,
    instance: HashSet<Key>,
}

impl TargetTypes {
    pub fn of(installed: &Installed) -> TargetTypes {
        let mut types = TargetTypes {
            ip: HashSet::new(),
            instance: HashSet::new(),
        };
        for member in installed
            .deployed
            .ingresses_of(&INGRESS_CONTROLLER)
            .map(Member::new)
        {
            let ingress = &member.owned.ingress.key;
            for (target, ..) in member.targets() {
                let service = ingress.sibling(Kind::SERVICE, &target.service);
                let is_ip = member.target_type(installed.app.get(&service)) == Some("ip");
                if is_ip {
                    &mut types.ip
                } else {
                    &mut types.instance
                }
                .extend([ingress.clone(), service]);
            }
        }
        types
    }

    /// With `ip` targets the controller never reads the annotation.
    pub fn ignores(&self, site: Site) -> bool {
        let object = site.object;
        let setting = |name| {
            site.object.annotation(&format!(
                "service.beta.kubernetes.io/aws-load-balancer-{name}"
            ))
        };
        match site.key {
            NLB => setting("nlb-target-type") == Some("ip") || setting("type") == Some("nlb-ip"),
            _ if self.instance.contains(&object.key) => false,
            _ => {
                let target_type = format!("{}/target-type", INGRESS_CONTROLLER.prefix);
                self.ip.contains(&object.key) || object.annotation(&target_type) == Some("ip")
            }
        }
    }

    /// Where a selector would act on an object that has none.
    fn vacant_site<'a>(&self, object: &'a Object) -> Option<Site<'a>> {
        let is_nlb = object.key.kind == Kind::SERVICE
            && (object.value["spec"]["loadBalancerClass"] == "service.k8s.aws/nlb"
                || object
                    .annotations()
                    .as_object()
                    .is_some_and(|all| all.keys().any(|key| key.contains("/aws-load-balancer-"))));
        let is_alb = object.key.kind == Kind::INGRESS && self.instance.contains(&object.key);
        let key = if is_nlb { NLB } else { ALB };
        ((is_nlb || is_alb) && object.annotation(key).is_none())
            .then_some(Site { object, key })
            .filter(|site| !self.ignores(*site))
    }
}
