//! The commands that put a selector into effect, in their safe order, and those that undo it.

use std::collections::BTreeSet;

use super::{Census, Lowered, Site, TargetTypes, sites};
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
        if lowered.selector.contradiction().is_some()
            || census
                .as_ref()
                .is_some_and(|census| census.registered.is_empty())
        {
            let message = format!(
                "`{text}` leaves {} no node, which would empty its target groups",
                site.object.key
            );
            let reasons = census
                .iter()
                .flat_map(|census| &census.left_out)
                .map(|(name, why)| format!("{name} {why}"));
            let remedy = if nodes.is_some() {
                format!("widen the selector: {}", words::list(reasons))
            } else {
                "widen the selector".into()
            };
            return Err(Problem::new(message, remedy).at(site.object.annotation_place(site.key)));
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
        let Lowered { value, marker, .. } = &self.lowered;
        if self.text != site.text() {
            self.edit.push((site.key, self.text.clone()));
        }
        let mut annotations = vec![format!("{}={value}", site.key)];
        if let Some(marker) = marker {
            let label = format!("{}=true", marker.key);
            self.commands.push((
                "label the nodes",
                kubectl([
                    "label",
                    "nodes",
                    "-l",
                    &marker.remainder.to_string(),
                    &label,
                    "--overwrite",
                ]),
            ));
            if let Some(census) = self
                .census
                .as_ref()
                .filter(|census| !census.wrongly_marked.is_empty())
            {
                let removal = format!("{}-", marker.key);
                let names = census.wrongly_marked.iter().map(String::as_str);
                self.commands.push((
                    "unlabel those that no longer match",
                    kubectl(
                        ["label", "nodes", "--"]
                            .into_iter()
                            .chain(names)
                            .chain([&*removal]),
                    ),
                ));
            }
            // A Service may have a second selector, whose marker stays.
            let others = sites(site.object)
                .filter(|other| other.key != site.key)
                .filter_map(|other| {
                    other
                        .read()
                        .ok()?
                        .marker
                        .filter(|marker| other.is_labelled(marker))
                });
            let labelled = others
                .map(|marker| marker.key)
                .chain([marker.key.clone()])
                .collect::<Vec<_>>()
                .join(",");
            annotations.push(format!("{}={labelled}", annotation::NODES_LABELLED));
            self.edit.extend(
                (!site.is_labelled(marker)).then_some((annotation::NODES_LABELLED, labelled)),
            );
        }
        self.commands.push((
            "verify: these are the targets, so go on only if there are enough",
            kubectl(["get", "nodes", "-l", value, "-L", ZONE]),
        ));
        if value == site.text() {
            return;
        }
        self.commands.push((
            "switch the live object, if the commit cannot wait",
            annotate(site.object, &annotations),
        ));
        // With no earlier selector to go back to, the undo keeps only the equalities.
        let equalities = Selector(
            written
                .selector
                .0
                .iter()
                .filter(|one| one.equals().is_some())
                .cloned()
                .collect(),
        );
        let before = if written.value == *value {
            equalities.to_string()
        } else {
            written.value.clone()
        };
        let is_absent = site.object.annotation(site.key).is_none();
        self.undo.push(annotate(
            site.object,
            &[if is_absent {
                format!("{}-", site.key)
            } else {
                format!("{}={before}", site.key)
            }],
        ));
        if let Some(older) = written.marker.as_ref().filter(|_| written.value != *value) {
            let relabel = [
                "label",
                "nodes",
                "-l",
                &older.remainder.to_string(),
                &format!("{}=true", older.key),
                "--overwrite",
            ];
            self.undo.insert(0, kubectl(relabel));
        }
    }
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
    let key = &object.key;
    let target = format!(
        "{}/{}",
        object.value["kind"].text().to_lowercase(),
        object.key.name
    );
    let namespace = ["--namespace", &*key.namespace]
        .into_iter()
        .filter(|_| object.origin.has_namespace);
    kubectl(
        ["annotate", &target, "--overwrite"]
            .into_iter()
            .chain(namespace)
            .chain(annotations.iter().map(String::as_str)),
    )
}

/// A command line, quoted for a POSIX shell.
fn kubectl<'w>(arguments: impl IntoIterator<Item = &'w str>) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_./=,".contains(c))
    };
    let quoted = arguments.into_iter().map(|word| {
        if is_plain(word) {
            word.into()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    });
    ["kubectl".into()]
        .into_iter()
        .chain(quoted)
        .collect::<Vec<_>>()
        .join(" ")
}
