//! The `pjrt-conformance` command.

fn main() -> std::process::ExitCode {
    pjrt_conformance::main()
}
