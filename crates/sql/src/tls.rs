//! Which servers are believed, and who we say that we are.

use std::sync::Arc;

use naftiko_template::Secret;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::address::TlsMode;
use crate::failure::Failure;

/// Certificates and the key are PEM text.
pub struct Tls {
    pub mode: TlsMode,
    /// If there are any, they alone are trusted.
    pub own_roots: Option<String>,
    /// Otherwise these are, beside the system's.
    pub extra_roots: String,
    pub identity: Option<(String, Secret)>,
}

pub fn certificates(pem: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect()
}

pub fn private_key(pem: &str) -> Option<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()
}

impl Tls {
    pub fn verifies(&self) -> bool {
        self.mode >= TlsMode::VerifyCa
    }

    /// Empty if nothing is verified.
    pub async fn roots(&self) -> Result<Vec<CertificateDer<'static>>, Failure> {
        let mut roots = match &self.own_roots {
            _ if !self.verifies() => return Ok(Vec::new()),
            Some(own) => certificates(own),
            None => {
                let system = tokio::task::spawn_blocking(|| rustls_native_certs::load_native_certs().certs).await;
                [system.unwrap_or_default(), certificates(&self.extra_roots)].concat()
            }
        };
        roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
        if roots.is_empty() {
            let cause = "no certificate is trusted; name a CA with `sslrootcert` or `--ca-file`";
            return Err(Failure::NoConnection(cause.to_owned()));
        }
        Ok(roots)
    }

    pub async fn client_config(&self) -> Result<ClientConfig, Failure> {
        let unusable = |error: &dyn std::error::Error| Failure::NoConnection(format!("TLS cannot be set up: {error}"));
        let (provider, mut store) = (Arc::new(aws_lc_rs::default_provider()), RootCertStore::empty());
        store.add_parsable_certificates(self.roots().await?);
        let chain =
            self.verifies().then(|| WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()));
        let verifier = Verifier {
            chain: chain.map(|builder| builder.build()).transpose().map_err(|error| unusable(&error))?,
            checks_name: self.mode == TlsMode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| unusable(&error))?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        match self.identity.as_ref().and_then(|(chain, key)| Some((chain, private_key(key.reveal())?))) {
            Some((chain, key)) => builder.with_client_auth_cert(certificates(chain), key).map_err(|it| unusable(&it)),
            None => Ok(builder.with_no_client_auth()),
        }
    }
}

/// Checks as much of a server's certificate as the mode asks for.
#[derive(Debug)]
struct Verifier {
    chain: Option<Arc<WebPkiServerVerifier>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{NotValidForName, NotValidForNameContext};
        let Some(chain) = &self.chain else { return Ok(ServerCertVerified::assertion()) };
        match chain.verify_server_cert(own, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain is good.
            Err(Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) if !self.checks_name => {
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
