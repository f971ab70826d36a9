//! The sandboxes that this process knows of, and the cap on those that it made.

use std::{collections::HashMap, sync::Arc, time::SystemTime};

use super::record::{Marks, Record};
use crate::{Settings, lock};

#[derive(Default)]
pub struct Roll {
    /// By account and id.
    pub records: HashMap<([u8; 32], String), Arc<Record>>,
    pub being_made: usize,
}

pub enum Room {
    Free,
    Evict(Arc<Record>),
    /// These fill every place.
    None(Vec<Arc<Record>>),
}

impl Roll {
    pub fn ours(&self) -> impl Iterator<Item = &Arc<Record>> {
        self.records.values().filter(|record| record.is_ours())
    }

    pub fn add(&mut self, record: Record) -> Arc<Record> {
        let record = Arc::new(record);
        self.records.insert((record.sandbox.account.fingerprint(), record.sandbox.id.clone()), record.clone());
        record
    }

    pub fn drop_expired(&mut self) {
        let now = SystemTime::now();
        self.records.retain(|_, record| {
            let usage = lock(&record.usage);
            usage.leases > 0 || usage.expires > now
        });
    }

    pub fn take_place(&mut self, settings: &Settings, who: &Marks) -> Room {
        self.drop_expired();
        if self.ours().count() + self.being_made < settings.max_sandboxes {
            self.being_made += 1;
            return Room::Free;
        }
        match self.take_spare(settings, who, None) {
            Some(record) => {
                self.being_made += 1;
                Room::Evict(record)
            }
            None => Room::None(self.ours().cloned().collect()),
        }
    }

    /// Removes the longest idle sandbox of `who` that was never reused, in `account` if that is given.
    pub fn take_spare(&mut self, settings: &Settings, who: &Marks, account: Option<[u8; 32]>) -> Option<Arc<Record>> {
        let idle_since = |record: &Record| {
            let usage = lock(&record.usage);
            let is_callers = usage.marks.as_ref().is_some_and(|marks| marks.owner == who.owner);
            let spare = record.is_ours() && is_callers && usage.leases == 0 && !usage.reused;
            (spare && !settings.stateless).then_some(usage.last_used)
        };
        let records = self.records.iter().filter(|(key, _)| account.is_none_or(|account| account == key.0));
        let (_, key) = records.filter_map(|(key, record)| Some((idle_since(record)?, key.clone()))).min()?;
        self.records.remove(&key)
    }
}
