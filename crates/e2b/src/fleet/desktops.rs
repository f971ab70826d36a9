//! One desktop for each caller, since the desktop's operations name no sandbox.

use std::{collections::HashMap, sync::Arc};

use naftiko_e2b_wire::StringMap;

use super::{Fleet, Lease, Life, Marks, Order, Source};
use crate::{Error, client::Account, lock};

const DESKTOP_KEY: &str = "naftikoDesktop";

/// The id of each desktop, by account and owner. A slot is locked while its desktop is found or made.
pub type Desktops = HashMap<([u8; 32], Option<String>), Arc<tokio::sync::Mutex<Option<String>>>>;

impl Fleet {
    /// The desktop of the order's owner, and whether it had to be made.
    pub async fn desktop(
        self: &Arc<Self>,
        account: Account,
        mut order: Order,
        life: Life,
    ) -> Result<(Lease, bool), Error> {
        let who = order.marks.clone();
        let slot = self.slot(&account, &who);
        let mut known = slot.lock().await;
        // A process that kills its sandboxes on the way out must not share one with another process.
        let is_shared = self.settings.stateless || self.settings.keeps_sandboxes || order.is_kept;
        let label = StringMap::from([(DESKTOP_KEY.into(), who.owner.clone().unwrap_or_else(|| "anyone".into()))]);
        let mut found = self.reuse_if_alive(&account, known.as_deref(), &who, life).await?;
        if found.is_none() && is_shared {
            found = self.reuse_if_alive(&account, oldest(&account, &label).await?.as_deref(), &who, life).await?;
        }
        let is_new = found.is_none();
        if let (Source::Template { metadata, .. }, true) = (&mut order.source, is_shared) {
            metadata.clone_from(&label);
        }
        let lease = match found {
            Some(lease) => lease,
            None => {
                let mut made = self.create(account.clone(), order).await?;
                // No caller has to be told its id, and no other sandbox may take its place.
                made.untold = false;
                lock(&made.record.usage).reused = true;
                // Two replicas may each have made one. Both then keep the older.
                let first = if is_shared { oldest(&account, &label).await.ok().flatten() } else { None };
                match self.reuse_if_alive(&account, first.as_deref().filter(|id| *id != made.id), &who, life).await? {
                    Some(older) => {
                        self.discard(made.record.clone()).await.ok();
                        older
                    }
                    None => made,
                }
            }
        };
        *known = Some(lease.id.clone());
        Ok((lease, is_new))
    }

    fn slot(&self, account: &Account, who: &Marks) -> Arc<tokio::sync::Mutex<Option<String>>> {
        let (roll, mut desktops) = (lock(&self.roll), lock(&self.desktops));
        desktops.retain(|(account, _), slot| {
            let id = || slot.try_lock().ok()?.clone();
            Arc::strong_count(slot) > 1 || id().is_some_and(|id| roll.records.contains_key(&(*account, id)))
        });
        desktops.entry((account.fingerprint(), who.owner.clone())).or_default().clone()
    }

    async fn reuse_if_alive(
        self: &Arc<Self>,
        account: &Account,
        id: Option<&str>,
        who: &Marks,
        life: Life,
    ) -> Result<Option<Lease>, Error> {
        let Some(id) = id else { return Ok(None) };
        match self.reuse(account.clone(), id, who, life).await {
            Err(Error::Gone(_)) => Ok(None),
            other => other.map(Some),
        }
    }
}

async fn oldest(account: &Account, label: &StringMap) -> Result<Option<String>, Error> {
    let all = account.find(label).await?.into_iter();
    Ok(all.map(|info| (humantime::parse_rfc3339(&info.started_at).ok(), info.sandbox_id)).min().map(|(_, id)| id))
}
