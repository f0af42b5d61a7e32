//! Serving with a certificate, and checking it.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::server::add_token;
use crate::support::{Home, Phone, Serve, Telegram, assert_has, paired};

/// The paths of PEM files, from an authority that nobody trusts yet.
pub struct Certificate {
    root: String,
    pub chain: String,
    pub key: String,
}

impl Certificate {
    pub fn issue(home: &Home, host: &str) -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        Self {
            root: home.file(&format!("{host} root.pem"), authority.pem()),
            chain: home.file(&format!("{host} chain.pem"), leaf.pem()),
            key: home.file(&format!("{host} key.pem"), key.serialize_pem()),
        }
    }

    async fn serve(&self, home: &Home) -> Serve {
        Serve::start(home, &["--tls-cert", &self.chain, "--tls-key", &self.key]).await
    }
}

#[tokio::test]
async fn a_machine_connects_once_it_trusts_the_certificate() {
    let (phone, home) = paired::<Telegram>().await;
    let (laptop, certificate) = (Home::unconfigured(), Certificate::issue(&home, "127.0.0.1"));
    let serve = certificate.serve(&home).await;
    assert_has(&serve.url, "https://");
    // A peer that never finishes its handshake must not hold up the others.
    let _idle = std::net::TcpStream::connect(serve.url.trim_start_matches("https://")).unwrap();
    let token = add_token(&home, &["laptop"]).await;
    let connect = || laptop.farhail(&["connect", &serve.url]).env("FARHAIL_TOKEN", &token);
    assert_has(connect().exits(1).await.stderr, "certificate");
    connect().env("SSL_CERT_FILE", &certificate.root).succeeds().await;

    let ask = laptop.farhail(&["ask", "Deploy?", "-c", "Go"]).env("SSL_CERT_FILE", &certificate.root).spawn();
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(ask.exits(0).await.stdout, "Go\n");
}

#[tokio::test]
async fn a_certificate_for_another_name_is_refused() {
    let (home, laptop) = (Home::unconfigured(), Home::unconfigured());
    let certificate = Certificate::issue(&home, "other.example");
    let serve = certificate.serve(&home).await;
    let connect = laptop
        .farhail(&["connect", &serve.url])
        .env("FARHAIL_TOKEN", add_token(&home, &["laptop"]).await)
        .env("SSL_CERT_FILE", &certificate.root);
    assert_has(connect.exits(1).await.stderr, "certificate");
    assert!(!laptop.path.join("connection.json").exists());
}

#[tokio::test]
async fn unusable_files_stop_the_server_from_starting() {
    let home = Home::unconfigured();
    let (ours, other) = (Certificate::issue(&home, "127.0.0.1"), Certificate::issue(&home, "other.example"));
    let serve = |chain, key| home.farhail(&["serve", "--port", "0", "--tls-cert", chain, "--tls-key", key]);
    assert_has(serve("missing.pem", &ours.key).exits(1).await.stderr, "missing.pem");
    assert_has(serve(&ours.chain, &ours.chain).exits(1).await.stderr, "chain.pem");
    assert_has(serve(&ours.chain, &other.key).exits(1).await.stderr, "key");
    home.farhail(&["serve", "--port", "0", "--tls-cert", &ours.chain]).exits(2).await;
}

#[tokio::test]
async fn another_address_needs_protection() {
    let home = Home::unconfigured();
    // Reserved for documentation: no machine has it, so a broken guard would still bind nothing.
    let refusal = home.farhail(&["serve", "--port", "0", "--host", "192.0.2.1"]).exits(2).await;
    assert_has(&refusal.stderr, "--tls-cert");
    assert_has(&refusal.stderr, "--behind-proxy");
}
