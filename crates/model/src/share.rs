//! How several dispatches share one limit.

/// What each gets: those that want little get all of it, and the others equal parts of the rest.
pub fn fair_shares(limit: u64, wants: &[u64]) -> Vec<u64> {
    let mut order: Vec<usize> = (0..wants.len()).collect();
    order.sort_by_key(|&index| wants[index]);
    let mut shares = vec![0; wants.len()];
    let mut left = limit;
    for (served, index) in order.into_iter().enumerate() {
        shares[index] = wants[index].min(left / (wants.len() - served) as u64);
        left -= shares[index];
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_dispatches_stay_whole_and_leave_their_rest_to_the_large() {
        assert_eq!(fair_shares(100, &[500, 10, 70, 0]), [45, 10, 45, 0]);
        assert_eq!(fair_shares(100, &[60, 40]), [60, 40]);
    }
}
