//! Which servers are trusted, and the certificate that we show them.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

#[derive(Clone, Default)]
pub(super) struct Tls {
    /// Those of `--ca-file`.
    named: Vec<CertificateDer<'static>>,
    own: Option<Arc<CertifiedKey>>,
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Option<Vec<_>> = CertificateDer::pem_slice_iter(pem).map(Result::ok).collect();
    found.filter(|found| !found.is_empty()).ok_or_else(|| "it holds no PEM certificate, or a damaged one".to_owned())
}

impl Tls {
    pub fn trust(&mut self, pem: &[u8]) -> Result<(), String> {
        self.named.extend(certificates(pem)?);
        Ok(())
    }

    /// `pem` has a certificate, any that lead from it to a CA, and its key.
    pub fn show(&mut self, pem: &[u8]) -> Result<(), String> {
        let key = PrivateKeyDer::from_pem_slice(pem).map_err(|_| "its PEM key is damaged")?;
        let key = aws_lc_rs::sign::any_supported_type(&key).map_err(|_| "its key is not RSA, ECDSA or Ed25519")?;
        let chain = certificates(pem)?;
        // rustls's own check cannot read X.509 version 1, which `openssl x509 -req` makes and servers take.
        if key.public_key().zip(chain.first()).is_some_and(|(key, ours)| memchr::memmem::find(ours, &key).is_none()) {
            return Err("its key belongs to another certificate; in a chain, ours comes first".to_owned());
        }
        self.own = Some(Arc::new(CertifiedKey::new(chain, key)));
        Ok(())
    }

    /// Reading the system's certificates is slow, so a client for plain HTTP does without.
    pub fn config(&self, needs_roots: bool) -> Result<ClientConfig, Error> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let system = || rustls_platform_verifier::Verifier::new_with_extra_roots(self.named.clone(), provider.clone());
        let verifier = Verifier {
            // A container without system certificates can still reach plain HTTP.
            system: needs_roots.then(system).and_then(Result::ok),
            named: self.named.clone(),
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        Ok(match &self.own {
            Some(own) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own.clone()))),
            None => builder.with_no_client_auth(),
        })
    }
}

/// The system's judgement, unless a server shows the very certificate that `--ca-file` names.
#[derive(Debug)]
struct Verifier {
    system: Option<rustls_platform_verifier::Verifier>,
    named: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// `openssl req -x509` marks its certificate as a CA's and names the host only in the subject. rustls refuses both.
    fn verify_named(
        &self,
        certificate: &CertificateDer<'_>,
        host: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let (parsed, mut roots) = (ParsedCertificate::try_from(certificate)?, RootCertStore::empty());
        roots.add(certificate.clone())?;
        // The dates are checked before either of these is found.
        match verify_server_cert_signed_by_trust_anchor(&parsed, &roots, &[], now, self.algorithms.all) {
            Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {}
            Err(error) if error.to_string().contains("CaUsedAsEndEntity") => {}
            result => result?,
        }
        match verify_server_name(&parsed, host) {
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. }))
                if presented.is_empty()
                    && roots.roots.iter().any(|it| has_common_name(&it.subject, &host.to_str())) =>
            {
                Ok(())
            }
            result => result,
        }
    }
}

/// In DER the attribute is its identifier, 2.5.4.3, and then a string's tag, length and bytes.
fn has_common_name(subject: &[u8], host: &str) -> bool {
    subject.windows(7 + host.len()).any(|bytes| {
        matches!(bytes, [6, 3, 0x55, 4, 3, _, length, name @ ..]
            if usize::from(*length) == host.len() && name.eq_ignore_ascii_case(host.as_bytes()))
    })
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.named.iter().any(|named| named.as_ref() == certificate.as_ref()) {
            return self.verify_named(certificate, host, now).map(|()| ServerCertVerified::assertion());
        }
        let system = self.system.as_ref().ok_or(CertificateError::UnknownIssuer)?;
        system.verify_server_cert(certificate, intermediates, host, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
