use std::fs;

use att_capture::options::DEFINITIONS;
use att_testkit::project_root;

use crate::capture::site::{Site, says};
use crate::support::{Run, att_launch};

#[test]
fn help_completions_and_man_pages_hold_every_option() {
    let site = Site::new();
    let flags: Vec<String> = DEFINITIONS.iter().map(|option| option.flag()).collect();
    let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
    says(&att_launch(["env", "--help"]).succeeds().stdout, &flags);
    for shell in ["bash", "zsh", "fish"] {
        says(&att_launch(["completions", shell]).succeeds().stdout, &flags);
    }
    site.write("bash", &att_launch(["completions", "bash"]).succeeds().stdout);
    std::process::Command::new("bash").arg("-n").arg(site.path("bash")).succeeds();

    site.launcher("man --output pages").succeeds();
    let page = |name| fs::read_to_string(site.path("pages").join(name)).unwrap().replace("\\-", "-");
    says(&page("att-launch-env.1"), &flags);
    says(&page("att-launch.1"), &[".TH att-launch 1", "--kernel-regex", "Examples"]);
    says(&site.launcher("man").succeeds().stdout, &[".TH att-launch 1"]);
    site.launcher("man --output pages").exits(1);
}

#[test]
fn every_command_has_examples() {
    let help = att_launch(["-h"]).succeeds().stdout;
    says(&help, &["Examples:"]);
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(commands.contains(&"collect"));
    for command in commands.into_iter().filter(|&command| command != "help") {
        says(&att_launch([command, "--help"]).succeeds().stdout, &["Example"]);
    }
}

#[test]
fn the_commands_of_the_skill_work_in_their_order() {
    let site = Site::new();
    let skill = fs::read_to_string(project_root().join("SKILL.md")).unwrap();
    let commands: Vec<_> = skill.lines().filter_map(|line| line.trim().strip_prefix("att-launch ")).collect();
    assert!(commands.len() >= 6);
    for command in commands {
        site.launcher(&command.replace("APP ARGS", "REPLAY").replace("--gpu idle", "--gpu 0")).succeeds();
    }
    assert!(site.path("trace.tar.gz.sha256").is_file());
}
