//! The one command that gives this machine a disassembler, in a place where the search finds it.

use std::fs;

use crate::search_path;

/// A conda environment for LLVM alone, in the home folder. It leaves the user's environments as they are.
pub(super) const CONDA_PREFIX_IN_HOME: &str = ".local/share/att-launch/llvm";
const CONDA_LLVM: u32 = 22;

/// A distribution's `ID` and how its `VERSION_ID` starts, an LLVM that it is sure to have, and the command.
const DISTRIBUTIONS: &[(&str, &str, u32, &str)] = &[
    ("debian", "12", 22, "apt-get update && apt-get install -y libllvm22"),
    ("debian", "13", 19, "apt-get update && apt-get install -y libllvm19"),
    ("ubuntu", "24.04", 20, "apt-get update && apt-get install -y libllvm20"),
    ("rhel", "", 17, "dnf install -y llvm-libs"),
    ("rocky", "", 17, "dnf install -y llvm-libs"),
    ("almalinux", "", 17, "dnf install -y llvm-libs"),
    ("fedora", "", 19, "dnf install -y llvm-libs"),
    ("arch", "", 20, "pacman -S --needed llvm-libs"),
];

/// It needs no root, and each toolchain has the newest LLVM.
const GET_RUSTUP: &str = "curl -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --profile minimal";

/// What a machine offers for installing.
struct Machine<'a> {
    has_program: &'a dyn Fn(&str) -> bool,
    is_root: bool,
    os_release: &'a str,
}

/// The shell command that installs an LLVM which knows `chip`, or without one every chip that this program knows.
pub fn install_command(chip: Option<&str>) -> String {
    let machine = Machine {
        has_program: &|name| search_path::find_program(name).is_some(),
        is_root: rustix::process::geteuid().is_root(),
        os_release: &fs::read_to_string("/etc/os-release").unwrap_or_default(),
    };
    machine.command(chip.map_or(Some(CONDA_LLVM), att_model::Chip::first_llvm))
}

impl Machine<'_> {
    /// A chip whose first LLVM is unknown needs the newest.
    fn command(&self, first_llvm: Option<u32>) -> String {
        if let Some(command) = first_llvm.and_then(|llvm| self.by_conda(llvm).or(self.by_distribution(llvm)))
        {
            command
        } else if (self.has_program)("rustup") {
            "rustup toolchain install stable --profile minimal".into()
        } else {
            GET_RUSTUP.into()
        }
    }

    fn by_conda(&self, first_llvm: u32) -> Option<String> {
        let conda = ["micromamba", "mamba", "conda"].into_iter().find(|name| (self.has_program)(name))?;
        let what = format!("--override-channels -c conda-forge libllvm{CONDA_LLVM}");
        (first_llvm <= CONDA_LLVM).then(|| format!("{conda} create -y -p ~/{CONDA_PREFIX_IN_HOME} {what}"))
    }

    /// Only for root, as in a container. Anyone else may have no `sudo`.
    fn by_distribution(&self, first_llvm: u32) -> Option<String> {
        let value = |key: &str| {
            let line = self.os_release.lines().find_map(|line| line.strip_prefix(key));
            line.unwrap_or_default().trim_matches(['"', '\''])
        };
        let (own_id, own_version) = (value("ID="), value("VERSION_ID="));
        let (_, _, llvm, command) = DISTRIBUTIONS
            .iter()
            .find(|(id, version, ..)| *id == own_id && own_version.starts_with(version))?;
        (self.is_root && first_llvm <= *llvm).then(|| (*command).to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_suits_the_machine_and_the_chip() {
        let command = |program: &str, is_root, os_release, first_llvm| {
            Machine { has_program: &|name| name == program, is_root, os_release }.command(first_llvm)
        };
        let trixie = "NAME=\"Debian GNU/Linux\"\nVERSION_ID=\"13\"\nID=debian\n";
        assert!(command("", true, trixie, Some(17)).ends_with("apt-get install -y libllvm19"));
        assert!(command("conda", true, trixie, Some(17)).starts_with("conda create -y -p ~/.local/"));
        assert!(command("rustup", false, trixie, Some(17)).starts_with("rustup toolchain install"));
        assert_eq!(
            command("", true, "ID=\"rocky\"\nVERSION_ID=\"8.10\"", Some(17)),
            "dnf install -y llvm-libs"
        );
        // Too old, not root, another distribution, and a chip of which only the newest LLVM may know.
        assert_eq!(command("", true, trixie, Some(20)), GET_RUSTUP);
        assert_eq!(command("", false, trixie, Some(17)), GET_RUSTUP);
        assert_eq!(command("", true, "ID=ubuntu\nVERSION_ID=\"22.04\"", Some(17)), GET_RUSTUP);
        assert_eq!(command("conda", true, trixie, None), GET_RUSTUP);
    }
}
