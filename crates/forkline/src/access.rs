//! The flags that say who may call, and how much.

use std::env;
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use forkline::{Api, Auth, Jwt, Limits, Origin};

use crate::store::Place;

const COOKIE_SECRET: &str = "FORKLINE_COOKIE_SECRET";
const JWT_SECRET: &str = "FORKLINE_JWT_SECRET";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Mode {
    /// One owner, on this machine only
    Local,
    /// Each browser is an owner, by a signed cookie
    Visitor,
    /// Each request has a bearer token, checked with FORKLINE_JWT_SECRET or --jwks-url
    Jwt,
}

impl Mode {
    pub fn check_addresses(self, addresses: &[SocketAddr]) -> Result<()> {
        match addresses.iter().find(|address| !address.ip().is_loopback()) {
            Some(address) if self == Self::Local => bail!(
                "--auth local serves this machine only, and {address} is not a loopback address; \
                 to serve others, use --auth visitor or --auth jwt"
            ),
            _ => Ok(()),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Access")]
pub struct AccessOptions {
    /// Who may call
    #[arg(long, value_enum, default_value_t = Mode::Local)]
    pub auth: Mode,

    /// Let pages from this origin call the agents, such as a development server
    #[arg(long = "allow-origin", value_name = "URL")]
    allowed_origins: Vec<Origin>,

    /// Where the public keys for tokens are published
    #[arg(long, value_name = "URL", env = "FORKLINE_JWKS_URL", hide_env_values = true)]
    jwks_url: Option<String>,

    /// The `iss` that tokens must have
    #[arg(long, value_name = "ISS", env = "FORKLINE_JWT_ISSUER")]
    jwt_issuer: Option<String>,

    /// The `aud` that tokens must have
    #[arg(long, value_name = "AUD", env = "FORKLINE_JWT_AUDIENCE")]
    jwt_audience: Option<String>,

    /// How many proxies in front each add to X-Forwarded-For
    #[arg(long, value_name = "N", default_value_t = 0)]
    proxies: usize,

    /// Turns that one owner may have running
    #[arg(long, value_name = "N", default_value_t = Limits::default().running_turns)]
    max_running_turns: NonZeroU32,

    /// Turns that all owners together may have running
    #[arg(long, value_name = "N", default_value_t = Limits::default().total_running_turns)]
    max_total_running_turns: NonZeroU32,

    /// Turns that one owner may start in a minute
    #[arg(long, value_name = "N", default_value_t = Limits::default().turns_per_minute)]
    max_turns_per_minute: NonZeroU32,

    /// Requests that one owner may make in a minute
    #[arg(long, value_name = "N", default_value_t = Limits::default().requests_per_minute)]
    max_requests_per_minute: NonZeroU32,

    /// The size of a request's body
    #[arg(long, value_name = "N", default_value_t = Limits::default().body_bytes)]
    max_body_bytes: usize,

    /// The size of a file that is uploaded to be imported
    #[arg(long, value_name = "N", default_value_t = Limits::default().import_bytes)]
    max_import_bytes: u64,

    /// Open connections; more wait their turn
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections)]
    max_connections: NonZeroU32,

    /// How long a client may stay idle, or pause in sending or reading [default: 75]
    #[arg(long, value_name = "SECONDS")]
    client_timeout: Option<NonZeroU16>,
}

impl AccessOptions {
    /// `store` is what `--store` names.
    pub fn api(&self, store: Option<&str>) -> Result<Api> {
        let seconds = self.client_timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
        let limits = Limits {
            body_bytes: self.max_body_bytes,
            import_bytes: self.max_import_bytes,
            running_turns: self.max_running_turns,
            total_running_turns: self.max_total_running_turns,
            turns_per_minute: self.max_turns_per_minute,
            requests_per_minute: self.max_requests_per_minute,
            connections: self.max_connections,
            client_timeout: seconds.unwrap_or(Limits::default().client_timeout),
        };
        let api =
            Api::default().auth(self.auth(store)?).limits(limits).behind_proxies(self.proxies);
        Ok(self.allowed_origins.iter().cloned().fold(api, Api::allow_origin))
    }

    fn auth(&self, store: Option<&str>) -> Result<Auth> {
        // Whoever sets these believes that callers must sign in.
        let checks_tokens = [&self.jwks_url, &self.jwt_issuer, &self.jwt_audience];
        ensure!(
            self.auth == Mode::Jwt || checks_tokens.iter().all(|flag| flag.is_none()),
            "--jwks-url, --jwt-issuer and --jwt-audience need --auth jwt"
        );
        Ok(match self.auth {
            Mode::Local => Auth::default(),
            Mode::Visitor => visitor(store)?,
            Mode::Jwt => Auth::jwt(self.jwt()?),
        })
    }

    fn jwt(&self) -> Result<Jwt> {
        let jwt = match (env::var_os(JWT_SECRET), &self.jwks_url) {
            (Some(secret), None) => Jwt::secret(secret.as_encoded_bytes()).context(JWT_SECRET)?,
            (None, Some(url)) => Jwt::jwks(url).context("--jwks-url")?,
            _ => bail!("--auth jwt needs exactly one of {JWT_SECRET} and --jwks-url"),
        };
        let jwt = self.jwt_issuer.iter().fold(jwt, Jwt::issuer);
        Ok(self.jwt_audience.iter().fold(jwt, Jwt::audience))
    }
}

/// The secret must last as long as the chats, and be the same wherever they are served.
fn visitor(store: Option<&str>) -> Result<Auth> {
    if let Some(secret) = env::var_os(COOKIE_SECRET) {
        return Auth::visitor(secret.as_encoded_bytes()).context(COOKIE_SECRET);
    }
    match Place::of(store)? {
        Place::Memory => Ok(Auth::visitor(new_secret().as_bytes())?),
        Place::File(store) => {
            let path = store.with_added_extension("secret");
            let read = || Ok::<_, anyhow::Error>(Auth::visitor(kept_secret(&path)?.trim_ascii())?);
            read().with_context(|| format!("cannot use the cookies' secret {}", path.display()))
        }
        Place::Postgres { .. } => {
            bail!("--auth visitor on PostgreSQL needs {COOKIE_SECRET}, the same on every node")
        }
    }
}

fn new_secret() -> String {
    [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat()
}

/// Reads the file at `path`, after writing a new secret there if it is missing or empty.
fn kept_secret(path: &Path) -> io::Result<Vec<u8>> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.read(true).append(true).create(true).open(path)?;
    // Two servers may start on one store together.
    file.lock()?;
    if file.metadata()?.len() == 0 {
        file.write_all(new_secret().as_bytes())?;
        file.sync_all()?;
    }
    // Through this handle, since on Windows another server's lock would refuse any other.
    let mut secret = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut secret)?;
    Ok(secret)
}

#[cfg(test)]
mod tests {
    use super::Mode;

    #[test]
    fn only_a_server_with_owners_may_listen_beyond_loopback() {
        let addresses = ["127.0.0.1:1", "192.0.2.1:1"].map(|address| address.parse().unwrap());
        assert!(Mode::Local.check_addresses(&addresses[..1]).is_ok());
        let refusal = Mode::Local.check_addresses(&addresses).unwrap_err().to_string();
        assert!(refusal.contains("--auth visitor or --auth jwt"), "{refusal}");
        assert!(Mode::Visitor.check_addresses(&addresses).is_ok());
        assert!(Mode::Jwt.check_addresses(&addresses).is_ok());
    }
}
