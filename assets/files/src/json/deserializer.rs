//! Lets serde read any type from a [`Cursor`].
//!
//! These functions are compiled again for each type that is read, so they leave all that they can to the cursor. With
//! serde_json's own deserialiser, wrapped to track paths, that code was a third of this crate. The larger ones are
//! not inlined, since a nested type's code would then be optimised again at each level.

use serde::de::{DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde_json::{Error, Result};

use super::cursor::Cursor;
use super::node::Content;

/// Defines methods of `Deserializer` that do just what another does.
macro_rules! same_as {
    ($other:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$other(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Cursor<'_, '_> {
    type Error = Error;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let value = match self.content()? {
            Content::Null => return visitor.visit_unit(),
            Content::Bool(flag) => return visitor.visit_bool(flag),
            Content::Number(number) => return number.deserialize_any(visitor),
            Content::String(text) => return visitor.visit_str(&text),
            Content::Array(elements) => self.enter(elements, &[]).and_then(|()| visitor.visit_seq(&mut *self))?,
            Content::Object(members) => self.enter(members, &[]).and_then(|()| visitor.visit_map(&mut *self))?,
        };
        self.leave().map(|()| value)
    }

    same_as!(deserialize_any: deserialize_unit deserialize_bytes deserialize_byte_buf);

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let flag = self.bool(&visitor)?;
        visitor.visit_bool(flag)
    }

    #[inline(never)]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.number(&visitor)?.deserialize_any(visitor)
    }

    same_as!(deserialize_f64: deserialize_f32);

    #[inline(never)]
    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.integer(&visitor)?.deserialize_any(visitor)
    }

    same_as!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i128);
    same_as!(deserialize_i64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    #[inline(never)]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let text = self.string(&visitor)?;
        visitor.visit_str(&text)
    }

    same_as!(deserialize_str: deserialize_char deserialize_string deserialize_identifier);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline(never)]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.enter_array(&visitor)?;
        let value = visitor.visit_seq(&mut *self)?;
        self.leave().map(|()| value)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", &[], visitor)
    }

    #[inline(never)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.enter_object(&visitor, fields)?;
        let value = visitor.visit_map(&mut *self)?;
        self.leave().map(|()| value)
    }

    #[inline(never)]
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        let has_data = self.enter_variant(&visitor)?;
        let value = visitor.visit_enum(Variant { cursor: &mut *self, has_data })?;
        if has_data {
            self.leave()?;
        }
        Ok(value)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.skip();
        visitor.visit_unit()
    }
}

impl<'de> SeqAccess<'de> for Cursor<'_, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.advance() { seed.deserialize(self).map(Some) } else { Ok(None) }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.remaining())
    }
}

impl<'de> MapAccess<'de> for Cursor<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.next_element_seed(seed)
    }

    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.is_at_key = false;
        seed.deserialize(self)
    }
}

/// An enum's variant, with the cursor at its name.
struct Variant<'c, 'a, 'b> {
    cursor: &'c mut Cursor<'a, 'b>,
    /// Whether the variant is written as an object with one member, and not as just its name.
    has_data: bool,
}

impl<'c, 'a, 'b> Variant<'c, 'a, 'b> {
    fn data(self) -> Result<&'c mut Cursor<'a, 'b>> {
        if !self.has_data {
            let name = self.cursor.content()?;
            return Err(name.wrong_type(&"an object with that key and its value"));
        }
        self.cursor.is_at_key = false;
        Ok(self.cursor)
    }
}

impl<'de> EnumAccess<'de> for Variant<'_, '_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(&mut *self.cursor)?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, '_, '_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        if self.has_data { serde::Deserialize::deserialize(self.data()?) } else { Ok(()) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.data()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.data()?.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.data()?.deserialize_struct("", fields, visitor)
    }
}
