//! The `kwitness` program.

fn main() -> std::process::ExitCode {
    kwitness::main(kwitness_suites::suite())
}
