//! Exact equality of values, as the data sets' own harnesses define it.
//!
//! Numbers of different types are equal if their values are, a list never equals a tuple, and NaN
//! equals nothing.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use crate::model::{ObjectKind, Value};

/// The longest text that [`list_items`] splits. Each item takes far more memory than a byte.
const MAX_SPLIT_BYTES: usize = 1 << 16;

type Entry = (Value, Value);

/// Returns whether `actual` equals `expected`.
pub fn is_equal(actual: &Value, expected: &Value) -> bool {
    use Value::*;
    match (actual, expected) {
        (Object(_), _) | (_, Object(_)) => is_object_equal(actual, expected),
        (Null, Null) => true,
        (Integer(left), Integer(right)) => left == right,
        (Float(left), Float(right)) => left == right,
        (Complex(a, b), Complex(c, d)) => (a, b) == (c, d),
        (Complex(real, imaginary), other) | (other, Complex(real, imaginary)) => {
            *imaginary == 0.0 && is_equal(&Float(*real), other)
        }
        (Text(left), Text(right)) | (Bytes(left), Bytes(right)) => left == right,
        (List(left), List(right)) | (Tuple(left), Tuple(right)) => {
            are_items_matched(left, right, &is_equal)
        }
        (Set(left), Set(right)) => is_set_equal(left, right),
        (Map(left), Map(right)) => are_entries_matched(left, right, |_| None, &is_equal),
        _ => (actual.to_integer()).is_some_and(|left| Some(left) == expected.to_integer()),
    }
}

fn is_object_equal(actual: &Value, expected: &Value) -> bool {
    use ObjectKind::*;
    if let (Value::Object(left), Value::Object(right)) = (actual, expected)
        && left.kind == right.kind
    {
        match (left.kind, &left.contents, &right.contents) {
            (Distinct | Rational, actual, expected) => {
                return (left.kind == Rational || left.name == right.name)
                    && is_equal(actual, expected);
            }
            (Ordered, Value::Map(actual), Value::Map(expected)) => {
                let is_entry_equal =
                    |(a, b): (&Entry, &Entry)| is_equal(&a.0, &b.0) && is_equal(&a.1, &b.1);
                return actual.len() == expected.len()
                    && actual.iter().zip(expected).all(is_entry_equal);
            }
            (Counter, Value::Map(actual), Value::Map(expected)) => {
                return is_equal(&drop_zero_counts(actual), &drop_zero_counts(expected));
            }
            _ => {}
        }
    }
    if actual.get_contents(Array).is_some() || expected.get_contents(Array).is_some() {
        let items = get_only_item(actual).zip(get_only_item(expected));
        return items.is_some_and(|(actual, expected)| is_equal(actual, expected));
    }
    // numpy rounds a built-in float to the precision of the other operand.
    if let (Value::Object(scalar), Value::Float(float))
    | (Value::Float(float), Value::Object(scalar)) = (actual, expected)
        && (scalar.kind, &*scalar.name) == (Equivalent, "np.float32")
        && (*float as f32).is_normal()
    {
        return is_equal(&scalar.contents, &Value::Float((*float as f32).into()));
    }
    let operands = get_operand(actual).zip(get_operand(expected));
    operands.is_some_and(|(actual, expected)| is_equal(actual, expected))
}

fn drop_zero_counts(entries: &[Entry]) -> Value {
    let nonzero = entries.iter().filter(|it| it.1.to_float() != Some(0.0));
    Value::Map(nonzero.cloned().collect())
}

/// Returns the value that `value` is compared as, when the other operand has a different type.
fn get_operand(value: &Value) -> Option<&Value> {
    let Value::Object(object) = value else {
        return Some(value);
    };
    match object.kind {
        ObjectKind::Distinct | ObjectKind::Array | ObjectKind::Opaque => None,
        ObjectKind::Rational => {
            let exact = object.contents.as_sequence()?.first()?;
            matches!(
                exact,
                Value::Integer(_) | Value::BigInteger(_) | Value::Float(_)
            )
            .then_some(exact)
        }
        _ => Some(&object.contents),
    }
}

/// Returns the scalar within nested sequences of one item each.
fn get_only_item(value: &Value) -> Option<&Value> {
    if let Some(contents) = value.get_contents(ObjectKind::Array) {
        return get_only_item(contents);
    }
    match value.as_sequence() {
        Some([item]) => get_only_item(item),
        Some(_) => None,
        None => Some(value),
    }
}

/// Returns whether the two sequences have the same length, and `is_match` holds at each index.
pub fn are_items_matched(
    actual: &[Value],
    expected: &[Value],
    is_match: &dyn Fn(&Value, &Value) -> bool,
) -> bool {
    actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| is_match(a, b))
}

/// Returns whether two maps have the same keys, and `is_match` holds for the values of each key.
/// A key of `actual` that `expected` does not have is replaced by the result of `convert_key`.
pub fn are_entries_matched(
    actual: &[Entry],
    expected: &[Entry],
    convert_key: fn(&Value) -> Option<Value>,
    is_match: &dyn Fn(&Value, &Value) -> bool,
) -> bool {
    let Some(index) = KeyIndex::new(expected.iter().map(|entry| &entry.0)) else {
        return false;
    };
    let mut is_used = vec![false; expected.len()];
    actual.len() == index.0.len()
        && actual.iter().all(|(key, value)| {
            let position = (index.find_key(key)).or_else(|| index.find_key(&convert_key(key)?));
            position.is_some_and(|position| {
                !std::mem::replace(&mut is_used[position], true)
                    && is_match(value, &expected[position].1)
            })
        })
}

/// Returns whether `actual` and `expected` have the same items, ignoring order and duplicates.
pub fn is_set_equal(actual: &[Value], expected: &[Value]) -> bool {
    let Some(index) = KeyIndex::new(expected.iter()) else {
        return false;
    };
    let positions = actual.iter().map(|item| index.find_key(item));
    (positions.collect::<Option<HashSet<_>>>())
        .is_some_and(|positions| positions.len() == index.0.len())
}

/// Returns what iterating over `value` gives, or `None` if it is not iterable.
pub fn list_items(value: &Value) -> Option<Vec<Value>> {
    Some(match value {
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => items.to_vec(),
        Value::Map(entries) => entries.iter().map(|entry| entry.0.clone()).collect(),
        Value::Text(text) if text.len() <= MAX_SPLIT_BYTES => {
            let characters = text.chunk_by(|_, next| next & 0xc0 == 0x80);
            characters.map(|it| Value::Text(it.into())).collect()
        }
        Value::Object(object) if object.kind != ObjectKind::Rational => {
            list_items(&object.contents)?
        }
        _ => return None,
    })
}

/// The position of the last occurrence of each key in a sequence.
pub struct KeyIndex<'a>(HashMap<Key<'a>, usize>);

impl<'a> KeyIndex<'a> {
    /// Returns `None` if one of `keys` is mutable, or is not equal to itself.
    pub fn new(keys: impl Iterator<Item = &'a Value>) -> Option<Self> {
        let entries = keys.zip(0..).map(|(key, it)| Some((Key::new(key)?, it)));
        entries.collect::<Option<_>>().map(Self)
    }

    pub fn find_key(&self, key: &Value) -> Option<usize> {
        let positions: &HashMap<Key<'_>, usize> = &self.0;
        positions.get(&Key::new(key)?).copied()
    }
}

struct Key<'a> {
    value: &'a Value,
    hash: u64,
}

impl<'a> Key<'a> {
    fn new(value: &'a Value) -> Option<Self> {
        compute_hash(value).map(|hash| Self { value, hash })
    }
}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl PartialEq for Key<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && is_equal(self.value, other.value)
    }
}

impl Eq for Key<'_> {}

/// Returns a hash that equal values share. Its key is random, so a guest cannot choose collisions.
fn compute_hash(value: &Value) -> Option<u64> {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let variant = std::mem::discriminant(value);
    Some(match value {
        Value::Null => STATE.hash_one(variant),
        Value::Float(float) if float.is_nan() => return None,
        Value::Float(float) if float.fract() != 0.0 => STATE.hash_one((variant, float.to_bits())),
        Value::Complex(real, imaginary) => {
            let [real_hash, imaginary_hash] =
                [real, imaginary].map(|it| compute_hash(&Value::Float(*it)));
            match imaginary {
                0.0 => real_hash?,
                _ => STATE.hash_one((variant, real_hash?, imaginary_hash?)),
            }
        }
        Value::Text(bytes) | Value::Bytes(bytes) => STATE.hash_one((variant, bytes)),
        Value::Tuple(items) | Value::Set(items) => {
            let mut hashes = Vec::with_capacity(items.len());
            for item in items {
                hashes.push(compute_hash(item)?);
            }
            if let Value::Set(_) = value {
                hashes.sort_unstable();
            }
            STATE.hash_one((variant, hashes))
        }
        Value::Object(object) => match (get_operand(value), object.kind) {
            (Some(operand), _) => compute_hash(operand)?,
            (_, ObjectKind::Rational) => STATE.hash_one(compute_hash(&object.contents)?),
            (_, ObjectKind::Distinct) => {
                STATE.hash_one((&object.name, compute_hash(&object.contents)?))
            }
            _ => return None,
        },
        _ => STATE.hash_one(value.to_integer()?),
    })
}
