//! `rollcast render` and `rollcast diff`, which differ only in their last pass.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    rc::Rc,
};

use super::{Done, Outcome, Terminal, input::Input};
use crate::{
    check::Depth,
    forecast::{Forecast, RolloutPlan},
    model::{Failure, FrameName, Problem, Result, Scenario, words},
    output::{
        self,
        diff::{Diff, tally},
        manifests::{self, FrameText},
        tree::{self, Folder, Layout, Lock, Prune},
    },
    pipeline::{self, Job, LeftOut},
    read,
};

/// Write the routing objects of every frame, as files to commit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast render manifests/ --out rendered
  rollcast render manifests/ --weight 25
  rollcast render --prune")]
pub struct RenderArgs {
    /// Print one frame: initial, step-N (or N), full, promoted, or a scenario's round
    #[arg(long, value_name = "FRAME", group = "stdout")]
    step: Option<FrameName>,
    /// Print the first step at this weight, or else this weight as if a step set it
    #[arg(
        long,
        value_name = "W",
        group = "stdout",
        allow_negative_numbers = true
    )]
    weight: Option<i32>,
    /// Print each frame whose objects differ from the one before
    #[arg(long, group = "stdout")]
    all: bool,
    /// For a pre-commit hook: exit 1 if a file changed, or if Git does not track it yet
    #[arg(long, conflicts_with = "stdout")]
    hook: bool,
    #[command(flatten)]
    tree: Tree,
}

/// Show exactly what `render` would change, and exit 1 if anything
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("stdout"), after_help = "\
Examples:
  rollcast diff manifests/ --out rendered
  rollcast diff --prune --format markdown --exit-zero > comment.md")]
pub struct DiffArgs {
    /// How to print the differences
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit 0 even if there are differences
    #[arg(long)]
    exit_zero: bool,
    #[command(flatten)]
    tree: Tree,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

#[derive(clap::Args)]
struct Tree {
    /// The folder of the rendered tree [default: `out` of rollcast.yaml]
    #[arg(long, short, value_name = "DIR", conflicts_with = "stdout")]
    out: Option<PathBuf>,
    /// Also the frames of these scenarios, such as abort@last; with --all, only theirs.
    /// `plan --help` lists all
    #[arg(long, value_delimiter = ',')]
    scenario: Vec<Scenario>,
    /// How the tree holds a frame
    #[arg(long, value_enum, default_value_t, conflicts_with = "stdout")]
    layout: Layout,
    /// Also remove the generated files of Rollouts and apps that are gone
    #[arg(long, conflicts_with_all = ["app", "rollout", "stdout"])]
    prune: bool,
    #[command(flatten)]
    input: Input,
}

pub fn render(args: RenderArgs, terminal: &Terminal) -> Outcome {
    let job = args.tree.input.job(args.tree.out.as_deref())?;
    if args.all || args.step.is_some() || args.weight.is_some() {
        return print(&args, &job, terminal);
    }
    let out = out_of(
        &job,
        "add --out DIR, or print frames with --step FRAME, --weight W or --all",
    )?;
    let (folders, prune) = args.tree.folders(&job, terminal)?;
    let _lock = Lock::to_write(out)?;
    let tree_diff = tree::compare(out, &folders, &prune)?;
    tree::apply(out, &tree_diff)?;
    terminal.tell(&format!(
        "Rendered {} to {}: {}.\n",
        words::count(folders.len(), "Rollout"),
        read::display(out),
        tally(&tree_diff)
    ));
    let is_failing = args.hook && (!tree_diff.changes.is_empty() || is_untracked(out, &folders));
    if is_failing {
        let out = read::display(out);
        terminal.tell(&format!(
            "Review {out}, run `git add {out}`, and commit again.\n"
        ));
    }
    Ok(Done {
        stdout: Vec::new(),
        is_failing,
    })
}

/// pre-commit sees a hook's edits only in the files that Git already tracks.
fn is_untracked(out: &Path, folders: &[Folder]) -> bool {
    let untracked = read::git::untracked(out);
    let mut files = folders.iter().flat_map(|folder| &folder.files);
    files.any(|(path, _)| untracked.contains(path))
}

pub fn diff(args: DiffArgs, terminal: &Terminal) -> Outcome {
    let job = args.tree.input.job(args.tree.out.as_deref())?;
    let out = out_of(&job, "add --out DIR, the folder that `render` writes")?;
    let (folders, prune) = args.tree.folders(&job, terminal)?;
    let _lock = Lock::to_read(out);
    let tree_diff = tree::compare(out, &folders, &prune)?;
    let diff = Diff::new(&tree_diff);
    let is_fresh = tree_diff.changes.is_empty();
    let text = match args.format {
        Format::Text if is_fresh => {
            terminal.tell(&format!(
                "{} is fresh: {}.\n",
                read::display(out),
                tally(&tree_diff)
            ));
            String::new()
        }
        Format::Text => {
            format!(
                "{}\n`rollcast render` would leave {}.\n",
                diff.text(terminal.out),
                tally(&tree_diff)
            )
        }
        Format::Markdown => diff.markdown(&tally(&tree_diff)),
        Format::Json => output::json(&diff),
    };
    Ok(Done {
        stdout: vec![text],
        is_failing: !is_fresh && !args.exit_zero,
    })
}

fn out_of<'a>(job: &'a Job, remedy: &str) -> Result<&'a Path> {
    job.out
        .as_deref()
        .ok_or_else(|| Problem::new("there is no output folder", remedy))
}

impl Tree {
    /// The folders to write, and which other files go.
    fn folders(&self, job: &Job, terminal: &Terminal) -> Result<(Vec<Folder>, Prune), Failure> {
        let apps = job.previews(terminal, Depth::Promotion, |checked, run| {
            pipeline::across(
                &run.scenarios(checked, &self.scenario),
                |(plan, scenarios)| Folder::new(checked, plan, scenarios, self.layout),
            )
        })?;
        let prune = self.prune(job, &apps.left_out, terminal);
        Ok((apps.done.into_iter().flatten().collect(), prune))
    }

    fn prune(&self, job: &Job, left_out: &[LeftOut], terminal: &Terminal) -> Prune {
        let name = |left: &LeftOut| left.app.description.name.clone();
        match left_out.iter().find(|left| left.app.hides_apps()) {
            _ if !self.prune => Prune::Nothing,
            _ if !job.is_repository => Prune::Rollouts,
            None => Prune::AppsBut(left_out.iter().map(name).collect()),
            Some(parent) => {
                let parent = name(parent);
                let note =
                    format!("no app is pruned, since those that {parent} makes are not known");
                terminal.note(&note);
                Prune::Nothing
            }
        }
    }
}

fn print(args: &RenderArgs, job: &Job, terminal: &Terminal) -> Outcome {
    let apps = job.previews(terminal, Depth::Errors, |checked, run| {
        let plans = run.scenarios(checked, &args.tree.scenario);
        for (plan, _) in plans
            .iter()
            .filter(|(plan, _)| plan.routers.is_empty() && plan.keys.is_empty())
        {
            run.note(&format!(
                "{} has no router, and so no routing objects; `rollcast plan` shows its pods",
                plan.rollout.key()
            ));
        }
        pipeline::across(&plans, |(plan, scenarios)| {
            let frames = chosen(args, &checked.forecast, plan, scenarios)?;
            let app = &checked.forecast.app.name;
            Ok(manifests::frames(app, plan.rollout.key(), &frames))
        })
    })?;
    Ok(Done {
        stdout: [manifests::preview_header()]
            .into_iter()
            .chain(apps.done.into_iter().flatten())
            .collect(),
        is_failing: false,
    })
}

/// The frames to print, each after its name.
fn chosen(
    args: &RenderArgs,
    forecast: &Forecast,
    plan: &RolloutPlan,
    scenarios: &[Scenario],
) -> Result<Vec<(String, Rc<FrameText>)>> {
    let wanted = match args.weight.map(|weight| (weight, plan.step_at(weight))) {
        Some((weight, None)) => {
            let text = FrameText::of(&forecast.at_weight(plan, weight)?);
            return Ok(vec![(format!("weight {weight}"), text.into())]);
        }
        Some((_, step)) => step,
        None => args.step,
    };
    let mut found = Vec::new();
    let mut names = BTreeSet::new();
    // One frame may be any on the way to promotion too.
    let promote = wanted.map(|_| Scenario::Promote);
    for scenario in scenarios.iter().copied().chain(promote) {
        let mut before = None;
        for (name, text) in forecast.view_objects(plan, scenario, FrameText::of)? {
            if Some(name) == wanted {
                return Ok(vec![(name.to_string(), text)]);
            }
            if tree::is_distinct(name, before.as_ref() == Some(&text)) {
                let label = match scenario {
                    Scenario::Promote => name.to_string(),
                    _ => format!("{scenario} {name}"),
                };
                found.push((label, text.clone()));
            }
            names.insert(name);
            before = Some(text);
        }
    }
    let Some(wanted) = wanted else {
        return Ok(found);
    };
    let hint = if matches!(wanted, FrameName::Round(..)) {
        "give its --scenario, or "
    } else {
        ""
    };
    Err(Problem::new(
        format!("{} has no frame {wanted}", plan.rollout.key()),
        format!("{hint}use one of: {}", words::list(names)),
    ))
}
