//! The way to a provider: TCP, a proxy if the environment names one, and TLS.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::Uri;
use hyper::rt::{Read, Write};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use reqwest::{Client, ClientBuilder, Url, redirect};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tower_service::Service;

use super::BoxError;

pub const USER_AGENT: &str = concat!("forkline/", env!("CARGO_PKG_VERSION"));

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PROBE_INTERVAL: Duration = Duration::from_secs(15);

/// The start of a client for `url`: it follows no redirect, and uses no proxy for this machine.
pub fn client_builder(url: &Url) -> ClientBuilder {
    let mut client = Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would carry a key to another address.
        .redirect(redirect::Policy::none());
    if url.scheme() == "http" {
        // Loading the system's certificates fails on a machine that has none.
        client = client.tls_certs_only([]);
    }
    if is_loopback(url.host_str()) { client.no_proxy() } else { client }
}

fn is_loopback(host: Option<&str>) -> bool {
    let host = host.unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn is_secure(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

pub trait Stream: Read + Write + Connection + Send + Unpin {}

impl<T: Read + Write + Connection + Send + Unpin> Stream for T {}

/// Opens streams to one address.
pub struct Route {
    pub uri: Uri,
    proxy: Option<Intercept>,
    tls: Arc<ClientConfig>,
}

impl Route {
    pub fn new(uri: Uri) -> Result<Self, rustls::Error> {
        let proxy = Matcher::from_env().intercept(&uri).filter(|_| !is_loopback(uri.host()));
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        // A machine without certificates can still use plain HTTP.
        let tls = match is_secure(&uri) || proxy.iter().any(|proxy| is_secure(proxy.uri())) {
            true => tls.with_platform_verifier()?,
            false => tls.with_root_certificates(RootCertStore::empty()),
        };
        Ok(Self { uri, proxy, tls: Arc::new(tls.with_no_client_auth()) })
    }

    /// The proxy, if it is sent the requests themselves rather than asked for a tunnel.
    pub fn forwarder(&self) -> Option<&Intercept> {
        self.proxy.as_ref().filter(|_| !is_secure(&self.uri))
    }

    pub async fn open(&self) -> Result<Box<dyn Stream>, BoxError> {
        let opened = tokio::time::timeout(CONNECT_TIMEOUT, self.connect()).await;
        opened.map_err(|_| "connecting timed out")?
    }

    async fn connect(&self) -> Result<Box<dyn Stream>, BoxError> {
        let Some(proxy) = &self.proxy else { return self.connect_over(tcp()).await };
        let mut to_proxy = HttpsConnector::from((tcp(), self.tls.clone()));
        if self.forwarder().is_some() {
            return Ok(Box::new(to_proxy.call(proxy.uri().clone()).await?));
        }
        let mut tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
        if let Some(credentials) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        self.connect_over(tunnel).await
    }

    async fn connect_over<C>(&self, carrier: C) -> Result<Box<dyn Stream>, BoxError>
    where
        C: Service<Uri, Response: Stream + 'static, Future: Send + 'static, Error: Into<BoxError>>,
    {
        let mut tls = ClientConfig::clone(&self.tls);
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        let connecting = HttpsConnector::from((carrier, tls)).call(self.uri.clone());
        Ok(Box::new(connecting.await?))
    }
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    // Shared among the host's addresses, so that one dead address does not take all the time.
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(PROBE_INTERVAL));
    tcp.set_keepalive_interval(Some(PROBE_INTERVAL));
    tcp.set_keepalive_retries(Some(3));
    #[cfg(target_os = "linux")]
    tcp.set_tcp_user_timeout(Some(2 * PROBE_INTERVAL));
    tcp
}
