//! The hub API's OpenAPI description, made from the types that the calls use.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::domain::message::Attachment;
use crate::protocol::{self, Call, ForAgent, Visitor, WhoAmI};

struct Paths {
    schemas: SchemaGenerator,
    paths: Map<String, Value>,
}

impl Paths {
    fn responses<T: schemars::JsonSchema>(&mut self) -> Value {
        json!({
            "200": { "description": "Done.", "content": { "application/json": { "schema": self.schemas.subschema_for::<T>() } } },
            "default": { "description": "Refused or failed.", "content": { "application/json": { "schema": self.schemas.subschema_for::<protocol::Error>() } } },
        })
    }

    fn add<C: Call>(mut self, tag: &str) -> Self {
        let body = json!({ "required": true, "content": { "application/json": { "schema": self.schemas.subschema_for::<C>() } } });
        let name = C::PATH.rsplit('/').next();
        let operation = json!({ "operationId": name, "summary": C::SUMMARY, "tags": [tag], "requestBody": body, "responses": self.responses::<C::Reply>() });
        self.paths.insert(C::PATH.into(), json!({ "post": operation }));
        self
    }
}

impl Visitor for Paths {
    fn agent<C: Call>(self) -> Self {
        self.add::<ForAgent<C>>("agent")
    }

    fn person<C: Call>(self) -> Self {
        self.add::<C>("person")
    }
}

pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut api =
        protocol::visit_public_calls(Paths { schemas: settings.into_generator(), paths: Map::new() })
            .add::<WhoAmI>("agent");
    let text = |name: &str, place: &str| json!({ "name": name, "in": place, "required": true, "schema": { "type": "string" } });
    let bytes = json!({ "application/octet-stream": {} });
    let files = json!({
        "parameters": [text("id", "path")],
        "put": {
            "operationId": "upload",
            "summary": "Store a file under an id of 16 to 64 random letters and digits, for a message to name.",
            "tags": ["agent"],
            "parameters": [text("name", "query")],
            "requestBody": { "required": true, "content": bytes },
            "responses": api.responses::<Attachment>(),
        },
        "get": {
            "operationId": "download",
            "summary": "Fetch a file that the person sent.",
            "tags": ["agent"],
            "responses": { "200": { "description": "Its bytes.", "content": bytes } },
        },
    });
    api.paths.insert(format!("{}/{{id}}", protocol::FILES), files);
    json!({
        "openapi": "3.1.0",
        "info": { "title": "farhail hub API", "version": protocol::VERSION, "description": "Repeating a call with the same id is always safe." },
        "security": [{ "token": [] }],
        "paths": api.paths,
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } }, "schemas": api.schemas.take_definitions(true) },
    })
}
