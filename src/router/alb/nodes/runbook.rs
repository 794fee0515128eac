//! The commands that put a selector into effect, in their safe order, and those that undo it.

use std::collections::BTreeSet;

use super::{Census, Lowered, Marker, Site, TargetTypes, equalities_and_rest, sites};
use crate::{
    model::{
        Failure, Object, Problem, Result, annotation,
        json::Json,
        names,
        selector::{Requirement, Selector, Test},
        words,
    },
    router::Installed,
};

const ZONE: &str = "topology.kubernetes.io/zone";

pub struct Runbook<'a> {
    pub site: Site<'a>,
    /// The selector as the manifest should have it.
    pub text: String,
    pub lowered: Lowered,
    pub is_ignored: bool,
    pub census: Option<Census>,
    /// Each with its purpose.
    pub commands: Vec<(&'static str, String)>,
    pub undo: Vec<String>,
    /// The annotations to commit.
    pub edit: Vec<(&'static str, String)>,
}

/// One for each selector. With `zones` to exclude, also one for each balancer of nodes that has
/// none yet.
pub fn runbooks<'a>(
    installed: &'a Installed,
    zones: &[String],
    nodes: Option<&[&Object]>,
) -> Result<Vec<Runbook<'a>>, Failure> {
    Failure::of(zones.iter().filter_map(|zone| unknown_zone(zone, nodes)))?;
    let types = TargetTypes::of(installed);
    let vacant = |object| types.vacant_site(object).filter(|_| !zones.is_empty());
    let all = installed
        .app
        .objects
        .iter()
        .flat_map(|object| sites(object).chain(vacant(object)));
    Failure::gather(all.map(|site| Runbook::new(site, types.ignores(site), zones, nodes)))
}

fn unknown_zone(zone: &str, nodes: Option<&[&Object]>) -> Option<Problem> {
    if zone.is_empty() || !names::is_label_value(zone) {
        return Some(Problem::new(
            format!("`{zone}` is not the name of a zone"),
            "write it like `eu-west-1a`",
        ));
    }
    let known: BTreeSet<_> = nodes?
        .iter()
        .filter_map(|node| node.value.at("metadata.labels")[ZONE].as_str())
        .collect();
    (!known.contains(zone)).then(|| {
        Problem::new(
            format!("no node is in the zone `{zone}`"),
            format!("the nodes' zones are: {}", words::list(known)),
        )
    })
}

impl<'a> Runbook<'a> {
    fn new(
        site: Site<'a>,
        is_ignored: bool,
        zones: &[String],
        nodes: Option<&[&Object]>,
    ) -> Result<Runbook<'a>> {
        let written = site.read()?;
        let (text, lowered) = match zones.is_empty() || is_ignored {
            true => (site.text().to_owned(), site.read()?),
            false => {
                let selector = without_zones(written.selector.clone(), zones);
                (selector.to_string(), Lowered::of(selector))
            }
        };
        let is_labelled = lowered
            .marker
            .as_ref()
            .is_some_and(|marker| site.is_labelled(marker));
        let census = nodes
            .filter(|_| !is_ignored)
            .map(|nodes| Census::take(&lowered, is_labelled, nodes));
        let registers_none = census
            .as_ref()
            .is_some_and(|census| census.registered.is_empty());
        if lowered.selector.contradiction().is_some() || registers_none {
            return Err(leaves_no_node(site, &text, census.as_ref()));
        }
        let mut runbook = Runbook {
            site,
            text,
            lowered,
            is_ignored,
            census,
            commands: Vec::new(),
            undo: Vec::new(),
            edit: Vec::new(),
        };
        if !is_ignored {
            runbook.prescribe(&written);
        }
        Ok(runbook)
    }

    /// Nodes get the marker before any annotation names it, and lose it only after none does.
    fn prescribe(&mut self, written: &Lowered) {
        let site = self.site;
        let value = &self.lowered.value;
        if self.text != site.text() {
            self.edit.push((site.key, self.text.clone()));
        }
        let mut annotations = vec![format!("{}={value}", site.key)];
        if let Some(marker) = &self.lowered.marker {
            self.commands.push(("label the nodes", label_nodes(marker)));
            let census = self.census.as_ref();
            if let Some(command) = census.and_then(|census| unlabel_nodes(marker, census)) {
                self.commands
                    .push(("unlabel those that no longer match", command));
            }
            let labelled = markers_in_use(site, marker);
            annotations.push(format!("{}={labelled}", annotation::NODES_LABELLED));
            if !site.is_labelled(marker) {
                self.edit.push((annotation::NODES_LABELLED, labelled));
            }
        }
        self.commands.push((
            "verify: these are the targets, so go on only if there are enough",
            kubectl(["get", "nodes", "-l", value, "-L", ZONE]),
        ));
        if value != site.text() {
            self.commands.push((
                "switch the live object, if the commit cannot wait",
                annotate(site.object, &annotations),
            ));
            self.undo = self.way_back(written);
        }
    }

    fn way_back(&self, written: &Lowered) -> Vec<String> {
        let Site { object, key } = self.site;
        let mut commands = Vec::new();
        let before = if written.value == self.lowered.value {
            // With no earlier selector to go back to, only the equalities stay.
            Selector(equalities_and_rest(&written.selector).0).to_string()
        } else {
            commands.extend(written.marker.as_ref().map(label_nodes));
            written.value.clone()
        };
        let restored = match object.annotation(key) {
            None => format!("{key}-"),
            Some(_) => format!("{key}={before}"),
        };
        commands.push(annotate(object, &[restored]));
        commands
    }
}

fn leaves_no_node(site: Site, selector: &str, census: Option<&Census>) -> Problem {
    let key = &site.object.key;
    let message = format!("`{selector}` leaves {key} no node, which would empty its target groups");
    let mut remedy = "widen the selector".to_owned();
    if let Some(census) = census {
        let reasons = census
            .left_out
            .iter()
            .map(|(name, why)| format!("{name} {why}"));
        remedy += &format!(": {}", words::list(reasons));
    }
    Problem::new(message, remedy).at(site.object.annotation_place(site.key))
}

/// A Service may have a second selector, whose marker stays.
fn markers_in_use(site: Site, own: &Marker) -> String {
    let labelled = |other: Site| {
        let marker = other.read().ok()?.marker?;
        other.is_labelled(&marker).then_some(marker.key)
    };
    let others = sites(site.object).filter(|other| other.key != site.key);
    let mut keys: Vec<_> = others.filter_map(labelled).collect();
    keys.push(own.key.clone());
    keys.join(",")
}

fn label_nodes(marker: &Marker) -> String {
    let selector = marker.remainder.to_string();
    let label = marker.label();
    kubectl(["label", "nodes", "-l", &selector, &label, "--overwrite"])
}

fn unlabel_nodes(marker: &Marker, census: &Census) -> Option<String> {
    if census.wrongly_marked.is_empty() {
        return None;
    }
    let removal = format!("{}-", marker.key);
    let mut arguments = vec!["label", "nodes", "--"];
    arguments.extend(census.wrongly_marked.iter().map(String::as_str));
    arguments.push(&removal);
    Some(kubectl(arguments))
}

fn without_zones(mut selector: Selector, zones: &[String]) -> Selector {
    let mut is_narrowed = false;
    for requirement in selector
        .0
        .iter_mut()
        .filter(|requirement| requirement.key == ZONE)
    {
        match &mut requirement.test {
            Test::In(allowed) => allowed.retain(|zone| !zones.contains(zone)),
            Test::NotIn(excluded) => excluded.extend(zones.iter().cloned()),
            _ => continue,
        }
        is_narrowed = true;
    }
    if !is_narrowed {
        selector.0.push(Requirement {
            key: ZONE.into(),
            test: Test::NotIn(zones.iter().cloned().collect()),
        });
    }
    selector
}

fn annotate(object: &Object, annotations: &[String]) -> String {
    let kind = object.value["kind"].text().to_lowercase();
    let target = format!("{kind}/{}", object.key.name);
    let mut arguments = vec!["annotate", &target, "--overwrite"];
    if object.origin.has_namespace {
        arguments.extend(["--namespace", &object.key.namespace]);
    }
    arguments.extend(annotations.iter().map(String::as_str));
    kubectl(arguments)
}

fn kubectl<'w>(arguments: impl IntoIterator<Item = &'w str>) -> String {
    let quoted: Vec<_> = arguments.into_iter().map(words::for_shell).collect();
    format!("kubectl {}", quoted.join(" "))
}
