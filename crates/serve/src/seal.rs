//! The state of a call that waits for an answer. The caller holds it, so that any replica with the key can go on.
//!
//! It is `base64url(format, nonce, AES-256-GCM(round))`. What the state is good for is not in it, but is
//! authenticated with it: the request, the caller, and what the operation does.

use crate::lifecycle::{Lifecycle, Runner};
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use naftiko_engine::{Arguments, Call, Notes};
use naftiko_plan::Operation;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

const FORMAT: u8 = 1;
const MOST_PARKED_BYTES: usize = 32 << 20;
const UNKNOWN: &str =
    "this state was not issued for this call, or the server or its file has changed since; start again";
const EXPIRED: &str = "this question has expired; start again";
const SPENT: &str = "this question has been answered already";

/// When a state expires, and its nonce.
type StateId = (u64, [u8; NONCE_LEN]);

#[derive(Default)]
pub(crate) struct Seals {
    /// For files that have no key. It ends with the process.
    own_key: OnceLock<[u8; 32]>,
    /// The states that were used and have yet to expire. Each leads to writes, so it is good only once.
    spent: Mutex<BTreeSet<StateId>>,
    /// The latest states that were too long for a URL, each with its name.
    parked: Mutex<VecDeque<(String, String)>>,
}

impl Seals {
    /// Keeps a state for a caller who comes back with only the name that this gives.
    pub fn park(&self, state: &str) -> String {
        let name = hex::encode(&Sha256::digest(state)[..16]);
        let mut parked = self.parked.lock().unwrap_or_else(PoisonError::into_inner);
        parked.push_front((name.clone(), state.to_owned()));
        let mut bytes = 0;
        parked.retain(|(_, state)| {
            bytes += state.len();
            bytes <= MOST_PARKED_BYTES
        });
        name
    }

    pub fn parked(&self, name: &str) -> Option<String> {
        let parked = self.parked.lock().unwrap_or_else(PoisonError::into_inner);
        parked.iter().find(|(known, _)| known == name).map(|(_, state)| state.clone())
    }
}

/// Seals and opens the states of one request.
pub(crate) struct Seal {
    key: LessSafeKey,
    purpose: Vec<u8>,
    lifecycle: Arc<Lifecycle>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Round {
    pub notes: Notes,
    /// Over REST, where an answer does not repeat the request.
    pub arguments: Arguments,
    expires: u64,
    #[serde(skip)]
    nonce: [u8; NONCE_LEN],
}

impl Seal {
    /// `operations` are those that the request may run.
    pub fn new(runner: &Runner, operations: &[&Operation], call: &Call, mut request: Value) -> Result<Self, String> {
        let Runner { engine, lifecycle } = runner;
        let declared = operations.iter().find_map(|operation| operation.durability.as_ref()?.sealing_key.as_ref());
        let shared = declared.map(|name| engine.secrets().get(name)).or(lifecycle.settings.waits.sealing_key.as_ref());
        let key: [u8; 32] = match shared {
            Some(shared) => Sha256::digest(format!("naftiko-rs states\0{}", shared.reveal().trim())).into(),
            None => {
                let fresh = random()?;
                *lifecycle.seals.own_key.get_or_init(|| fresh)
            }
        };
        let key = UnboundKey::new(&AES_256_GCM, &key).map_err(|_| "the sealing key cannot be used")?;
        request.sort_all_objects();
        let caller = call.caller.as_ref().map(|caller| &caller.name);
        let describe = |it: &&Operation| json!([*it.namespace, engine.catalogue().fingerprint(it)]);
        let purpose = json!([FORMAT, request, caller, operations.iter().map(describe).collect::<Value>()]);
        Ok(Self { key: LessSafeKey::new(key), purpose: purpose.to_string().into(), lifecycle: lifecycle.clone() })
    }

    pub fn close(&self, notes: Notes, arguments: Arguments) -> Result<String, String> {
        let settings = &self.lifecycle.settings;
        let (expires, nonce) = (now_ms().saturating_add(settings.waits.question_timeout.as_millis() as u64), random()?);
        let mut sealed =
            serde_json::to_vec(&Round { notes, arguments, expires, nonce }).map_err(|error| error.to_string())?;
        (self.key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(&self.purpose), &mut sealed))
            .map_err(|_| "the state cannot be sealed")?;
        let state = BASE64_URL_SAFE_NO_PAD.encode([&[FORMAT][..], &nonce, &sealed].concat());
        // The rest of a request must fit beside it.
        if state.len() > settings.limits.request_bytes / 2 {
            return Err(format!(
                "the results before this question take {} bytes, too many to come back with its answer; \
                 ask earlier, keep less with `outputParameters`, or raise `--max-request-size`",
                state.len()
            ));
        }
        Ok(state)
    }

    pub fn open(&self, state: &str) -> Result<Round, &'static str> {
        let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(state).map_err(|_| UNKNOWN)?;
        let Some((&mut [FORMAT, ref nonce @ ..], sealed)) = bytes.split_first_chunk_mut::<{ 1 + NONCE_LEN }>() else {
            return Err(UNKNOWN);
        };
        let opened = self.key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(&self.purpose), sealed);
        let round: Round = serde_json::from_slice(opened.map_err(|_| UNKNOWN)?).map_err(|_| UNKNOWN)?;
        Ok(Round { nonce: *nonce, ..round })
    }

    /// To be done before the call goes on.
    pub fn spend(&self, round: &Round) -> Result<(), &'static str> {
        let (mut spent, now) = (self.spent(), now_ms());
        while spent.first().is_some_and(|(expires, _)| *expires < now) {
            spent.pop_first();
        }
        match round.expires < now {
            true => Err(EXPIRED),
            false => spent.insert((round.expires, round.nonce)).then_some(()).ok_or(SPENT),
        }
    }

    fn spent(&self) -> MutexGuard<'_, BTreeSet<StateId>> {
        self.lifecycle.seals.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N], String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| format!("no random numbers: {error}"))?;
    Ok(bytes)
}

/// By the wall clock, which replicas and restarts share.
pub(crate) fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
