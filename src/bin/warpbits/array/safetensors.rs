//! Reading and writing the header of a `.safetensors` file. It is a length in eight bytes, and then
//! that much JSON, which gives each tensor's type, shape and place.

use std::io::{Read, Seek, SeekFrom};

use ::safetensors::Dtype;
use ::safetensors::tensor::{Metadata, TensorInfo};
use warpbits::ElementType::{self, Bf16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};

use super::binary::Binary;
use super::stored::Meaning::{self, Booleans, Complex, Numbers};
use super::stored::Stored;
use super::{Description, Failure, Request, Result, Row, keys, product, quoted};

/// It is enough for about 100,000 tensors. Parsing takes many times the header's size in memory.
const MAX_HEADER_BYTES: u64 = 16 << 20;

const TYPES: [(Dtype, ElementType, Meaning); 14] = [
    (Dtype::U8, U8, Numbers),
    (Dtype::U16, U16, Numbers),
    (Dtype::U32, U32, Numbers),
    (Dtype::U64, U64, Numbers),
    (Dtype::I8, I8, Numbers),
    (Dtype::I16, I16, Numbers),
    (Dtype::I32, I32, Numbers),
    (Dtype::I64, I64, Numbers),
    (Dtype::F16, F16, Numbers),
    (Dtype::BF16, Bf16, Numbers),
    (Dtype::F32, F32, Numbers),
    (Dtype::F64, F64, Numbers),
    (Dtype::BOOL, U8, Booleans),
    (Dtype::C64, F32, Complex),
];

/// Whether `start` is a believable length, and then the start of a JSON object.
pub fn is_start(start: &[u8]) -> bool {
    let Some((len, json)) = start.split_first_chunk() else { return false };
    let is_object = |rest: &[u8]| rest.trim_ascii_start().starts_with(b"\"");
    (2..1 << 32).contains(&u64::from_le_bytes(*len))
        && json.strip_prefix(b"{").is_some_and(is_object)
        && json.iter().take(16).all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

/// Opens the tensor that the request names.
pub fn open<R: Read + Seek>(
    mut input: R,
    file_len: Option<u64>,
    request: Request<'_>,
) -> Result<(Binary<R>, Description)> {
    let (metadata, header_len) = read_header(&mut input, file_len.unwrap_or(0))?;
    let mut tensors = Vec::from_iter(metadata.tensors());
    tensors.sort_by(|(first, _), (second, _)| first.cmp(second));
    let (names, tensors): (Vec<_>, Vec<_>) = tensors.into_iter().unzip();
    let position = keys::choose(&names, request.key)?;
    let TensorInfo { dtype, shape, data_offsets: (start, end) } = tensors[position];
    let open = || {
        let Some(&(_, element, meaning)) = TYPES.iter().find(|(known, ..)| known == dtype) else {
            return Err(Failure::data(format!("{dtype} elements are not supported")));
        };
        let stored = Stored {
            elements: vec![element],
            needs_dtype: false,
            meaning,
            is_structured: false,
            is_big_endian: false,
            is_fortran: false,
            shape: shape.iter().map(|&extent| extent as u64).collect(),
            data_start: input.seek(SeekFrom::Start(header_len + *start as u64))?,
        };
        Binary::stored(input, Some(header_len + *end as u64), stored, request)
    };
    open().map_err(|failure| failure.within(format_args!("the array {}", quoted(&names[position]))))
}

/// Reads the header, and checks that its tensors exactly fill the rest of the file. Also returns
/// the header's length.
fn read_header(input: &mut impl Read, file_len: u64) -> Result<(Metadata, u64)> {
    let cut = || Failure::data("the file ends within its .safetensors header");
    let mut len = [0; 8];
    input.read_exact(&mut len).map_err(|_| cut())?;
    let json_len = u64::from_le_bytes(len);
    if json_len > MAX_HEADER_BYTES {
        let message =
            format!("a .safetensors header of {json_len} bytes is over the limit of 16 MiB");
        return Err(Failure::data(message));
    }
    let present = file_len.checked_sub(8 + json_len).ok_or_else(cut)?;
    let mut json = vec![0; json_len as usize];
    input.read_exact(&mut json)?;
    let metadata: Metadata = serde_json::from_slice(&json).map_err(|error| {
        let reason: String = error.to_string().escape_debug().take(200).collect();
        Failure::data(format!("the .safetensors header is malformed: {reason}"))
    })?;
    match metadata.data_len() as u64 {
        needed if needed == present => Ok((metadata, 8 + json_len)),
        needed => Err(Failure::data(format!(
            "the header gives {needed} bytes of tensors, but {present} follow"
        ))),
    }
}

/// Builds the header of a file with one tensor. If `min_len` is 0, it has room to spare, so that a
/// header with any other count of values can overwrite it, when given its length as `min_len`.
pub fn header(
    key: &str,
    row: &Row,
    meaning: Meaning,
    shape: &[u64],
    min_len: usize,
) -> Result<Vec<u8>> {
    const SPARE_BYTES: usize = 48;
    let found = TYPES.iter().find(|known| (Some(known.1), known.2) == (row.uniform(), meaning));
    let Some(&(dtype, ..)) = found else {
        let what = if meaning == Complex { "complex128" } else { "records of several types" };
        return Err(Failure::usage(format!(
            "a .safetensors file has no {what}: write .npy or .npz"
        )));
    };
    if key == "__metadata__" {
        return Err(Failure::usage("a .safetensors file reserves the name `__metadata__`"));
    }
    let byte_len = product(shape).saturating_mul(dtype.bitsize() as u64 / 8);
    let json = serde_json::json!({ key: { "dtype": dtype, "shape": shape, "data_offsets": [0, byte_len] } });
    let mut json = json.to_string().into_bytes();
    let len = min_len.checked_sub(8).unwrap_or((json.len() + SPARE_BYTES).next_multiple_of(8));
    json.resize(len, b' ');
    Ok([&(len as u64).to_le_bytes(), &json[..]].concat())
}
