//! `--control-port`: health and metrics for files that declare no control adapter.

use naftiko_plan::{Catalogue, Control, Listener, Propagation, Surface};

use crate::error::{Error, Result};

/// A control adapter that a file declares on that port is kept as it is.
pub fn add(catalogue: &mut Catalogue, port: u16) -> Result<()> {
    match catalogue.listeners.iter().find(|listener| listener.port == Some(port)).map(|listener| &listener.surface) {
        Some(Surface::Control(_)) => return Ok(()),
        Some(_) => return Err(Error::Usage(format!("a file uses port {port} already: give --control-port another"))),
        None => {}
    }
    let about = catalogue.tools().chain(catalogue.routes().map(|route| &route.operation)).next();
    // It has no guard, so it shows nothing of single calls and changes nothing.
    let control = Control {
        about: about.map(|operation| operation.about.clone()).unwrap_or_default(),
        health: true,
        info: false,
        metrics: true,
        observed: true,
        trace_buffer: None,
        sampling: 1.0,
        propagation: Propagation::W3c,
        otlp_endpoint: None,
        scripting: None,
    };
    let surface = Surface::Control(control);
    // Last, so that the telemetry settings of a declared adapter win.
    catalogue.listeners.push(Listener {
        port: Some(port),
        address: None,
        guard: None,
        surface,
        span: Default::default(),
    });
    Ok(())
}
