fn main() -> std::process::ExitCode {
    farhail::frontends::cli::main()
}
