//! Which certificates are trusted, and what to do about one that is not.

use std::error::Error;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{CertificateError, RootCertStore};

use crate::domain::failure::{Class, Failure};

/// The cached roots. A refused certificate clears them, so that a newly installed root needs no restart.
static ROOTS: Mutex<Option<Arc<RootCertStore>>> = Mutex::new(None);

/// The built-in roots and the system's.
pub fn roots() -> Arc<RootCertStore> {
    let load = || {
        let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Arc::new(roots)
    };
    ROOTS.lock().get_or_insert_with(load).clone()
}

/// [`roots`] plus those in a PEM file. Errors can be retried, since the person may be fixing the file.
pub fn roots_with(file: &Path) -> Result<Arc<RootCertStore>, Failure> {
    let fault = |problem: String| {
        Class::Retry.because(format!("The setting network.caFile names {}, which {problem}.", file.display()))
    };
    let pem = std::fs::read(crate::platform::home::expand(file))
        .map_err(|error| fault(format!("cannot be read: {error}")))?;
    let mut roots = Arc::unwrap_or_clone(roots());
    match roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten()) {
        (0, _) => Err(fault("holds no certificate in PEM form".into())),
        _ => Ok(Arc::new(roots)),
    }
}

/// If `error` is about the server's certificate, returns the cause and its fix, and clears the cached roots.
pub fn explain_refusal(error: &(dyn Error + 'static), way_to_trust: &str) -> Option<String> {
    let problem = std::iter::successors(Some(error), |&error| inner(error)).find_map(|error| {
        let rustls::Error::InvalidCertificate(problem) = error.downcast_ref()? else { return None };
        Some(problem)
    })?;
    *ROOTS.lock() = None;
    Some(match problem {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => format!(
            "its certificate comes from an authority that this machine does not trust. Install that \
             authority's root certificate in the system, or {way_to_trust}"
        ),
        CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity") => format!(
            "its certificate is marked as an authority's (CA:TRUE), which no server's may be. Give the \
             server a certificate that is signed by that one; then install that one in the system, or {way_to_trust}"
        ),
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            format!("{problem}. Use an address that the certificate names, or have it issued for this one")
        }
        CertificateError::ExpiredContext { .. } | CertificateError::NotValidYetContext { .. } => {
            format!("{problem}. Renew it, or correct this machine's clock")
        }
        _ => format!("its certificate is not valid ({problem})"),
    })
}

/// The next error in the chain. `io::Error::source` would skip the error that it wraps.
fn inner<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|wrapped| wrapped as _),
        None => error.source(),
    }
}
