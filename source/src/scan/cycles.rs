//! Finds headers that include each other without end.

/// A node that lies on a cycle of `edges`.
pub(super) fn find(nodes: usize, edges: &[(usize, usize)]) -> Option<usize> {
    let mut targets = vec![Vec::new(); nodes];
    for &(from, to) in edges {
        targets[from].push(to);
    }
    let mut on_path = vec![false; nodes];
    for start in 0..nodes {
        let mut path = vec![start];
        while let Some(&node) = path.last() {
            on_path[node] = true;
            match targets[node].pop() {
                Some(next) if on_path[next] => return Some(next),
                Some(next) => path.push(next),
                None => {
                    on_path[node] = false;
                    path.pop();
                }
            }
        }
    }
    None
}
