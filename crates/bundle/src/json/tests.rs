use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::parse;

fn rows(text: &str) -> Option<Vec<[i64; 3]>> {
    let mut rows = Vec::new();
    let read = parse(text.as_bytes(), |json| {
        json.rows(|_, row| {
            rows.push(row);
            Ok(())
        })
    });
    read.ok().map(|()| rows)
}

fn count(text: &str) -> Option<u64> {
    parse(text.as_bytes(), |json| json.count_integers()).ok()
}

/// Integers of every length, mostly unsigned.
fn integer() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64_u32, 0..20_u8)
        .prop_map(|(bits, shift, sign)| if sign == 0 { bits >> shift } else { (bits & i64::MAX) >> shift })
}

/// `text` with one character replaced.
fn spoil(text: &str, place: prop::sample::Index, character: char) -> String {
    let place = place.index(text.len());
    format!("{}{character}{}", &text[..place], &text[place + 1..])
}

fn spoiler() -> impl Strategy<Value = char> {
    prop::sample::select(&['0', '7', ',', ' ', '-', '.', '[', ']', '"', '/', ':', 'é'][..])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn rows_read_alike_compact_and_indented(values in prop::collection::vec([integer(), integer(), integer()], 0..12)) {
        prop_assert_eq!(rows(&serde_json::to_string(&values)?), Some(values.clone()));
        prop_assert_eq!(rows(&serde_json::to_string_pretty(&values)?.replace('\n', "\r\n")), Some(values));
    }

    #[test]
    fn spoiled_rows_get_the_verdict_of_serde_json(
        values in prop::collection::vec([0..3000_i64, 0..12_i64, 0..1_i64 << 40], 1..8), place: prop::sample::Index, character in spoiler(),
    ) {
        let text = spoil(&serde_json::to_string(&values)?, place, character);
        let general = serde_json::from_str::<Vec<Vec<serde_json::Value>>>(&text).ok().and_then(|rows| {
            rows.iter().map(|row| Some([row.first()?.as_i64()?, row.get(1)?.as_i64()?, row.get(2)?.as_i64()?])).collect()
        });
        prop_assert_eq!(rows(&text), general, "{}", text);
    }

    #[test]
    fn spoiled_lists_get_the_verdict_of_serde_json(
        values in prop::collection::vec(0..120_i64, 1..300), place: prop::sample::Index, character in spoiler(),
    ) {
        let text = spoil(&serde_json::to_string(&values)?, place, character);
        let general = serde_json::from_str::<Vec<i64>>(&text).ok().map(|list| list.len() as u64);
        prop_assert_eq!(count(&text), general, "{}", text);
    }
}

#[test]
fn null_is_empty_and_extra_columns_are_passed_over() {
    assert_eq!(rows("null"), Some(vec![]));
    assert_eq!(rows("\u{feff}[[1,2,3,{\"a\":[]},\"x\"]]\n"), Some(vec![[1, 2, 3]]));
    assert_eq!(rows("[[18446744073709551615,0,0]]"), Some(vec![[-1, 0, 0]]));
}

#[test]
fn a_flaw_says_what_and_where() {
    let flaw = |text: &[u8]| {
        let flaw = parse(text, |json| json.rows(|_, [_, _]| Ok(()))).unwrap_err();
        (flaw.what, flaw.offset)
    };
    assert_eq!(flaw(b"[[1,2],[3]]"), ("a row has 1 columns where 2 are needed".into(), 10));
    assert_eq!(flaw(b"[[1,2],[3,"), ("the file ends too early".into(), 10));
    assert_eq!(flaw(b"[[1,2.5]]"), ("2.5 is not a whole number".into(), 7));
    assert_eq!(flaw(b"[] x"), ("more follows the end of the JSON".into(), 3));
    assert_eq!(flaw(b"\xFF\xFE[\0").0, "the text is UTF-16, not UTF-8");
}
