//! From a database as the file declares it to its part of the catalogue.

mod connection;
mod procedure;
mod stored;

use std::time::Duration;

use naftiko_plan::Checked;
use naftiko_plan::protocol::{Checker, Protocol, ProtocolUpstream};
use naftiko_spec::model::{self, Discovery, SqlPool, UpstreamKind};
use naftiko_spec::{Code, Spanned};
use serde_json::to_value;

use self::procedure::Procedures;
use crate::database::Database;
use crate::pool::PoolLimits;

pub struct Compiler;

impl Protocol for Compiler {
    fn kind(&self) -> UpstreamKind {
        UpstreamKind::Sql
    }

    fn upstream(&self, spec: &model::Upstream, checker: &mut Checker<'_>) -> Checked<ProtocolUpstream> {
        let Some(written) = &spec.connection else {
            let help = "add `connection: {url: …}`";
            return checker.report.fail(Code::MissingKey, spec.span, "a database needs `connection`", help);
        };
        if let Some(authentication) = &spec.authentication {
            let help = "give `username` and `password` under `connection`";
            return checker.report.fail(
                Code::InvalidValue,
                authentication.span,
                "a database takes no `authentication`",
                help,
            );
        }
        let limits = limits(&spec.pool.clone().unwrap_or_default(), checker)?;
        let connection = connection::compile(written, limits.connection_timeout, checker)?;
        let database =
            Database { place: connection.place, limits, is_verified: spec.discovery != Some(Discovery::Off) };
        Ok(ProtocolUpstream {
            address: Some(connection.shown),
            settings: to_value(database).unwrap_or_default(),
            secrets: connection.secrets,
            uses_transport: false,
            operations: Box::new(Procedures { dialect: connection.dialect, read_only: connection.read_only }),
        })
    }
}

fn limits(pool: &SqlPool, checker: &mut Checker<'_>) -> Checked<PoolLimits> {
    let max_size = positive(pool.max_size, "maxSize", checker)?.unwrap_or(10) as usize;
    let connection_timeout = positive(pool.connection_timeout_ms, "connectionTimeoutMs", checker)?.unwrap_or(30_000);
    let max_lifetime = positive(pool.max_lifetime_ms, "maxLifetimeMs", checker)?.unwrap_or(1_800_000);
    Ok(PoolLimits {
        max_size,
        min_idle: pool.min_idle.map_or(max_size, |count| count as usize),
        connection_timeout: Duration::from_millis(connection_timeout.into()),
        max_lifetime: Duration::from_millis(max_lifetime.into()),
    })
}

/// Elsewhere 0 often means no limit, so it is not taken for the tightest one.
fn positive(number: Option<Spanned<u32>>, key: &str, checker: &mut Checker<'_>) -> Checked<Option<u32>> {
    match number {
        Some(Spanned { value: 0, span }) => {
            checker.report.fail(Code::InvalidValue, span, format!("`{key}` cannot be 0"), "write 1 or more")
        }
        number => Ok(number.map(|number| number.value)),
    }
}
