//! One thing that a change does to a Rollout, and how much a reviewer should mind it.

use serde::Serialize;

use crate::model::{Key, Problem};

/// From the riskiest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    /// The API server refuses the sync.
    Refused,
    /// `check` has an error that the base does not have, or a template in use leaves the app.
    Breaks,
    /// The pods that serve now go, and fewer take their place.
    LosesPods,
    /// A release meets fewer gates, or gates that let more by.
    FewerGates,
    /// A request goes elsewhere.
    Reroutes,
    /// It reaches the stable pods at once, with no step before it.
    Bypasses,
}

#[derive(Clone)]
pub struct Effect {
    /// A short sentence, with no full stop.
    pub text: String,
    pub risk: Option<Risk>,
    /// It says why the revision is new.
    is_reason: bool,
    /// What `check` reports for it.
    pub problem: Option<Problem>,
    /// The object whose edit it tells, if that is not the Rollout.
    pub object: Option<Key>,
}

impl Effect {
    pub fn plain(text: impl Into<String>) -> Effect {
        Effect::new(None, text)
    }

    pub fn new(risk: impl Into<Option<Risk>>, text: impl Into<String>) -> Effect {
        Effect {
            text: text.into(),
            risk: risk.into(),
            is_reason: false,
            problem: None,
            object: None,
        }
    }

    /// An effect that breaks a rule.
    pub fn breach(risk: Risk, problem: Problem) -> Effect {
        let effect = Effect::new(risk, &problem.message);
        Effect {
            problem: Some(problem),
            ..effect
        }
    }

    pub fn about(self, object: &Key) -> Effect {
        Effect {
            object: Some(object.clone()),
            ..self
        }
    }

    pub fn reason(text: String) -> Effect {
        Effect {
            is_reason: true,
            ..Effect::plain(text)
        }
    }

    /// Why the revision is new comes first, and then the riskiest.
    pub fn rank(&self) -> impl Ord + use<> {
        (!self.is_reason, self.risk.is_none(), self.risk)
    }
}
