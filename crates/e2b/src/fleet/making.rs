//! Making a sandbox, within our own cap and the account's quota.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use naftiko_e2b_wire::{
    StringMap,
    control::{Network, NewSandbox},
};

use super::{CLEAN_UP_TIME, Fleet, Lease, Marks, record::Record, roll::Room};
use crate::{
    Error,
    client::{Account, Grant, Sandbox},
    lock,
};

/// A sandbox to make.
pub struct Order {
    pub source: Source,
    pub life: Duration,
    pub marks: Marks,
    /// It is saved for the next start, so it is not killed on the way out.
    pub is_kept: bool,
}

pub enum Source {
    Template {
        name: String,
        variables: StringMap,
        metadata: StringMap,
        is_public: bool,
    },
    /// A copy of this running sandbox, whose metadata and network it inherits.
    Fork(String),
}

impl Order {
    async fn place(&self, account: &Account) -> Result<Grant, Error> {
        match &self.source {
            Source::Fork(id) => account.fork(id, self.life).await,
            Source::Template { name, variables, metadata, is_public } => {
                let wanted = NewSandbox {
                    template_id: name.clone(),
                    allow_internet_access: Some(!self.marks.offline),
                    // Nothing else guards the interpreter's port: it does not check envd's token.
                    network: Some(Network { allow_public_traffic: Some(*is_public) }),
                    metadata: metadata.clone().into_iter().chain(self.marks.metadata()).collect(),
                    env_vars: variables.clone(),
                    ..NewSandbox::default()
                };
                account.create(&wanted, self.life).await
            }
        }
    }
}

impl Fleet {
    pub async fn create(self: &Arc<Self>, account: Account, order: Order) -> Result<Lease, Error> {
        let fleet = self.clone();
        let task = self.tasks.spawn(async move {
            fleet.make_room(&order.marks).await?;
            fleet.make(account, order).await
        });
        task.await.map_err(|error| Error::Host(format!("creating the sandbox failed: {error}")))?
    }

    /// Takes a place under the cap, which `make` gives up.
    async fn make_room(&self, who: &Marks) -> Result<(), Error> {
        for counted_again in [false, true] {
            if self.tasks.is_closed() {
                return Err(Error::Stopping);
            }
            let room = lock(&self.roll).take_place(&self.settings, who);
            match room {
                Room::Free => return Ok(()),
                Room::Evict(record) => {
                    self.evict(record, "--max-sandboxes").await;
                    return Ok(());
                }
                Room::None(_) if counted_again => break,
                Room::None(ours) => self.forget_the_dead(&ours).await,
            }
        }
        Err(Error::Full(self.settings.max_sandboxes))
    }

    async fn make(self: Arc<Self>, account: Account, order: Order) -> Result<Lease, Error> {
        let mut made = order.place(&account).await;
        // The quota counts the sandboxes of the whole team, so it can be met below our cap.
        if matches!(made, Err(Error::AtQuota(_))) {
            let spare = lock(&self.roll).take_spare(&self.settings, &order.marks, Some(account.fingerprint()));
            if let Some(record) = spare {
                self.evict(record, "the account's quota").await;
                made = order.place(&account).await;
            }
        }
        let mut roll = lock(&self.roll);
        roll.being_made -= 1;
        let Grant { access, life } = made?;
        let record = roll.add(Record::made(Sandbox::new(account, access, order.life), life, order));
        drop(roll);
        Ok(Lease { fleet: self, record, untold: true })
    }

    async fn evict(&self, record: Arc<Record>, limit: &str) {
        tracing::info!("dropping the idle sandbox {} to stay under {limit}", record.sandbox.id);
        self.discard(record).await.ok();
    }

    /// Others can kill our sandboxes: another replica, or an operator.
    async fn forget_the_dead(&self, records: &[Arc<Record>]) {
        let checks = records.iter().map(|record| async {
            let Sandbox { account, id, .. } = &record.sandbox;
            if let Err(Error::Gone(_)) = account.info(id).await {
                self.forget(account, id);
            }
        });
        tokio::time::timeout(CLEAN_UP_TIME, join_all(checks)).await.ok();
    }
}
