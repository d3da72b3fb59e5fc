//! Places a session's tree on a grid, for drawing it.

use std::cmp::Reverse;

use forkline_protocol::{SnapshotId, SnapshotStatus, TreeNode};

use crate::Tree;

/// A shorter straight run is not worth hiding.
const SHORTEST_FOLD: usize = 4;

/// One cell of a tree's layout: a snapshot, or a straight run of them folded into one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placed {
    /// The snapshot, or the first of the run.
    pub snapshot_id: SnapshotId,
    /// How many snapshots it stands for.
    pub count: usize,
    /// The index of the cell above it, which comes earlier in the layout.
    pub parent: Option<usize>,
    /// Its row: one more than its parent's.
    pub row: usize,
    /// Its column.
    pub column: usize,
}

impl Tree {
    /// Lays the tree out from the top down, in linear time and with no crossing lines. The longest
    /// branch below a cell stays in its column. Long straight runs are folded, except for snapshots
    /// that did not complete and those for which `keep` is true.
    pub fn layout(&self, keep: impl Fn(&TreeNode) -> bool) -> Vec<Placed> {
        let mut cells = self.cells(keep);
        assign_columns(&mut cells);
        cells
    }

    fn cells(&self, keep: impl Fn(&TreeNode) -> bool) -> Vec<Placed> {
        let only_child = |node: &TreeNode| match self.children(&node.snapshot_id)[..] {
            [child] if node.status == SnapshotStatus::Completed && !keep(node) => Some(child),
            _ => None,
        };
        let mut cells: Vec<Placed> = Vec::new();
        let mut waiting: Vec<_> = self.roots().into_iter().rev().map(|it| (it, None)).collect();
        while let Some((node, parent)) = waiting.pop() {
            let mut place = |node: &TreeNode, count, parent: Option<usize>| {
                let row = parent.map_or(0, |parent| cells[parent].row + 1);
                let snapshot_id = node.snapshot_id.clone();
                cells.push(Placed { snapshot_id, count, parent, row, column: 0 });
                Some(cells.len() - 1)
            };
            // The start of a run stays in view, since it says what the branch is about.
            let mut above = place(node, 1, parent);
            let children = self.children(&node.snapshot_id);
            let [next] = children[..] else {
                waiting.extend(children.into_iter().rev().map(|child| (child, above)));
                continue;
            };
            let mut run: Vec<_> = std::iter::successors(Some(next), |it| only_child(it)).collect();
            let end = run.pop().unwrap_or(next);
            if run.len() >= SHORTEST_FOLD {
                above = place(next, run.len(), above);
            } else {
                above = run.into_iter().fold(above, |above, node| place(node, 1, above));
            }
            waiting.push((end, above));
        }
        cells
    }
}

/// Cuts the tree into vertical chains, and puts each as far left as those before it allow.
fn assign_columns(cells: &mut [Placed]) {
    let mut heights = vec![0; cells.len()];
    let mut children = vec![Vec::new(); cells.len()];
    let mut starts = Vec::new();
    for (index, cell) in cells.iter().enumerate().rev() {
        match cell.parent {
            Some(parent) => {
                heights[parent] = heights[parent].max(heights[index] + 1);
                children[parent].push(index);
            }
            None => starts.push(index),
        }
    }
    let mut first_free = vec![0; cells.len()];
    while let Some(start) = starts.pop() {
        let rows = &mut first_free[cells[start].row..=cells[start].row + heights[start]];
        let beside_parent = cells[start].parent.map_or(0, |parent| cells[parent].column);
        let column = rows.iter().copied().fold(beside_parent, usize::max);
        rows.fill(column + 1);
        let mut next = Some(start);
        while let Some(index) = next {
            cells[index].column = column;
            next = children[index].iter().copied().max_by_key(|it| (heights[*it], Reverse(*it)));
            // The lowest side branch is placed first, so that higher ones pass outside it.
            starts.extend(children[index].iter().filter(|child| Some(**child) != next));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use forkline_protocol::SessionTree;

    use super::*;

    fn tree(parents: impl IntoIterator<Item = Option<usize>>) -> Tree {
        let node = |(order, parent): (usize, Option<usize>)| TreeNode {
            snapshot_id: order.to_string().into(),
            parent_id: parent.map(|parent| parent.to_string().into()),
            order: order as u32,
            ..TreeNode::default()
        };
        let nodes = parents.into_iter().enumerate().map(node).collect();
        Tree::new(SessionTree { nodes, ..SessionTree::default() })
    }

    #[test]
    fn a_long_straight_run_is_folded_around_what_is_kept() {
        let line = tree((0..20_usize).map(|index| index.checked_sub(1)));
        let counts = |cells: Vec<Placed>| cells.iter().map(|it| it.count).collect::<Vec<_>>();
        assert_eq!(counts(line.layout(|_| false)), [1, 18, 1]);
        assert_eq!(counts(line.layout(|node| node.order == 3)), [1, 1, 1, 1, 15, 1]);
    }

    #[test]
    fn variants_that_were_passed_over_share_one_column() {
        let picks = tree((0..200_usize).map(|index| (index / 2 * 2).checked_sub(2)));
        assert_eq!(picks.layout(|_| false).iter().map(|cell| cell.column).max(), Some(1));
    }

    #[test]
    fn every_snapshot_has_a_cell_of_its_own_and_no_lines_cross() {
        for seed in 1..50_usize {
            let parent = |index: usize| index.checked_sub(1 + (index * index * seed / 7) % 5);
            let cells = tree((0..120).map(parent)).layout(|_| false);
            assert_eq!(cells.iter().map(|cell| cell.count).sum::<usize>(), 120);
            let places: HashSet<_> = cells.iter().map(|cell| (cell.row, cell.column)).collect();
            assert_eq!(places.len(), cells.len());
            let mut lines: Vec<_> = cells
                .iter()
                .filter_map(|it| Some((it.row, it.column, cells[it.parent?].column)))
                .collect();
            lines.sort_unstable();
            assert!(lines.windows(2).all(|it| it[0].0 != it[1].0 || it[0].2 <= it[1].2), "{seed}");
        }
    }
}
