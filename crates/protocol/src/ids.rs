//! Opaque ids, as distinct types so that they cannot be swapped.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

use crate::ApiError;

const MAX_ID_BYTES: usize = 512;

/// Fails unless `id`, the value of the field `name`, is fit to name something new.
pub fn check_id(id: &str, name: &str) -> Result<(), ApiError> {
    if id.trim().is_empty() || id.len() > MAX_ID_BYTES {
        let message = format!("'{name}' must not be blank, or longer than {MAX_ID_BYTES} bytes");
        return Err(ApiError::invalid(message));
    }
    Ok(())
}

macro_rules! id_type {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        #[cfg_attr(feature = "ts", derive(ts_rs::TS))]
        pub struct $name(String);

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    };
}

id_type! {
    /// Names one snapshot, within an owner and an agent.
    SnapshotId
}

id_type! {
    /// Names one session, within an owner and an agent.
    SessionId
}
