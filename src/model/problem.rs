//! What is wrong, where, and what to do about it. Problems are data; `output` styles them.

use std::{fmt::Display, ops::Deref};

use super::{AppName, Place, Rule};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Problem(Box<Detail>);

#[derive(Clone, Debug)]
pub struct Detail {
    pub message: String,
    pub remedy: String,
    pub place: Option<Place>,
    /// Other places that take part, each with a few words on how.
    pub related: Vec<(Place, String)>,
    /// Set where the manifests break a rule, so that `check` reports a finding and goes on.
    pub rule: Option<Rule>,
    /// YAML that carries out the remedy.
    pub block: Option<String>,
    /// What another program said.
    pub quote: Option<String>,
    /// Nothing is wrong with the app, but rollcast cannot build it here. One that was discovered is
    /// then skipped.
    pub is_skip: bool,
}

impl Problem {
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Problem {
        Problem(Box::new(Detail {
            message: message.into(),
            remedy: remedy.into(),
            place: None,
            related: Vec::new(),
            rule: None,
            block: None,
            quote: None,
            is_skip: false,
        }))
    }

    pub fn at(mut self, place: Place) -> Problem {
        self.0.place = Some(place);
        self
    }

    pub fn see(mut self, place: Place, label: impl Into<String>) -> Problem {
        self.0.related.push((place, label.into()));
        self
    }

    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Problem {
        self.0.remedy = remedy.into();
        self
    }

    pub fn pasting(mut self, block: String) -> Problem {
        self.0.block = Some(block);
        self
    }

    /// The remedy, and below it any block to paste.
    pub fn advice(&self) -> String {
        self.advice_with(str::to_owned)
    }

    /// The same, with the remedy and each line of the block escaped.
    pub fn advice_with(&self, escape: impl Fn(&str) -> String) -> String {
        let remedy = escape(&self.remedy);
        match &self.block {
            Some(block) => {
                let lines = Vec::from_iter(block.split('\n').map(escape));
                format!("{remedy}:\n{}", lines.join("\n"))
            }
            None => remedy,
        }
    }

    pub fn quoting(mut self, text: impl Into<String>) -> Problem {
        self.0.quote = Some(text.into());
        self
    }

    pub fn skipping(mut self) -> Problem {
        self.0.is_skip = true;
        self
    }

    /// Says first what the message is about: a file or an app.
    pub fn about(mut self, subject: &str) -> Problem {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }
}

impl Deref for Problem {
    type Target = Detail;

    fn deref(&self) -> &Detail {
        &self.0
    }
}

impl Rule {
    /// A breach of this rule.
    pub fn at(
        self,
        place: Place,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Problem {
        let mut problem = Problem::new(message, remedy).at(place);
        problem.0.rule = Some(self);
        problem
    }

    /// A fault for which the controller refuses the Rollout.
    pub fn refusal(self, place: Place, what: impl Display, remedy: impl Into<String>) -> Problem {
        let message = format!("{what}, so the controller refuses the Rollout");
        self.at(place, message, remedy)
    }

    /// A breach that the rule's own remedy mends.
    pub fn breach(self, place: Place, message: impl Into<String>) -> Problem {
        self.at(place, message, self.remedy())
    }

    /// The rule's own remedy as a finding words it, so that the advice is written once.
    pub fn remedy(self) -> String {
        let mut remedy = self.info().remedy.trim_end_matches('.').to_owned();
        remedy[..1].make_ascii_lowercase();
        remedy
    }
}

/// Every problem that kept a job from being done.
#[derive(Clone, Debug, Default)]
pub struct Failure(pub Vec<Problem>);

impl Failure {
    /// All the values, or all the problems: one broken item does not hide the others.
    pub fn gather<T, E: Into<Failure>>(
        results: impl IntoIterator<Item = Result<T, E>>,
    ) -> Result<Vec<T>, Self> {
        let mut values = Vec::new();
        let mut problems = Vec::new();
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(failure) => problems.extend(failure.into().0),
            }
        }
        Failure::of(problems).map(|()| values)
    }

    pub fn is_skip(&self) -> bool {
        self.0.iter().all(|problem| problem.is_skip)
    }

    /// The first problem and its remedy, on one line.
    pub fn summary(&self) -> String {
        let first = self.0.first();
        first
            .map(|problem| format!("{}; {}", problem.message, problem.remedy))
            .unwrap_or_default()
    }

    /// Says first which app each message is about.
    pub fn about(self, app: &AppName) -> Failure {
        let Some(name) = app.given() else {
            return self;
        };
        Failure(
            self.0
                .into_iter()
                .map(|problem| problem.about(name))
                .collect(),
        )
    }

    /// Gives a place to each problem that has none.
    pub fn or_at(mut self, place: &Place) -> Failure {
        for problem in &mut self.0 {
            problem.0.place.get_or_insert_with(|| place.clone());
        }
        self
    }

    /// Fails if there is any problem.
    pub fn of(problems: impl IntoIterator<Item = Problem>) -> Result<(), Failure> {
        let problems: Vec<_> = problems.into_iter().collect();
        if problems.is_empty() {
            Ok(())
        } else {
            Err(Failure(problems))
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Failure {
        Failure(vec![problem])
    }
}
