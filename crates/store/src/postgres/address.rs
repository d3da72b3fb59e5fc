//! Reads a `postgres://` URL. No error and no description repeats its password.

use std::fmt;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::connection::explain;
use super::tls;
use crate::StoreError;
use crate::backend::Result;

const DEFAULT_SCHEMA: &str = "forkline";
const LONGEST_NAME: usize = 63;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a connection may be silent before the system asks whether the server is still there.
const KEEPALIVE: Duration = Duration::from_secs(10);

pub(super) struct Address {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
    /// Holds the tables, and names the channel of their notifications. It needs no escaping.
    pub(super) schema: String,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        Self::read(url).map_err(|why| StoreError::Invalid(format!("bad PostgreSQL URL: {why}")))
    }

    fn read(url: &str) -> std::result::Result<Self, String> {
        let Some(("postgres" | "postgresql", rest)) = url.split_once("://") else {
            return Err("it must start with postgres://".into());
        };
        // Otherwise a piece of the password could be taken for the host, and shown.
        if rest.rsplit_once('@').is_some_and(|(user, _)| user.contains(['@', '/', '?'])) {
            return Err("write @, / and ? in a name or a password as %40, %2F and %3F".into());
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut options: Vec<&str> = query.split('&').filter(|it| !it.is_empty()).collect();
        let mut take = |prefix: &str| {
            let option = options.extract_if(.., |option| option.starts_with(prefix)).last()?;
            Some(percent_decode_str(&option[prefix.len()..]).decode_utf8_lossy().into_owned())
        };
        let schema = take("schema=").unwrap_or(DEFAULT_SCHEMA.into());
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        if !(1..=LONGEST_NAME).contains(&schema.len()) || !schema.bytes().all(is_plain) {
            return Err(format!("a schema's name is 1 to {LONGEST_NAME} of a-z, 0-9 and _"));
        }
        let (ssl_mode, tls) = tls::set_up(take("sslmode=").as_deref(), take("sslrootcert="))?;

        let parsed = format!("{base}?{}", options.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|cause| match query.contains("password=") {
            true => "an option is unknown, or has a bad value".into(),
            false => explain(&cause),
        })?;
        if config.get_hosts().is_empty() {
            return Err("it names no host".into());
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let name = config.get_application_name().unwrap_or("forkline").to_owned();
        let connect_timeout = *config.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT);
        let keepalive = config.get_keepalives_idle().min(KEEPALIVE);
        config.ssl_mode(ssl_mode).application_name(name);
        config.connect_timeout(connect_timeout).keepalives_idle(keepalive);
        Ok(Self { config, tls, schema })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match &self.config.get_hosts()[0] {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        let database = self.config.get_dbname().or(self.config.get_user()).unwrap_or_default();
        write!(formatter, "postgres://{host}:{port}/{database}?schema={}", self.schema)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_description_nor_an_error_shows_the_password() {
        let shown = |url| Address::parse(url).map_or_else(|it| it.to_string(), |it| it.to_string());
        let cases = [
            ("postgres://me:secret@db:1/chats", "postgres://db:1/chats?schema=forkline"),
            ("postgresql://db/chats?password=secret&schema=a", "postgres://db:5432/chats?schema=a"),
            ("postgres://me:top@secret@db/chats", "%40"),
            ("postgres://db/chats?password=top@secret", "%40"),
            ("postgres://db/chats?password=top&secret=1", "an option is unknown"),
            ("postgres://me:secret@db/chats?colour=red", "unknown option `colour`"),
            ("postgres://me:secret@db/chats?sslmode=maybe", "sslmode"),
            ("postgres://me:secret@db/chats?schema=a%22b", "a schema's name"),
            ("postgres://me:secret@/chats", "no host"),
            ("mysql://me:secret@db/chats", "must start with"),
        ];
        for (url, expected) in cases {
            assert!(shown(url).contains(expected) && !shown(url).contains("secret"), "{url}");
        }
    }
}
