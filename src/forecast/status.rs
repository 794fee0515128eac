//! Why a Rollout in a dump waits or is stuck, as its status, its Pods and its analyses tell.

use std::collections::BTreeMap;

use super::dump::Owned;
use crate::{
    model::{Kind, Object, json::Json, template::HASH_LABEL, words},
    timeline::KnownRevision,
};

const ANALYSIS_RUN: Kind = Kind::new("argoproj.io", "AnalysisRun");

/// The reasons for which a container waits that no amount of waiting mends.
const LASTING_FAULTS: [&str; 6] = [
    "CrashLoopBackOff",
    "ImagePullBackOff",
    "ErrImagePull",
    "InvalidImageName",
    "CreateContainerConfigError",
    "CreateContainerError",
];

/// There is always a first sentence, which gives the phase.
pub fn sentences(
    rollout: &Object,
    replica_sets: &[&Object],
    revisions: &[KnownRevision],
    owned: &Owned,
) -> Vec<String> {
    let mut sentences = vec![phase(rollout)];
    for replica_set in replica_sets {
        let hash = &replica_set.value.at("metadata.labels")[HASH_LABEL];
        let Some(known) = revisions.iter().find(|known| *hash == known.hash) else {
            continue;
        };
        let mut counts = BTreeMap::new();
        for reason in owned
            .pods_of(replica_set)
            .into_iter()
            .filter_map(why_unready)
        {
            *counts.entry(reason).or_insert(0) += 1;
        }
        for (reason, count) in counts {
            sentences.push(format!(
                "{} of {}: {reason}",
                words::count(count, "pod"),
                known.name
            ));
        }
        let conditions = replica_set.value.at("status.conditions").items();
        if let Some(failure) = conditions
            .iter()
            .find(|condition| condition["type"] == "ReplicaFailure")
        {
            sentences.push(format!(
                "the pods of {} cannot be created: {}",
                known.name,
                failure["message"].text()
            ));
        }
    }
    let is_current = |run: &&Object| {
        run.value.at("metadata.labels")[HASH_LABEL] == *rollout.value.at("status.currentPodHash")
    };
    sentences.extend(
        owned
            .by(&rollout.key, ANALYSIS_RUN)
            .into_iter()
            .filter(is_current)
            .filter_map(analysis),
    );
    sentences
}

fn phase(rollout: &Object) -> String {
    let status = &rollout.value["status"];
    let phase = status["phase"].as_str().unwrap_or("Progressing");
    let since = match status["pauseConditions"].items().first() {
        Some(pause) => &pause["startTime"],
        None => &status["abortedAt"],
    };
    let since = since
        .as_str()
        .map(|time| format!(" since {time}"))
        .unwrap_or_default();
    match status["message"].text() {
        "" => format!("{phase}{since}"),
        message => format!("{phase}{since}: {message}"),
    }
}

/// A run that has passed has nothing to say. Its messages are left out, as they can quote a
/// provider's address with its token.
fn analysis(run: &Object) -> Option<String> {
    let status = &run.value["status"];
    let phase = status["phase"]
        .as_str()
        .filter(|phase| *phase != "Successful")?;
    let metrics = status["metricResults"].items().iter().map(|metric| {
        let counts = ["successful", "failed", "inconclusive", "error"].into_iter();
        let counts =
            counts.filter_map(|outcome| Some(format!("{} {outcome}", metric[outcome].as_u64()?)));
        let counts: Vec<_> = counts.collect();
        let counts = match counts.is_empty() {
            true => "no measurement yet".into(),
            false => counts.join(", "),
        };
        format!("; {} has {counts}", metric["name"].text())
    });
    Some(format!(
        "{} is {phase}{}",
        run.key,
        metrics.collect::<String>()
    ))
}

fn why_unready(pod: &Object) -> Option<&str> {
    let status = &pod.value["status"];
    let failed = |kind: &str| {
        status["conditions"]
            .items()
            .iter()
            .find(|condition| condition["type"] == kind && condition["status"] == "False")
    };
    let containers = ["initContainerStatuses", "containerStatuses"]
        .into_iter()
        .flat_map(|field| status[field].items());
    let mut waits =
        containers.filter_map(|container| container.at("state.waiting.reason").as_str());
    waits
        .next()
        .or_else(|| failed("PodScheduled")?["reason"].as_str())
        .or_else(|| failed("Ready").map(|_| "not ready"))
}

/// Whether the dump's Pods show that none of a ReplicaSet's will turn ready.
pub fn is_crashing(replica_set: &Object, owned: &Owned) -> bool {
    let is_faulty =
        |pod: &Object| why_unready(pod).is_some_and(|why| LASTING_FAULTS.contains(&why));
    let available = replica_set.value.at("status.availableReplicas").as_u64();
    available.unwrap_or(0) == 0 && owned.pods_of(replica_set).into_iter().any(is_faulty)
}
