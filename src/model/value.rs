//! The arguments and results of function calls: JSON values, and the types that JSON omits.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

/// An argument or a result of a call. JSON text gives no complex number, bytes, tuple, set or
/// object.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    /// An integer outside the range of `i64`.
    BigInteger(Box<BigInt>),
    Float(f64),
    /// The real and the imaginary part.
    Complex(f64, f64),
    /// UTF-8, in which a lone surrogate is encoded like any other code point.
    Text(Box<[u8]>),
    Bytes(Box<[u8]>),
    List(Box<[Value]>),
    Tuple(Box<[Value]>),
    Set(Box<[Value]>),
    /// The entries in insertion order. Of two equal keys, the last one counts.
    Map(Box<[(Value, Value)]>),
    Object(Box<Object>),
}

/// An instance of any other type.
#[derive(Clone, Debug)]
pub struct Object {
    pub kind: ObjectKind,
    /// The name of the type. For a rational or opaque object, the text that represents it.
    pub name: String,
    pub contents: Value,
}

/// How an [`Object`] is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// The program's own subclass of the type of `contents`. Its overrides are ignored.
    Derived,
    /// A library's subclass of the type of `contents`.
    Subclass,
    /// A map that ignores zero values when it is compared with another counter.
    Counter,
    /// A map whose order counts when it is compared with another ordered map.
    Ordered,
    /// Equal to `contents`, but not an instance of its type.
    Equivalent,
    /// Equal only to an object with the same `name` and equal `contents`.
    Distinct,
    /// Compared item by item, which gives a truth value only if it has exactly one item.
    Array,
    /// An exact number. `contents` is a tuple of its canonical form and the nearest float.
    Rational,
    /// Equal to nothing, because only the program's own code could compare it.
    Opaque,
}

impl Value {
    /// The deepest nesting that a decoder accepts.
    pub const MAX_DEPTH: usize = 1000;
    /// The most items that a decoder accepts in one value, over all of its containers.
    pub const MAX_ITEM_COUNT: usize = 1 << 24;
    /// The size of the longest integer that is converted to decimal, which takes quadratic time.
    pub const MAX_FORMATTED_BITS: u64 = 3000;

    pub fn from_text(text: &str) -> Self {
        Self::Text(text.as_bytes().into())
    }

    pub fn from_integer(integer: BigInt) -> Self {
        (integer.to_i64()).map_or_else(|| Self::BigInteger(Box::new(integer)), Self::Integer)
    }

    pub fn from_object(kind: ObjectKind, name: String, contents: Self) -> Self {
        Self::Object(Box::new(Object {
            kind,
            name,
            contents,
        }))
    }

    /// Returns the contents, if this is an object of the given `kind`.
    pub fn get_contents(&self, kind: ObjectKind) -> Option<&Self> {
        match self {
            Self::Object(object) if object.kind == kind => Some(&object.contents),
            _ => None,
        }
    }

    /// Returns an instance of a subclass as its base type, and any other value unchanged.
    pub fn as_base(&self) -> &Self {
        use ObjectKind::{Counter, Derived, Ordered, Subclass};
        match self {
            Self::Object(it) if matches!(it.kind, Derived | Subclass | Counter | Ordered) => {
                &it.contents
            }
            _ => self,
        }
    }

    /// Returns the items of a list or a tuple, or of an instance of a subclass of one.
    pub fn as_sequence(&self) -> Option<&[Self]> {
        match self.as_base() {
            Self::List(items) | Self::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// Returns the exact value of a boolean, an integer or a float without a fraction.
    pub fn to_integer(&self) -> Option<BigInt> {
        match self {
            Self::Bool(value) => Some(u8::from(*value).into()),
            Self::Integer(value) => Some((*value).into()),
            Self::BigInteger(value) => Some((**value).clone()),
            Self::Float(value) if value.fract() == 0.0 => BigInt::from_f64(*value),
            _ => None,
        }
    }

    /// Returns the float nearest to a real number, unless that overflows.
    pub fn to_float(&self) -> Option<f64> {
        match self {
            Self::Bool(value) => Some(u8::from(*value).into()),
            Self::Integer(value) => Some(*value as f64),
            Self::BigInteger(value) => value.to_f64().filter(|float| float.is_finite()),
            Self::Float(value) => Some(*value),
            Self::Object(object) => match object.kind {
                ObjectKind::Rational => object.contents.as_sequence()?.get(1)?.to_float(),
                ObjectKind::Distinct | ObjectKind::Opaque => None,
                _ => object.contents.to_float(),
            },
            _ => None,
        }
    }

    /// Returns the first opaque object within this value.
    pub fn find_opaque(&self) -> Option<&Object> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => {
                items.iter().find_map(Self::find_opaque)
            }
            Self::Map(entries) => {
                (entries.iter()).find_map(|(key, item)| key.find_opaque().or(item.find_opaque()))
            }
            Self::Object(object) if object.kind == ObjectKind::Opaque => Some(object),
            Self::Object(object) => object.contents.find_opaque(),
            _ => None,
        }
    }
}

/// Bytes that do not encode a [`Value`] within its limits.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DecodeError {
    #[error("invalid syntax at byte {offset}")]
    Syntax { offset: usize },
    #[error("the value is nested more than {} levels deep", Value::MAX_DEPTH)]
    TooDeep,
    #[error("the value has more than {max_item_count} items")]
    TooManyItems { max_item_count: usize },
    #[error("an integer has more than {max_digit_count} digits")]
    TooManyDigits { max_digit_count: usize },
}
