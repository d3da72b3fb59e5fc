//! Counts each caller's requests and turns against the limits.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use forkline_agent::{Gate, Seat};
use forkline_protocol::{ApiError, Status};
use forkline_store::Owner;
use parking_lot::Mutex;
use quick_cache::unsync::Cache;
use serde_json::json;

use crate::Limits;

/// In the details of a refusal, and from there in `Retry-After`.
pub(crate) const RETRY_KEY: &str = "retryAfterSeconds";

const MINUTE: Duration = Duration::from_secs(60);

/// Nobody knows when a turn will end, so this is a guess.
const SEAT_WAIT: Duration = Duration::from_secs(2);

/// An address may use as much as this many owners, since an office or a school shares one.
const OWNERS_PER_ADDRESS: u32 = 10;

/// Beyond this many rates, the least active are forgotten.
const MAX_RATES: usize = 100_000;

/// Whom something is counted against.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Account {
    Owner(Owner),
    /// `None` where the server does not learn addresses.
    Address(Option<IpAddr>),
}

impl Account {
    /// One machine has a whole /64 of IPv6 addresses to choose from.
    pub(crate) fn of_address(address: Option<IpAddr>) -> Self {
        Self::Address(address.map(|address| match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }))
    }

    fn share_of(&self, limit: NonZeroU32) -> u32 {
        match self {
            Self::Owner(_) => limit.get(),
            Self::Address(_) => limit.get().saturating_mul(OWNERS_PER_ADDRESS),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rate {
    Requests,
    Turns,
}

/// What has been used, in this process.
#[derive(Debug)]
pub(crate) struct Usage {
    /// When all that was used will have been given back. Up to a minute's worth may be owed.
    paid_off: Cache<(Rate, Account), Instant>,
    running: HashMap<Account, u32>,
    total_running: u32,
}

impl Default for Usage {
    fn default() -> Self {
        Self { paid_off: Cache::new(MAX_RATES), running: HashMap::new(), total_running: 0 }
    }
}

/// One request's view of the usage.
#[derive(Clone)]
pub(crate) struct Quota {
    pub(crate) usage: Arc<Mutex<Usage>>,
    pub(crate) limits: Limits,
    pub(crate) accounts: Arc<[Account]>,
}

impl Quota {
    /// Counts a request, unless it is one too many.
    pub(crate) fn take_request(&self) -> Result<(), ApiError> {
        let (usage, now) = (&mut *self.usage.lock(), Instant::now());
        self.check(usage, Rate::Requests, 1, now)?;
        self.charge(usage, Rate::Requests, 1, now);
        Ok(())
    }

    fn paid_off(&self, usage: &Usage, key: &(Rate, Account), count: u32, now: Instant) -> Instant {
        let limit = match key.0 {
            Rate::Requests => self.limits.requests_per_minute,
            Rate::Turns => self.limits.turns_per_minute,
        };
        let from = usage.paid_off.get(key).map_or(now, |time| now.max(*time));
        from + MINUTE * count / key.1.share_of(limit)
    }

    fn check(&self, usage: &Usage, rate: Rate, count: u32, now: Instant) -> Result<(), ApiError> {
        for account in self.accounts.iter() {
            let wait = self.paid_off(usage, &(rate, account.clone()), count, now) - (now + MINUTE);
            if !wait.is_zero() {
                let what = if rate == Rate::Turns { "turns" } else { "requests" };
                return Err(exhausted(&format!("too many {what} in a minute"), account, wait));
            }
        }
        Ok(())
    }

    fn charge(&self, usage: &mut Usage, rate: Rate, count: u32, now: Instant) {
        for key in self.accounts.iter().map(|account| (rate, account.clone())) {
            let paid_off = self.paid_off(usage, &key, count, now);
            usage.paid_off.insert(key, paid_off);
        }
    }
}

impl Gate for Quota {
    fn reserve(&self, turns: usize) -> Result<Vec<Seat>, ApiError> {
        let Limits { running_turns, total_running_turns, turns_per_minute, .. } = self.limits;
        let (turns, most) =
            (turns as u32, running_turns.min(total_running_turns).min(turns_per_minute));
        if turns > most.get() {
            // No wait would help.
            return Err(ApiError::invalid(format!(
                "this server starts at most {most} turns at once"
            )));
        }
        let usage = &mut *self.usage.lock();
        self.check(usage, Rate::Turns, turns, Instant::now())?;
        for account in self.accounts.iter() {
            if usage.running.get(account).unwrap_or(&0) + turns > account.share_of(running_turns) {
                return Err(exhausted("too many running turns", account, SEAT_WAIT));
            }
        }
        if usage.total_running + turns > total_running_turns.get() {
            return Err(refusal("the server is running all the turns that it can", SEAT_WAIT));
        }
        usage.total_running += turns;
        for account in self.accounts.iter() {
            *usage.running.entry(account.clone()).or_default() += turns;
        }
        Ok((0..turns).map(|_| Box::new(Taken(self.clone())) as Seat).collect())
    }

    fn started(&self, turns: usize) {
        self.charge(&mut self.usage.lock(), Rate::Turns, turns as u32, Instant::now());
    }
}

struct Taken(Quota);

impl Drop for Taken {
    fn drop(&mut self) {
        let mut usage = self.0.usage.lock();
        usage.total_running -= 1;
        for account in self.0.accounts.iter() {
            match usage.running.get_mut(account) {
                Some(running @ 2..) => *running -= 1,
                _ => _ = usage.running.remove(account),
            }
        }
    }
}

fn exhausted(problem: &str, account: &Account, wait: Duration) -> ApiError {
    match account {
        Account::Owner(_) => refusal(problem, wait),
        Account::Address(_) => refusal(&format!("{problem} from your address"), wait),
    }
}

fn refusal(problem: &str, wait: Duration) -> ApiError {
    let seconds = wait.as_millis().div_ceil(1000).max(1) as u64;
    let message = format!("{problem}; try again in {seconds} s");
    let details = Some(json!({ RETRY_KEY: seconds }).into());
    ApiError { status: Status::ResourceExhausted, message, details }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quota(usage: &Arc<Mutex<Usage>>, owner: usize) -> Quota {
        let accounts = [Account::Owner(Owner::new(&owner.to_string()))].into();
        Quota { usage: usage.clone(), limits: Limits::default(), accounts }
    }

    #[test]
    fn any_number_of_owners_takes_bounded_memory() {
        let usage = Arc::default();
        for owner in 0..MAX_RATES * 3 / 2 {
            quota(&usage, owner).take_request().unwrap();
            drop(quota(&usage, owner).reserve(2).unwrap());
        }
        let usage = usage.lock();
        assert!(usage.paid_off.len() <= MAX_RATES);
        assert_eq!((usage.running.len(), usage.total_running), (0, 0));
    }

    #[test]
    fn an_allowance_comes_back_evenly_and_does_not_pile_up() {
        let (quota, mut usage, start) =
            (quota(&Arc::default(), 0), Usage::default(), Instant::now());
        quota.charge(&mut usage, Rate::Turns, 120, start);
        let allows = |turns, seconds| {
            quota.check(&usage, Rate::Turns, turns, start + Duration::from_secs(seconds)).is_ok()
        };
        assert!(!allows(1, 0) && allows(2, 1) && !allows(3, 1));
        assert!(allows(120, 600) && !allows(121, 600));
    }

    #[test]
    fn an_ipv6_network_is_one_address() {
        let account = |text: &str| Account::of_address(text.parse().ok());
        assert_eq!(account("2001:db8::1"), account("2001:db8::ffff:2"));
        assert_ne!(account("2001:db8::1"), account("2001:db8:0:1::1"));
        assert_ne!(account("::ffff:192.0.2.1"), account("::ffff:192.0.2.2"));
    }
}
