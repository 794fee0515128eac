//! Measures rollcast beside `helm template` on the same files, and prints the tables of `docs/speed.md`.

#![expect(clippy::print_stdout, reason = "the tables are the result")]

mod apps;
mod change;
mod diff;
mod measure;
mod reading;

use std::{fs, path::Path};

use anyhow::Result;
use measure::{Cost, Task, measure};

fn main() -> Result<()> {
    diff::table()?;
    change::table()?;
    reading::table()?;

    let scratch = tempfile::tempdir()?;
    let [one, thousand, ten_thousand] = [1, 1000, 10_000].map(|count| {
        let root = scratch.path().join(count.to_string());
        apps::write_fleet(&root, count).map(|()| root)
    });
    let (one, thousand, ten_thousand) = (one?, thousand?, ten_thousand?);

    println!("| Apps | Command | Time | Memory | Times faster than helm |\n|--:|---|--:|--:|--:|");
    beside_helm(
        "1,000",
        &thousand,
        &thousand,
        &["render --all", "render", "diff", "check"],
    )?;
    beside_helm(
        "1",
        &one,
        &one.join("apps/app-00000"),
        &["plan .", "argocd generate"],
    )?;

    println!(
        "\n| Command | 1,000 apps | 10,000 apps | Time grows | Memory grows |\n|---|--:|--:|--:|--:|"
    );
    for words in [
        "render --all",
        "render",
        "diff",
        "check",
        "render --all -",
        "check -",
    ] {
        let costs = measure(&[rollcast(&thousand, words), rollcast(&ten_thousand, words)])?;
        let (few, many) = (&costs[0], &costs[1]);
        let (time, memory) = (many.seconds / few.seconds, many.peak_mib / few.peak_mib);
        println!(
            "| `{words}` | {} | {} | {time:.1}× | {memory:.1}× |",
            millis(few),
            millis(many)
        );
    }

    println!(
        "\n| Input, against a tenth of it | `render --all` | Time grows | Output grows |\n|---|--:|--:|--:|"
    );
    growth("1,000 steps", 1000, apps::with_steps)?;
    growth(
        "An nginx Ingress of 5,000 paths",
        5000,
        apps::with_nginx_paths,
    )?;
    growth("An ALB Ingress of 5,000 paths", 5000, apps::with_alb_paths)?;
    growth("200 Rollouts on one Ingress", 200, apps::on_one_ingress)
}

fn rollcast<'a>(folder: &'a Path, words: &'a str) -> Task<'a> {
    Task {
        folder,
        program: env!("CARGO_BIN_EXE_rollcast"),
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

fn growth(title: &str, size: usize, generate: fn(usize) -> String) -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("small.yaml"), generate(size / 10))?;
    fs::write(folder.path().join("large.yaml"), generate(size))?;
    let commands = ["render --all small.yaml", "render --all large.yaml"];
    let costs = measure(&commands.map(|words| rollcast(folder.path(), words)))?;
    let (small, large) = (&costs[0], &costs[1]);
    let (time, output) = (
        large.seconds / small.seconds,
        large.output_bytes / small.output_bytes,
    );
    println!(
        "| {title} | {} | {time:.1}× | {output:.1}× |",
        millis(large)
    );
    Ok(())
}

fn millis(cost: &Cost) -> String {
    format!(
        "{:.*} ms",
        usize::from(cost.seconds < 0.01),
        cost.seconds * 1000.0
    )
}
