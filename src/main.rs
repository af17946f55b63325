//! The `parsearch` command.

fn main() -> std::process::ExitCode {
    parsearch::main(parsearch::Registry::new())
}
