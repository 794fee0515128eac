//! The manual says what the binary does.

use crate::support::*;

#[test]
fn console_blocks_show_real_output() {
    trycmd::TestCases::new().case("README.md").case("docs/*.md");
}

/// The lines of a page's code blocks in one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let page = read(page);
    let opening = format!("```{language}\n");
    let blocks = page
        .split(&opening)
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    blocks.flat_map(str::lines).map(Into::into).collect()
}

#[test]
#[ignore = "needs helm and git"]
fn the_tutorial_prints_what_it_and_the_readme_show() {
    let home = Sandbox::new();
    home.write(
        ".gitconfig",
        "[user]\nname = Reader\nemail = reader@example.com\n",
    );
    let script = blocks("docs/tutorial.md", "sh").join("\n");
    let output = program("bash", "-c")
        .arg(script)
        .env("HOME", home.path(""))
        .output();
    let shown = [
        blocks("docs/tutorial.md", "text"),
        blocks("README.md", "text"),
    ]
    .concat();
    assert!(shown.len() > 20);
    for line in shown.iter().filter(|line| !line.starts_with(['$', '…'])) {
        output.has(line);
    }
}

#[test]
fn the_rules_page_is_what_the_binary_prints() {
    assert_eq!(
        read("docs/rules.md"),
        rollcast("check --explain all").output()
    );
}

#[test]
fn every_link_leads_to_a_file() {
    let pages = entries("docs")
        .into_iter()
        .filter(|page| page.extension() == Some("md".as_ref()));
    for page in pages.chain([project("README.md")]) {
        for link in read(&page)
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
        {
            assert!(
                link.is_empty() || page.with_file_name(link).exists(),
                "{link} in {page:?}"
            );
        }
    }
}

#[test]
fn every_help_has_an_example() {
    let commands = "plan,render,diff,check,route,build,nodes,completions,argocd,argocd generate,argocd parameters,argocd plugin,";
    for command in commands.split(',') {
        let help = rollcast(command).arg("--help").output();
        help.split_once("Example")
            .unwrap()
            .1
            .has(&format!("rollcast {command}"));
    }
}

#[test]
fn bash_completes_a_flag() {
    let script = "source <(rollcast completions bash); COMP_WORDS=(rollcast plan --scen); COMP_CWORD=2; \
                  _rollcast rollcast --scen plan; echo \"${COMPREPLY[@]}\"";
    assert_eq!(program("bash", "-c").arg(script).output(), "--scenario\n");
}
