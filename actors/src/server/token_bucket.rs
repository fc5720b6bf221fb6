//! A token bucket, which limits the rate of something while allowing bursts.

use std::time::Instant;

#[derive(Clone, Copy)]
pub(super) struct TokenBucket {
    pub per_second: f64,
    capacity: f64,
    tokens: f64,
    refilled_at: Instant,
}

impl TokenBucket {
    /// Makes a full bucket.
    pub(super) fn new(per_second: f64, capacity: f64) -> Self {
        Self { per_second, capacity, tokens: capacity, refilled_at: Instant::now() }
    }

    /// Refills the bucket for the time that has passed, and takes one token. Returns false if there was none.
    pub(super) fn spend(&mut self, now: Instant) -> bool {
        let gained = (now - self.refilled_at).as_secs_f64() * self.per_second;
        self.refilled_at = now;
        self.tokens = self.capacity.min(self.tokens + gained);
        let has_token = self.tokens >= 1.0;
        if has_token {
            self.tokens -= 1.0;
        }
        has_token
    }
}
