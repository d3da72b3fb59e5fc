//! Serde helpers that absorb the differences between Genkit's JS, Go and Python servers.

use std::fmt;
use std::marker::PhantomData;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

use crate::SnapshotId;

pub(crate) fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Python writes an index as `0.0`.
pub(crate) fn whole_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    Ok(Option::<f64>::deserialize(input)?.map(|number| number as u32))
}

/// Python writes a root's parent as `""`.
pub(crate) fn nonempty_id<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<SnapshotId>, D::Error> {
    Ok(Option::<SnapshotId>::deserialize(input)?.filter(|id| !id.is_empty()))
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Reads a string without a copy, and `null` as the default.
pub(crate) struct WireString<T>(pub(crate) PhantomData<T>);

impl<'de, T: Default + for<'a> From<&'a str>> Visitor<'de> for WireString<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_none<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        input.deserialize_str(self)
    }

    fn visit_str<E>(self, wire: &str) -> Result<T, E> {
        Ok(wire.into())
    }
}

/// Defines an enum of wire strings that keeps a value it does not know in `Unrecognized`.
macro_rules! open_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $wire:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "ts", derive(ts_rs::TS))]
        pub enum $name {
            $($(#[$variant_meta])* #[cfg_attr(feature = "ts", ts(rename = $wire))] $variant,)+
            /// A value that this version does not know.
            #[cfg_attr(feature = "ts", ts(skip))]
            Unrecognized(Box<str>),
        }

        impl $name {
            /// The value as it is written on the wire.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $wire,)+
                    Self::Unrecognized(other) => other,
                }
            }
        }

        impl From<&str> for $name {
            fn from(wire: &str) -> Self {
                match wire {
                    $($wire => Self::$variant,)+
                    other => Self::Unrecognized(other.into()),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                input.deserialize_option($crate::tolerant::WireString(std::marker::PhantomData))
            }
        }
    };
}

pub(crate) use open_enum;
