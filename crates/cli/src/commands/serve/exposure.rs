//! Listeners that other machines can reach, and that ask callers for nothing.

use naftiko_plan::Listener;
use naftiko_serve::Settings;
use naftiko_spec::{Code, Diagnostic};

use crate::error::{Error, Result};
use crate::load::Loaded;

const CURE: &str = "give the adapter `authentication`, in the file or with --overlay, or listen on loopback";

/// Adds a warning for each, and refuses one that runs code unless that is allowed.
pub fn check(loaded: &mut Loaded, settings: &Settings, may_run_code: bool) -> Result<()> {
    for listener in loaded.catalogue.clone().listeners.iter().filter(|it| it.guard.is_none() && it.is_declared()) {
        let Some(port) = listener.port else { continue };
        let address = settings.address_of(listener.address.as_deref(), port).map_err(Error::failed)?;
        if address.ip().is_loopback() {
            continue;
        }
        if listener.operations().any(|operation| operation.runs_code) && !may_run_code {
            loaded.explain(false);
            return Err(Error::Failed(format!(
                "anyone who can reach {address} could run code there: {CURE}. \
                 If something in front already checks callers, add --allow-unauthenticated"
            )));
        }
        let message = format!("anyone who can reach {address} may call it");
        loaded.diagnostics.push(Diagnostic::new(Code::Unguarded, listener.span, message, CURE));
    }
    Ok(())
}

/// Whether callers on other machines can reach it, directly or through a proxy.
pub fn is_exposed(listener: &Listener, settings: &Settings) -> bool {
    listener.port.is_some_and(|port| {
        let address = settings.address_of(listener.address.as_deref(), port);
        settings.public_url.is_some() || address.is_ok_and(|address| !address.ip().is_loopback())
    })
}
