//! A token bucket.

use std::time::Instant;

#[derive(Clone, Copy)]
pub(super) struct TokenBucket {
    pub per_second: f64,
    most: f64,
    left: f64,
    at: Instant,
}

impl TokenBucket {
    pub(super) fn new(per_second: f64, most: f64) -> Self {
        Self { per_second, most, left: most, at: Instant::now() }
    }

    pub(super) fn spend(&mut self, now: Instant) -> bool {
        let gained = (now - std::mem::replace(&mut self.at, now)).as_secs_f64() * self.per_second;
        let left = self.most.min(self.left + gained);
        self.left = if left >= 1.0 { left - 1.0 } else { left };
        left >= 1.0
    }
}
