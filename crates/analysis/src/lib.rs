//! Loops, budgets, waits, rules and diffs: waves in, findings out.
