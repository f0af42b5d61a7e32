//! The real nginx, as a reverse proxy before a service.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::Stdio;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::{TcpSocket, TcpStream};
use tokio::process::{Child, Command};

use super::{Phone, eventually, tool};

pub struct Nginx {
    pub url: String,
    /// In PEM form, the root of the certificate that it uses for HTTPS. No one trusts it yet.
    pub root: String,
    _server: Child,
    /// Bound but never listening: nginx may share the port, and no other test is given it.
    _reservation: TcpSocket,
    _folder: TempDir,
}

impl Nginx {
    /// `locations` is the inside of the `server` block, with `UPSTREAM` for the service's URL.
    pub async fn before(phone: &impl Phone, scheme: &str, locations: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let reservation = TcpSocket::new_v4().unwrap();
        reservation.set_reuseaddr(true).unwrap();
        reservation.bind((Ipv4Addr::UNSPECIFIED, 0).into()).unwrap();
        let address: SocketAddr = (Ipv4Addr::LOCALHOST, reservation.local_addr().unwrap().port()).into();

        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new([address.ip().to_string()]).unwrap().signed_by(&key, &authority);
        fs::write(folder.path().join("site.pem"), leaf.unwrap().pem() + &key.serialize_pem()).unwrap();

        let ssl = if scheme == "https" { "ssl" } else { "" };
        let locations = locations.replace("UPSTREAM", &phone.url());
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};"));
        // As root it looks up a group to switch to, and its default is missing on some systems.
        let user = if rustix::process::geteuid().is_root() { "user root;" } else { "" };
        let config = format!(
            "{user} daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off; {}
                server {{ listen {address} {ssl}; ssl_certificate site.pem; ssl_certificate_key site.pem; {locations} }}
            }}",
            temporary.concat()
        );
        let path = folder.path().join("nginx.conf");
        fs::write(&path, config).unwrap();
        let mut command = Command::new(tool("nginx"));
        command.arg("-p").arg(folder.path()).arg("-c").arg(path).args(["-e", "stderr"]);
        let server = command.stdout(Stdio::null()).kill_on_drop(true).spawn().unwrap();
        eventually("nginx to start", async || TcpStream::connect(address).await.ok()).await;
        let (url, root) = (format!("{scheme}://{address}"), authority.pem());
        Self { url, root, _server: server, _reservation: reservation, _folder: folder }
    }

    /// The phone's settings by way of this proxy.
    pub fn settings<P: Phone>(&self, phone: &P) -> Value {
        let mut settings = phone.settings();
        let url = &mut settings[P::SERVICE][P::URL_SETTING];
        *url = json!(url.as_str().unwrap().replace(&phone.url(), &self.url));
        settings
    }
}
