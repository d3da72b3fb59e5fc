//! The values that statements take and give.

use crate::StoreError;
use crate::backend::{Key, Result};

/// A flag is the number 0 or 1. Text is read as bytes, since PostgreSQL has to keep it that way.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Null,
    Number(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// This and `Texts` are only for [`IN_LIST`](super::IN_LIST).
    Keys(&'a [Key]),
    Texts(&'a [&'a str]),
}

macro_rules! value_from {
    ($($type:ty => $variant:ident),+) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

value_from!(i64 => Number, u32 => Number, bool => Number, &'a str => Text, &'a [u8] => Bytes);

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// One row of a result.
pub(crate) trait Columns {
    fn value(&self, column: usize) -> Result<Value<'_>>;

    fn number<T: TryFrom<i64>>(&self, column: usize) -> Result<T> {
        self.optional_number(column)?.ok_or_else(|| misfit(column))
    }

    fn optional_number<T: TryFrom<i64>>(&self, column: usize) -> Result<Option<T>> {
        match self.value(column)? {
            Value::Null => Ok(None),
            Value::Number(number) => number.try_into().map(Some).map_err(|_| misfit(column)),
            _ => Err(misfit(column)),
        }
    }

    fn flag(&self, column: usize) -> Result<bool> {
        Ok(self.number::<i64>(column)? != 0)
    }

    fn text<T: for<'a> From<&'a str>>(&self, column: usize) -> Result<T> {
        self.optional_text(column)?.ok_or_else(|| misfit(column))
    }

    fn optional_text<T: for<'a> From<&'a str>>(&self, column: usize) -> Result<Option<T>> {
        match self.value(column)? {
            Value::Null => Ok(None),
            Value::Bytes(bytes) => {
                str::from_utf8(bytes).map(|text| Some(text.into())).map_err(|_| misfit(column))
            }
            _ => Err(misfit(column)),
        }
    }

    /// A body that is missing or of another type is damage, which decoding reports with its id.
    fn body(&self, column: usize) -> Result<Vec<u8>> {
        Ok(if let Value::Bytes(bytes) = self.value(column)? { bytes.to_vec() } else { Vec::new() })
    }
}

fn misfit(column: usize) -> StoreError {
    StoreError::Unavailable(format!("column {column} of a row holds an impossible value").into())
}
