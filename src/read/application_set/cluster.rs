//! The cluster generator: the cluster Secrets in the repository, and the cluster that Argo CD is
//! in.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    Expansion, Result,
    budget::VALUE_BYTES,
    generator,
    parameters::{Parameters, normalize},
};
use crate::model::{
    Object,
    json::Json,
    stored_data,
    well_known::{LOCAL_NAME, LOCAL_SERVER, SECRET_TYPE},
};

impl Expansion<'_> {
    pub(super) fn clusters(&self, fields: &Value) -> Result<Vec<Parameters>> {
        let selector = generator::selector(&fields["selector"])?;
        self.templates
            .budget
            .spend(self.secrets.len() * VALUE_BYTES)?;
        let mut by_name = BTreeMap::new();
        for secret in self.secrets {
            let labels = secret.value.at("metadata.labels");
            if labels[SECRET_TYPE] == "cluster" && selector.matches(labels) {
                by_name.insert(entry(secret, "name"), secret);
            }
        }
        let mut clusters = Vec::new();
        for (name, secret) in &by_name {
            let mut cluster = cluster(name, &entry(secret, "server"), &entry(secret, "project"));
            cluster.insert("metadata".into(), metadata(secret).into());
            clusters.push(cluster);
        }
        // The local cluster needs no Secret, and without a Secret it has no labels to select.
        let has_local = clusters
            .iter()
            .any(|cluster| cluster["server"] == LOCAL_SERVER);
        if selector.0.is_empty() && !has_local {
            clusters.push(cluster(LOCAL_NAME, LOCAL_SERVER, ""));
        }
        let with_values = |cluster| self.with_values(self.shaped(cluster), fields);
        let clusters: Vec<_> = clusters
            .into_iter()
            .map(with_values)
            .collect::<Result<_>>()?;
        if fields["flatList"] == true {
            return Ok(vec![Parameters::from_iter([(
                "clusters".into(),
                clusters.into(),
            )])]);
        }
        Ok(clusters)
    }
}

fn cluster(name: &str, server: &str, project: &str) -> Parameters {
    Parameters::from_iter([
        ("name".into(), name.into()),
        ("nameNormalized".into(), normalize(name).into()),
        ("server".into(), server.into()),
        ("project".into(), project.into()),
    ])
}

fn metadata(secret: &Object) -> Parameters {
    let mut metadata = Parameters::new();
    for field in ["labels", "annotations"] {
        let map = &secret.value["metadata"][field];
        if map.entries().next().is_some() {
            metadata.insert(field.into(), map.clone());
        }
    }
    metadata
}

/// Only a cluster's name, server and project are read, and never its credentials.
fn entry(secret: &Object, key: &str) -> String {
    let stored = stored_data(&secret.value).remove(key).unwrap_or_default();
    let bytes = BASE64_STANDARD.decode(stored.text().trim());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
}
