//! A token bucket.

use std::time::Instant;

#[derive(Clone, Copy)]
pub(super) struct TokenBucket {
    pub per_second: f64,
    capacity: f64,
    tokens: f64,
    refilled_at: Instant,
}

impl TokenBucket {
    pub(super) fn new(per_second: f64, capacity: f64) -> Self {
        Self { per_second, capacity, tokens: capacity, refilled_at: Instant::now() }
    }

    pub(super) fn spend(&mut self, now: Instant) -> bool {
        let gained = (now - std::mem::replace(&mut self.refilled_at, now)).as_secs_f64() * self.per_second;
        let tokens = self.capacity.min(self.tokens + gained);
        self.tokens = if tokens >= 1.0 { tokens - 1.0 } else { tokens };
        tokens >= 1.0
    }
}
