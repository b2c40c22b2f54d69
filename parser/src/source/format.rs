//! Detects the format of a file from its first bytes.

/// The file identifier of a `.tosa` flatbuffer: the four bytes after the root table offset.
pub(crate) const TOSA_IDENTIFIER: &str = "TOSA";

/// The first bytes of MLIR bytecode.
pub(crate) const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

/// The format of an input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    /// MLIR bytecode.
    Bytecode,
    /// A `.tosa` file.
    Flatbuffer,
    /// A `.tflite` file.
    Tflite,
    /// An unsupported format, with an error message that says how to convert it.
    Unsupported(&'static str),
}

impl Format {
    pub fn detect(bytes: &[u8]) -> Self {
        // A flatbuffer's file identifier follows the root offset, whose high byte is zero.
        let identifier = bytes.get(4..8).filter(|_| bytes[3] == 0);
        Self::Unsupported(match (bytes, identifier) {
            _ if bytes.starts_with(BYTECODE_MAGIC) => return Self::Bytecode,
            (_, Some(name)) if name == TOSA_IDENTIFIER.as_bytes() => {
                return Self::Flatbuffer;
            }
            (_, Some(b"TFL3")) => return Self::Tflite,
            // An ONNX protobuf starts with `ir_version`, followed by the tag of a later field.
            ([0x08, 1..=0x7F, 0x12 | 0x1A | 0x22 | 0x28 | 0x32 | 0x3A | 0x42, ..], _) => {
                "this is an ONNX model; convert it with `torch-mlir-import-onnx`, and then \
                 `torch-mlir-opt --torch-onnx-to-torch-backend-pipeline \
                 --torch-backend-to-tosa-backend-pipeline`"
            }
            ([b'P', b'K', 3, 4, ..] | [0x1F, 0x8B, ..], _) => {
                "this is a compressed archive; unpack it, or export the model in it to TOSA"
            }
            ([0x93, b'N', b'U', b'M', b'P', b'Y', ..], _) => {
                "this is a NumPy array, not a model; tosa-run takes it as --input=@FILE"
            }
            _ if bytes.starts_with(b"version https://git-lfs") => {
                "this is a pointer to a file in Git LFS; `git lfs pull` fetches the model"
            }
            _ => return Self::Text,
        })
    }
}
