//! Changes a JSON file that a person also edits, keeping their comments, order and layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

pub struct Document(CstRootNode);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not valid JSON at line {0}")]
    Syntax(usize),
    #[error("{0} is not a JSON object")]
    NotAnObject(String),
    #[error("{0} is not a JSON list")]
    NotAList(String),
}

impl Document {
    /// Parses as leniently as farhail reads its own settings.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_as(text, &ParseOptions::default())
    }

    /// Parses another program's file. It allows comments and trailing commas, but nothing looser.
    pub fn parse_foreign(text: &str) -> Result<Self, Error> {
        let syntax = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        Self::parse_as(text, &syntax)
    }

    fn parse_as(text: &str, syntax: &ParseOptions) -> Result<Self, Error> {
        let root = CstRootNode::parse(text, syntax).map_err(|error| Error::Syntax(error.line_display()))?;
        root.object_value_or_create().ok_or_else(|| Error::NotAnObject("it".into()))?;
        Ok(Self(root))
    }

    pub fn get(&self, path: &[&str]) -> Option<Value> {
        let (last, parents) = path.split_last()?;
        self.find(parents)?.get(last)?.to_serde_value()
    }

    fn find(&self, path: &[&str]) -> Option<CstObject> {
        path.iter().try_fold(self.0.object_value()?, |object, key| object.object_value(key))
    }

    fn make(&self, path: &[&str]) -> Result<CstObject, Error> {
        path.iter().try_fold(self.0.object_value_or_set(), |object, key| {
            match object.get(key).and_then(|old| old.to_serde_value()) {
                Some(Value::Null) => Ok(object.object_value_or_set(key)),
                _ => object.object_value_or_create(key).ok_or_else(|| Error::NotAnObject((*key).into())),
            }
        })
    }

    pub fn set(&self, path: &[&str], value: &Value) -> Result<(), Error> {
        if let Some((last, parents)) = path.split_last().filter(|_| self.get(path).as_ref() != Some(value)) {
            let object = self.make(parents)?;
            match object.get(last) {
                Some(property) => property.set_value(input(value)),
                None => drop(object.append(last, input(value))),
            }
        }
        Ok(())
    }

    /// Removes a key, and any parent object that this leaves empty. An object with a comment in it stays.
    pub fn remove(&self, path: &[&str]) {
        let Some((last, parents)) = path.split_last() else { return };
        let Some((object, property)) =
            self.find(parents).and_then(|object| Some((object.clone(), object.get(last)?)))
        else {
            return;
        };
        property.remove();
        if object.to_string().chars().all(|c| c.is_whitespace() || "{},".contains(c)) {
            self.remove(parents);
        }
    }

    /// Puts `item` in the list at `path`, in place of all the items that match `is_its_kind`.
    pub fn put_item(
        &self,
        path: &[&str],
        item: &Value,
        is_its_kind: fn(&Value) -> bool,
    ) -> Result<(), Error> {
        let Some((last, parents)) = path.split_last() else { return Ok(()) };
        let list =
            self.make(parents)?.array_value_or_create(last).ok_or_else(|| Error::NotAList((*last).into()))?;
        let of_its_kind = matching(&list, is_its_kind);
        if !matches!(&of_its_kind[..], [only] if only.to_serde_value().as_ref() == Some(item)) {
            of_its_kind.into_iter().for_each(|old| old.remove());
            list.append(input(item));
        }
        Ok(())
    }

    pub fn remove_items(&self, path: &[&str], is_unwanted: fn(&Value) -> bool) {
        let Some(list) = path.split_last().and_then(|(last, parents)| self.find(parents)?.array_value(last))
        else {
            return;
        };
        for item in matching(&list, is_unwanted) {
            item.remove();
            if list.to_string().chars().all(|c| c.is_whitespace() || "[],".contains(c)) {
                self.remove(path);
            }
        }
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }
}

/// Finds the matching items, also in the lists nested inside items that do not match.
fn matching(list: &CstArray, matches: fn(&Value) -> bool) -> Vec<CstNode> {
    let within = |item: CstNode| {
        if item.to_serde_value().is_some_and(|item| matches(&item)) {
            return vec![item];
        }
        let properties = item.as_object().map(|object| object.properties()).unwrap_or_default();
        let lists = properties.into_iter().filter_map(|property| property.array_value());
        lists.flat_map(|list| matching(&list, matches)).collect()
    };
    list.elements().into_iter().flat_map(within).collect()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
