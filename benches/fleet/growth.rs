//! One app that is large in one way, beside one of a tenth the size.

use std::fs;

use anyhow::Result;

use crate::{apps, measure::measure_in, millis, rollcast};

/// A title, the command, the size, and what makes an app of a size.
type Case = (&'static str, &'static str, usize, fn(usize) -> String);

const CASES: [Case; 11] = [
    ("1,000 steps", "render --all", 1000, apps::with_steps),
    (
        "An nginx Ingress of 5,000 paths",
        "render --all",
        5000,
        apps::with_nginx_paths,
    ),
    (
        "An ALB Ingress of 5,000 paths",
        "render --all",
        5000,
        apps::with_alb_paths,
    ),
    (
        "200 Rollouts on one ALB Ingress",
        "render --all",
        200,
        apps::on_one_alb_ingress,
    ),
    (
        "400 Rollouts on one nginx Ingress",
        "plan",
        400,
        apps::on_one_nginx_ingress,
    ),
    ("100 ALB header routes", "check", 100, apps::with_alb_routes),
    (
        "100 Istio header routes",
        "plan",
        100,
        apps::with_istio_routes,
    ),
    (
        "1,000 Rollouts in one Istio mesh",
        "check",
        1000,
        apps::in_one_mesh,
    ),
    (
        "100 steps between 1 and 99, of 2,500 replicas, one pod at a time",
        "check",
        2500,
        apps::with_slow_pods,
    ),
    (
        "8,000 findings in one document",
        "check",
        8000,
        apps::with_findings,
    ),
    (
        "2,000 Ingresses",
        "plan --diff",
        2000,
        crate::ingresses::with_ingresses,
    ),
];

pub fn table() -> Result<()> {
    println!("| Input | Command | Time | Memory | Time grows | Output grows |");
    println!("|---|---|--:|--:|--:|--:|");
    for (title, command, size, generate) in CASES {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("small.yaml"), generate(size / 10))?;
        fs::write(folder.path().join("large.yaml"), generate(size))?;
        let words = ["small", "large"].map(|file| format!("{command} {file}.yaml"));
        let tasks = words.each_ref().map(|words| rollcast(folder.path(), words));
        let costs = measure_in(5, &tasks)?;
        let [small, large] = [&costs[0], &costs[1]];
        let time = large.seconds / small.seconds;
        let output = large.output_bytes / small.output_bytes;
        println!(
            "| {title} | `{command}` | {} | {:.0} MiB | {time:.1}× | {output:.1}× |",
            millis(large),
            large.peak_mib
        );
    }
    println!();
    Ok(())
}
