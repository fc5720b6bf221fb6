//! [`RouteFollower`], which keeps the points of a route that a visitor has yet to reach, and notices when they are
//! stuck.

use std::collections::VecDeque;

/// The corners that a walker has yet to reach, and their progress towards the first.
///
/// At each tick or frame, the caller [passes](Self::pass) the corners that count as reached,
/// [records](Self::record_distance) the distance to the next, and gives up if the walker has
/// [stalled](Self::stalled_ticks) for too long.
#[derive(Clone, Debug)]
pub struct RouteFollower<Corner> {
    corners: VecDeque<Corner>,
    min_progress_metres: f64,
    /// The distance to the next corner when the walker last made progress.
    nearest_metres: f64,
    /// The tick at which the walker last made progress; `None` restarts the timer.
    stalled_since: Option<u64>,
}

impl<Corner> RouteFollower<Corner> {
    /// Starts on a route. The walker makes progress by coming more than `min_progress_metres` nearer to a corner.
    pub fn new(corners: Vec<Corner>, min_progress_metres: f64) -> Self {
        Self { corners: corners.into(), min_progress_metres, nearest_metres: f64::INFINITY, stalled_since: None }
    }

    /// The corners that are left, the next one first.
    pub fn corners(&self) -> &VecDeque<Corner> {
        &self.corners
    }

    /// Adds a corner at the end, and drops the oldest if there would be more than `max_corners`.
    pub fn push(&mut self, corner: Corner, max_corners: usize) {
        self.corners.push_back(corner);
        self.corners.drain(..self.corners.len().saturating_sub(max_corners));
    }

    /// Drops the next `count` corners, of which there must be so many. Passing any is progress.
    pub fn pass(&mut self, count: usize) {
        self.corners.drain(..count);
        if count > 0 {
            self.reset_progress();
        }
    }

    /// Forgets how near the walker has been, and restarts the timer.
    pub fn reset_progress(&mut self) {
        self.nearest_metres = f64::INFINITY;
        self.stalled_since = None;
    }

    /// Records how far the walker is from the next corner.
    pub fn record_distance(&mut self, metres: f64) {
        if metres < self.nearest_metres - self.min_progress_metres {
            self.nearest_metres = metres;
            self.stalled_since = None;
        }
    }

    /// For how many ticks the walker has made no progress. The first call after any progress starts the timer.
    pub fn stalled_ticks(&mut self, tick: u64) -> u64 {
        tick.saturating_sub(*self.stalled_since.get_or_insert(tick))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_progress_restarts_the_timer() {
        let mut route = RouteFollower::new(vec!['a', 'b'], 0.5);
        // Each row has the corners passed, the distance to the next, and the ticks stalled.
        let rows = [(0, 5.0, 0), (0, 4.7, 1), (0, 6.0, 2), (0, 4.4, 0), (0, 4.4, 1), (1, 9.0, 0), (0, 9.0, 1)];
        for (tick, (passed, metres, stalled)) in (10..).zip(rows) {
            route.pass(passed);
            route.record_distance(metres);
            assert_eq!(route.stalled_ticks(tick), stalled, "at tick {tick}");
        }
        route.push('c', 2);
        route.push('d', 2);
        assert_eq!(*route.corners(), ['c', 'd']);
    }
}
