//! Records the compiler and the commit, which result folders name as their provenance.

use std::process::Command;

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output =
        Command::new(program).args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    let compiler = std::env::var("RUSTC").ok().and_then(|rustc| output(&rustc, &["--version"]));
    println!("cargo:rustc-env=PARSEARCH_COMPILER={}", compiler.unwrap_or_default());

    // An unpacked crate may lie inside another project's repository.
    let in_checkout = std::path::Path::new(".git").exists();
    // The last commit that touched the code: one that changes only docs must not change the binary.
    let code = ["src", "build.rs", "Cargo.toml", "Cargo.lock"];
    let git =
        |arguments: &[&str]| output("git", &[arguments, &["--"], &code].concat()).filter(|_| in_checkout);
    let commit = git(&["log", "-1", "--format=%H"]).unwrap_or_default();
    let modified =
        !commit.is_empty() && git(&["status", "--porcelain"]).is_some_and(|changes| !changes.is_empty());
    println!("cargo:rustc-env=PARSEARCH_COMMIT={commit}{}", if modified { "-modified" } else { "" });
    for path in code {
        println!("cargo:rerun-if-changed={path}");
    }
}
