//! The manual says what the binary does.

use crate::support::*;

#[test]
fn console_blocks_show_real_output() {
    trycmd::TestCases::new().case("README.md").case("docs/*.md");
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
