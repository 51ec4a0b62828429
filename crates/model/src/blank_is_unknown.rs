//! For `#[serde(with)]`: an `Option` that the journal stores as zeros or an empty text where it is `None`.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Writes the blank value for `None`.
pub fn serialize<T: Serialize + Default, S: Serializer>(
    value: &Option<T>,
    out: S,
) -> Result<S::Ok, S::Error> {
    value.as_ref().unwrap_or(&T::default()).serialize(out)
}

/// Reads the blank value as `None`.
pub fn deserialize<'de, T, D>(input: D) -> Result<Option<T>, D::Error>
where
    T: Deserialize<'de> + Default + PartialEq,
    D: Deserializer<'de>,
{
    T::deserialize(input).map(known)
}

/// `value`, unless it is zeros or an empty text: what the SDK and the driver give for what they do not know.
pub fn known<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
