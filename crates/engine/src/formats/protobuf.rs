//! One Protobuf message, of the first type in a `.proto` file.

use prost_reflect::{DynamicMessage, MessageDescriptor, SerializeOptions};
use protox::file::{File, FileResolver, GoogleFileResolver};
use serde_json::Value;

const FILE_NAME: &str = "outputSchema.proto";

/// The schema's text and Google's well-known types. Nothing is read from disk.
struct Resolver(String);

impl FileResolver for Resolver {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        if name == FILE_NAME { File::from_source(name, &self.0) } else { GoogleFileResolver::new().open_file(name) }
    }
}

pub(super) fn compile(schema: &str) -> Result<MessageDescriptor, String> {
    let mut compiler = protox::Compiler::with_file_resolver(Resolver(schema.to_owned()));
    compiler.open_file(FILE_NAME).map_err(|error| match error.is_file_not_found() {
        true => format!("{error}: a schema can import only `google/protobuf/` files, so copy the other types into it"),
        // Only the debug form has the line.
        false => format!("it is not a Protobuf schema: {error:?}").replace(&format!("{FILE_NAME}:"), "line "),
    })?;
    let file = compiler.descriptor_pool().get_file_by_name(FILE_NAME);
    file.and_then(|file| file.messages().next()).ok_or_else(|| "the schema defines no `message`".to_owned())
}

pub(super) fn decode(bytes: &[u8], message: &MessageDescriptor) -> Result<Value, String> {
    // A zero is never sent, yet a mapping that reads it should find 0 and not nothing.
    let options =
        SerializeOptions::new().use_proto_field_name(true).stringify_64_bit_integers(false).skip_default_fields(false);
    let message = DynamicMessage::decode(message.clone(), bytes).map_err(|error| error.to_string())?;
    message.serialize_with_options(serde_json::value::Serializer, &options).map_err(|error| error.to_string())
}
