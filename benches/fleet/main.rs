//! Measures rollcast beside `helm template` on the same files, and prints the tables of `docs/speed.md`.

#![expect(clippy::print_stdout, reason = "the tables are the result")]

mod apps;
mod change;
mod growth;
mod ingresses;
mod measure;
mod reading;

use std::{env, path::Path, sync::LazyLock};

use anyhow::Result;
use measure::{Cost, Task, measure, measure_in};
use tempfile::TempDir;

/// Prints one table.
type Table = fn() -> Result<()>;

const TABLES: [(&str, Table); 5] = [
    ("helm", against_helm),
    ("apps", ten_times_the_apps),
    ("change", change::table),
    ("growth", growth::table),
    ("reading", reading::table),
];

/// The binary to measure, which `ROLLCAST` replaces, as with that of another commit.
static ROLLCAST: LazyLock<String> =
    LazyLock::new(|| env::var("ROLLCAST").unwrap_or(env!("CARGO_BIN_EXE_rollcast").into()));

/// Arguments name the tables to print; with none, all are.
fn main() -> Result<()> {
    let wanted: Vec<_> = env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    for (name, table) in TABLES {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            table()?;
        }
    }
    Ok(())
}

fn fleet(apps: usize) -> Result<TempDir> {
    let root = tempfile::tempdir()?;
    apps::write_fleet(root.path(), apps)?;
    Ok(root)
}

fn against_helm() -> Result<()> {
    let one = fleet(1)?;
    let thousand = fleet(1000)?;
    println!("| Apps | Command | Time | Memory | Times faster than helm |\n|--:|---|--:|--:|--:|");
    beside_helm(
        "1,000",
        thousand.path(),
        thousand.path(),
        &["render --all", "render", "diff", "check"],
    )?;
    beside_helm(
        "1",
        one.path(),
        &one.path().join("apps/app-00000"),
        &["plan .", "argocd generate"],
    )?;

    println!();
    Ok(())
}

fn ten_times_the_apps() -> Result<()> {
    let thousand = fleet(1000)?;
    let ten_thousand = fleet(10_000)?;
    println!(
        "| Command | 1,000 apps | 10,000 apps | Time grows | Memory grows |\n|---|--:|--:|--:|--:|"
    );
    for words in [
        "render --all",
        "render",
        "diff",
        "check",
        "render --all -",
        "check -",
    ] {
        let costs = measure_in(
            5,
            &[
                rollcast(thousand.path(), words),
                rollcast(ten_thousand.path(), words),
            ],
        )?;
        let [few, many] = [&costs[0], &costs[1]];
        let time = many.seconds / few.seconds;
        let memory = many.peak_mib / few.peak_mib;
        println!(
            "| `{words}` | {} | {} | {time:.1}× | {memory:.1}× |",
            millis(few),
            millis(many)
        );
    }

    println!();
    Ok(())
}

fn rollcast<'a>(folder: &'a Path, words: &'a str) -> Task<'a> {
    Task {
        folder,
        program: &ROLLCAST,
        words,
    }
}

fn beside_helm(apps: &str, root: &Path, folder: &Path, commands: &[&str]) -> Result<()> {
    let mut tasks = vec![Task {
        folder: root,
        program: "helm",
        words: "template chart",
    }];
    tasks.extend(commands.iter().map(|words| rollcast(folder, words)));
    let costs = measure(&tasks)?;
    let helm = &costs[0];
    println!(
        "| {apps} | `helm template` | {} | {:.0} MiB | |",
        millis(helm),
        helm.peak_mib
    );
    for (words, cost) in commands.iter().zip(&costs[1..]) {
        let ratio = helm.seconds / cost.seconds;
        println!(
            "| {apps} | `rollcast {words}` | {} | {:.0} MiB | {ratio:.1} |",
            millis(cost),
            cost.peak_mib
        );
    }
    Ok(())
}

fn millis(cost: &Cost) -> String {
    format!(
        "{:.*} ms",
        usize::from(cost.seconds < 0.01),
        cost.seconds * 1000.0
    )
}
