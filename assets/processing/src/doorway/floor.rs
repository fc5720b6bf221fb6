//! The floors of two aligned spaces as one grid graph, on which a door is a cut.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use glam::{DMat3, DVec3};

/// The side of a cell, in metres. A walkable lattice at any angle leaves no cell of this size empty.
pub(super) const CELL: f64 = 0.15;
/// Floors that differ in height by less than this many metres are on one storey.
const STOREY: f64 = 0.5;

/// A point that can be walked to, in the first space's frame.
pub(super) struct FloorPoint {
    pub position: DVec3,
    pub owner: Owner,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Both,
    /// Only the space with this index has the point.
    Only(usize),
    /// One space has the point, and the other's floor ends just short of it.
    Fringe,
}

pub(super) struct Cell {
    pub row: i32,
    pub column: i32,
    pub height: f64,
    pub is_shared: bool,
    /// How many of the cell's points only the first space has, and how many only the second.
    pub exclusive: [u32; 2],
}

/// Rows follow each other along a yaw, and the cells are sorted by row and then by column.
pub(super) struct FloorGrid {
    pub cells: Vec<Cell>,
    neighbours: Vec<Vec<usize>>,
    space_from_grid: DMat3,
}

/// What lies on each side of a cut: first in front of it, at higher rows, and then behind it.
#[derive(Default)]
pub(super) struct Partition {
    /// `exclusive[side][space]` is the most points of that space alone in any connected region of that side.
    pub exclusive: [[u32; 2]; 2],
    /// How many rows the shared floor goes on for.
    pub shared_rows: [u32; 2],
    /// Whether the shared floor leads round the cut.
    pub leaks: bool,
}

impl FloorGrid {
    pub(super) fn new(points: &[FloorPoint], yaw: f64) -> Self {
        let space_from_grid = DMat3::from_rotation_y(yaw.to_radians());
        let mut stacks = BTreeMap::<[i32; 2], Vec<Cell>>::new();
        for point in points {
            let local = space_from_grid.mul_transpose_vec3(point.position);
            let [row, column] = [local.z, local.x].map(|metres| (metres / CELL).round().clamp(-1e9, 1e9) as i32);
            let stack = stacks.entry([row, column]).or_default();
            let storey = stack.iter().position(|cell| (cell.height - local.y).abs() < STOREY).unwrap_or_else(|| {
                stack.push(Cell { row, column, height: local.y, is_shared: false, exclusive: [0; 2] });
                stack.len() - 1
            });
            match point.owner {
                Owner::Both => stack[storey].is_shared = true,
                Owner::Only(space) => stack[storey].exclusive[space] += 1,
                Owner::Fringe => {}
            }
        }
        let cells = stacks.into_values().flatten().collect();
        let mut floor = Self { cells, neighbours: Vec::new(), space_from_grid };
        floor.neighbours = floor.cells.iter().map(|cell| floor.neighbours_of(cell)).collect();
        floor
    }

    /// The position of a cell's centre, in the first space's frame.
    pub(super) fn position(&self, cell: &Cell) -> DVec3 {
        self.space_from_grid * DVec3::new(f64::from(cell.column) * CELL, cell.height, f64::from(cell.row) * CELL)
    }

    /// The indices of the cells in some columns of a row, on any storey.
    pub(super) fn cells_in(&self, row: i32, columns: Range<i32>) -> Range<usize> {
        let first_from = |column| self.cells.partition_point(|cell| (cell.row, cell.column) < (row, column));
        first_from(columns.start)..first_from(columns.end)
    }

    /// The stretches of shared floor along each row, as the indices of their cells.
    pub(super) fn shared_runs(&self) -> Vec<Vec<usize>> {
        let mut is_taken = vec![false; self.cells.len()];
        let mut runs = Vec::new();
        for first in 0..self.cells.len() {
            if !self.cells[first].is_shared || is_taken[first] {
                continue;
            }
            let run = Vec::from_iter(std::iter::successors(Some(first), |&index| self.next_in_run(index)));
            for &index in &run {
                is_taken[index] = true;
            }
            runs.push(run);
        }
        runs
    }

    /// Gives each cell to the side of a cut that it is nearer to on foot, by a breadth-first search from both.
    pub(super) fn partition(&self, cut: &[usize]) -> Partition {
        let row = self.cells[cut[0]].row;
        let mut is_cut = vec![false; self.cells.len()];
        let mut sides: Vec<Option<usize>> = vec![None; self.cells.len()];
        let mut queue = VecDeque::new();
        for &index in cut {
            is_cut[index] = true;
            for &next in &self.neighbours[index] {
                if self.cells[next].row != row && sides[next].is_none() {
                    sides[next] = Some(usize::from(self.cells[next].row < row));
                    queue.push_back(next);
                }
            }
        }
        let mut partition = Partition::default();
        while let Some(index) = queue.pop_front() {
            let cell = &self.cells[index];
            let side = sides[index].unwrap_or_default();
            if cell.is_shared {
                partition.shared_rows[side] = partition.shared_rows[side].max(cell.row.abs_diff(row));
            }
            for &next in self.neighbours[index].iter().filter(|&&next| !is_cut[next]) {
                match sides[next] {
                    Some(other) => partition.leaks |= other != side && cell.is_shared && self.cells[next].is_shared,
                    None => {
                        sides[next] = Some(side);
                        queue.push_back(next);
                    }
                }
            }
        }
        // A door is thicker than a row, and blocks any passage that it stands along.
        for &index in cut.iter().flat_map(|&index| &self.neighbours[index]) {
            sides[index] = None;
        }
        for start in 0..self.cells.len() {
            if let Some(side) = sides[start] {
                let counts = self.take_region(start, &mut sides);
                partition.exclusive[side] = [0, 1].map(|space| partition.exclusive[side][space].max(counts[space]));
            }
        }
        partition
    }

    /// Clears the connected cells that are on the same side as `start`, and counts their exclusive points.
    fn take_region(&self, start: usize, sides: &mut [Option<usize>]) -> [u32; 2] {
        let side = sides[start].take();
        let mut counts = [0; 2];
        let mut stack = vec![start];
        while let Some(index) = stack.pop() {
            counts = [0, 1].map(|space| counts[space] + self.cells[index].exclusive[space]);
            for &next in &self.neighbours[index] {
                if sides[next] == side {
                    sides[next] = None;
                    stack.push(next);
                }
            }
        }
        counts
    }

    fn neighbours_of(&self, cell: &Cell) -> Vec<usize> {
        let around = (cell.row - 1..cell.row + 2).flat_map(|row| self.cells_in(row, cell.column - 1..cell.column + 2));
        around.filter(|&index| self.cells[index].is_level_with(cell)).collect()
    }

    fn next_in_run(&self, index: usize) -> Option<usize> {
        let cell = &self.cells[index];
        self.cells_in(cell.row, cell.column + 1..cell.column + 2)
            .find(|&next| self.cells[next].is_shared && self.cells[next].is_level_with(cell))
    }
}

impl Cell {
    pub(super) fn is_level_with(&self, other: &Self) -> bool {
        (self.height - other.height).abs() < STOREY
    }
}
