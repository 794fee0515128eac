//! AnalysisTemplates and ClusterAnalysisTemplates.

use serde::Deserialize;

use super::{Argument, MetricPattern, MetricSpec};
use crate::model::{App, Key, Kind, Object, Place, Result, json::without_nulls};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateRef {
    pub template_name: String,
    pub cluster_scope: bool,
}

impl TemplateRef {
    /// Every name is looked up in the Rollout's namespace, even one in a cluster's template.
    pub fn find<'a>(&self, rollout: &Key, app: &'a App) -> Option<&'a Object> {
        let kind = match self.cluster_scope {
            true => Kind::CLUSTER_TEMPLATE,
            false => Template::KIND,
        };
        app.get(&rollout.sibling(kind, &self.template_name))
    }
}

#[derive(Clone, Debug)]
pub struct Template {
    pub object: Object,
    pub spec: TemplateSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateSpec {
    pub metrics: Vec<MetricSpec>,
    pub args: Vec<Argument>,
    pub templates: Vec<TemplateRef>,
    pub dry_run: Vec<MetricPattern>,
    pub measurement_retention: Vec<MetricPattern>,
}

impl Template {
    pub const KIND: Kind = Kind::new("argoproj.io", "AnalysisTemplate");

    pub fn read(object: &Object) -> Result<Template> {
        let written = without_nulls(&object.value["spec"]);
        let spec: Option<TemplateSpec> = Place::read(|| object.place("spec"), &written)?;
        Ok(Template {
            object: object.clone(),
            spec: spec.unwrap_or_default(),
        })
    }
}
