//! Writes serde's data model as JSON.

use std::fmt::{self, Write};

use serde::ser::{
    Error, Impossible, Serialize, SerializeMap, SerializeSeq, SerializeStruct, SerializeTuple,
    Serializer,
};

use super::{JsonError, float};

type Result<T = ()> = std::result::Result<T, JsonError>;
type Name = &'static str;
type Unsupported = Impossible<(), JsonError>;

#[derive(Default)]
pub(super) struct Writer {
    pub(super) json: String,
}

impl Writer {
    fn put(&mut self, token: &str) -> Result {
        self.json.push_str(token);
        Ok(())
    }

    fn print(&mut self, token: fmt::Arguments<'_>) -> Result {
        let _infallible = self.json.write_fmt(token);
        Ok(())
    }

    fn open(&mut self, bracket: &str) -> Result<&mut Self> {
        self.put(bracket).map(|()| self)
    }

    /// Puts a comma unless the item that follows is its array's or object's first.
    fn separate(&mut self) -> Result {
        if matches!(self.json.as_bytes(), [.., b'[' | b'{']) { Ok(()) } else { self.put(",") }
    }

    fn name(&mut self, name: &str) -> Result {
        self.separate()?;
        self.serialize_str(name)?;
        self.put(":")
    }
}

/// Defines each method as the one that takes the widest type of its kind.
macro_rules! widen {
    ($($($method:ident($type:ty))+ => $target:ident;)+) => {$($(
        fn $method(self, number: $type) -> Result {
            self.$target(number.into())
        }
    )+)+};
}

/// Defines methods for shapes that no wire type has.
macro_rules! unsupported {
    ($($method:ident($($type:ty),+))+) => {$(
        fn $method(self, $(_: $type),+) -> Result<Unsupported> {
            Err(JsonError::custom("a tuple struct or a variant with fields cannot be written"))
        }
    )+};
}

impl Serializer for &mut Writer {
    type Ok = ();
    type Error = JsonError;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeTupleStruct = Unsupported;
    type SerializeTupleVariant = Unsupported;
    type SerializeStructVariant = Unsupported;

    widen! {
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) => serialize_u64;
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) => serialize_i64;
        serialize_f32(f32) => serialize_f64;
    }

    unsupported! {
        serialize_tuple_struct(Name, usize)
        serialize_tuple_variant(Name, u32, Name, usize)
        serialize_struct_variant(Name, u32, Name, usize)
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_bool(self, value: bool) -> Result {
        self.put(if value { "true" } else { "false" })
    }

    fn serialize_u64(self, number: u64) -> Result {
        self.print(format_args!("{number}"))
    }

    fn serialize_i64(self, number: i64) -> Result {
        self.put(if number < 0 { "-" } else { "" })?;
        self.serialize_u64(number.unsigned_abs())
    }

    fn serialize_f64(self, number: f64) -> Result {
        if !number.is_finite() {
            return self.serialize_unit();
        }
        let literal = float::print(number);
        self.put(&literal)?;
        // Or it would be read back as an integer, which is another value.
        self.put(if literal.bytes().any(|byte| matches!(byte, b'.' | b'e')) { "" } else { ".0" })
    }

    fn serialize_char(self, character: char) -> Result {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Result {
        self.put("\"")?;
        let mut start = 0;
        for (at, &byte) in text.as_bytes().iter().enumerate() {
            let escape = match byte {
                b'"' => "\\\"",
                b'\\' => r"\\",
                b' '.. => continue,
                b'\n' => r"\n",
                b'\r' => r"\r",
                b'\t' => r"\t",
                ..0x10 => r"\u000",
                _ => r"\u001",
            };
            self.put(text.get(start..at).unwrap_or_default())?;
            self.put(escape)?;
            if escape.len() > 2 {
                self.json.push(char::from(b"0123456789abcdef"[usize::from(byte % 16)]));
            }
            start = at + 1;
        }
        self.put(text.get(start..).unwrap_or_default())?;
        self.put("\"")
    }

    fn serialize_bytes(self, json: &[u8]) -> Result {
        self.put(str::from_utf8(json).unwrap_or("null"))
    }

    fn serialize_unit(self) -> Result {
        self.put("null")
    }

    fn serialize_none(self) -> Result {
        self.serialize_unit()
    }

    fn serialize_unit_struct(self, _: Name) -> Result {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Result {
        self.serialize_str(variant)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result {
        self.open("{")?.serialize_field(variant, value)?;
        self.put("}")
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self> {
        self.open("[")
    }

    fn serialize_tuple(self, _: usize) -> Result<Self> {
        self.open("[")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self> {
        self.open("{")
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Self> {
        self.open("{")
    }
}

impl SerializeSeq for &mut Writer {
    type Ok = ();
    type Error = JsonError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.separate()?;
        value.serialize(&mut **self)
    }

    fn end(self) -> Result {
        self.put("]")
    }
}

impl SerializeTuple for &mut Writer {
    type Ok = ();
    type Error = JsonError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Result {
        self.put("]")
    }
}

impl SerializeMap for &mut Writer {
    type Ok = ();
    type Error = JsonError;

    /// The key must be a string.
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        SerializeSeq::serialize_element(self, key)?;
        self.put(":")
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        value.serialize(&mut **self)
    }

    fn end(self) -> Result {
        self.put("}")
    }
}

impl SerializeStruct for &mut Writer {
    type Ok = ();
    type Error = JsonError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result {
        self.name(name)?;
        value.serialize(&mut **self)
    }

    fn end(self) -> Result {
        self.put("}")
    }
}
