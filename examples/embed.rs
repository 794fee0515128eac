//! Embeds rollcast: prints the weight at each frame of the example ALB app's abort.

use std::io::Write;

fn main() -> anyhow::Result<()> {
    let manifests = [
        include_str!("alb/rollout.yaml"),
        include_str!("alb/services.yaml"),
        include_str!("alb/ingress.yaml"),
    ];
    let plan: serde_json::Value =
        serde_json::from_str(&rollcast::plan(&manifests.join("---\n"), "abort@last")?)?;
    for frame in plan["rollouts"][0]["frames"]
        .as_array()
        .into_iter()
        .flatten()
    {
        writeln!(std::io::stdout(), "{} {}", frame["name"], frame["weight"])?;
    }
    Ok(())
}
