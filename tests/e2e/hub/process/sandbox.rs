//! Commands under the restrictions that Codex's sandbox puts on them.

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter, sock_fprog};

use crate::support::{Home, Invocation, Output, assert_has, assert_lacks, tool};

const VARIABLE: &str = "CODEX_SANDBOX_NETWORK_DISABLED";

/// Makes `connect` fail with EPERM for this thread and its children, as Codex's seccomp filter does.
#[expect(unsafe_code, reason = "no library among the dependencies installs a filter")]
fn forbid_connecting() {
    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, 1, libc::SYS_connect as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: `program` and `steps` outlive the calls, which copy them.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program), 0);
    }
}

fn fails_without_sockets(command: Invocation) -> Output {
    let run = move || {
        forbid_connecting();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(command.exits(1))
    };
    std::thread::spawn(run).join().unwrap()
}

#[track_caller]
fn assert_points_to_the_tools(told: &Output) {
    for phrase in ["Codex's", "sandbox", "MCP tools", "ask_human"] {
        assert_has(told, phrase);
    }
    assert_lacks(told, "does not stay up");
}

#[tokio::test]
async fn refused_sockets_are_blamed_on_the_sandbox_and_no_hub_is_started_in_it() {
    let home = Home::unconfigured();
    assert_points_to_the_tools(&fails_without_sockets(home.farhail(&["notify", "Hi"]).env(VARIABLE, 1)));
    home.farhail(&["hub", "status"]).exits(3).await;

    home.questions().await;
    for command in [&["confirm", "Deploy?"][..], &["hub", "status"], &["doctor"]] {
        assert_points_to_the_tools(&fails_without_sockets(home.farhail(command).env(VARIABLE, 1)));
    }
    assert_points_to_the_tools(&fails_without_sockets(home.farhail(&["list"])));
}

#[tokio::test]
async fn a_read_only_home_is_blamed_on_the_sandbox() {
    let mut home = Home::unconfigured();
    let script = format!(r#"{} --bind -o ro "$HOME" "$HOME" && exec "$@""#, tool("mount").display());
    let unshare = tool("unshare");
    let words = [unshare.to_str().unwrap(), "--map-root-user", "--mount", "sh", "-c", &script, "sh"];
    home.program.splice(..0, words.map(Into::into));
    // With the network allowed, Codex sets no variable on Linux.
    assert_points_to_the_tools(&home.farhail(&["notify", "Hi"]).exits(1).await);
    home.configure("{}");
    for command in [&["ask", "Deploy?"][..], &["token", "add", "laptop"]] {
        assert_points_to_the_tools(&home.farhail(command).env("CODEX_SANDBOX", "seatbelt").exits(1).await);
    }
}

#[tokio::test]
async fn the_variable_alone_stops_nothing() {
    let home = Home::unconfigured();
    assert_lacks(home.farhail(&["notify", "Hi"]).env(VARIABLE, 1).succeeds().await, "sandbox");
}
