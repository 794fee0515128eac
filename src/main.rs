//! The `rollcast` command.

// Manifests are trees of small strings, and the system's allocator took a quarter of every run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rollcast::main()
}
