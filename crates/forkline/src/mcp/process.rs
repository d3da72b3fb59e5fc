//! A server's process, and all that it starts.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rmcp::transport::child_process::process_wrap::tokio::{self as wrap, ChildWrapper};
use tokio::process::{ChildStdin, ChildStdout, Command};

use super::Mcp;

/// What programs need in order to run, on Unix and on Windows. Any other variable may be a secret.
const INHERITED: &str = "HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER \
                         APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES \
                         SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";

/// How long a process gets to exit by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

/// Killed when dropped. rmcp's own wrapper leaves that to a task, which an exit would outrun.
pub(super) struct Process(Box<dyn ChildWrapper>);

impl Process {
    pub(super) fn spawn(
        mcp: &Mcp,
        program: &Path,
        args: &[String],
    ) -> io::Result<(Self, (ChildStdout, ChildStdin))> {
        let inherited =
            INHERITED.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?)));
        // By itself, Windows finds `node.exe` by its bare name but not a script such as `npx.cmd`.
        #[cfg(windows)]
        let program = which::which(program).unwrap_or_else(|_| program.to_owned());
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(inherited).envs(mcp.env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        if let Some(folder) = &mcp.folder {
            command.current_dir(folder);
        }
        // A launcher such as npx runs the server as a child of its own.
        let mut command = wrap::CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject);
        let mut process = Self(command.spawn()?);
        let pipes = process.0.stdout().take().zip(process.0.stdin().take());
        Ok((process, pipes.ok_or(io::ErrorKind::BrokenPipe)?))
    }

    /// Waits briefly for it to exit, and kills what is left. Returns its status if it did exit.
    pub(super) async fn end(mut self) -> Option<ExitStatus> {
        tokio::time::timeout(GRACE, self.0.wait()).await.ok()?.ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _already_gone = self.0.start_kill();
    }
}
