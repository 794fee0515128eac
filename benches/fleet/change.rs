//! `plan --base` on 1,000 Kustomize apps, in units of one `kustomize build`.

use std::{fs, path::Path, process::Command};

use anyhow::{Result, ensure};

use crate::{
    apps,
    measure::{Task, measure, measure_in},
    millis, rollcast,
};

pub fn table() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path();
    apps::write_overlays(root, 1000)?;
    git(root, "init -q")?;
    git(root, "add .")?;
    git(
        root,
        "-c user.name=a -c user.email=a@example.com commit -q --no-gpg-sign -m base",
    )?;
    let build = Task {
        folder: root,
        program: "kustomize",
        words: "build apps/app-00000",
    };
    let tasks = [build, rollcast(root, "plan --base HEAD --format markdown")];

    edit(
        &root.join("apps/app-00000/app.yaml"),
        "setWeight: 5\n",
        "setWeight: 9\n",
    )?;
    let one = measure(&tasks)?;
    edit(&root.join("shared/kustomization.yaml"), "normal", "high")?;
    // It runs kustomize 2,000 times.
    let all = measure_in(1, &tasks[1..])?;

    println!("| Of 1,000 Kustomize apps | `plan --base` | In single builds |\n|---|--:|--:|");
    for (title, cost) in [
        ("One changes", &one[1]),
        ("A component of all changes", &all[0]),
    ] {
        let builds = cost.seconds / one[0].seconds;
        println!("| {title} | {} | {builds:.0} |", millis(cost));
    }
    println!("\nOne `kustomize build` takes {}.\n", millis(&one[0]));
    Ok(())
}

fn git(root: &Path, words: &str) -> Result<()> {
    let status = Command::new("git")
        .args(words.split(' '))
        .current_dir(root)
        .status()?;
    ensure!(status.success(), "`git {words}` failed");
    Ok(())
}

fn edit(file: &Path, from: &str, to: &str) -> Result<()> {
    let text = fs::read_to_string(file)?;
    ensure!(text.contains(from), "no `{from}` in {}", file.display());
    Ok(fs::write(file, text.replace(from, to))?)
}
