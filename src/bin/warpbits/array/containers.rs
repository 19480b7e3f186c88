//! Well-known kinds of file that the utility does not read or write. Taken as raw binary, their
//! headers would be packed as if they were numbers.

use std::path::Path;

use super::{Failure, Result};

struct Container {
    what: &'static str,
    hint: &'static str,
    extensions: &'static [&'static str],
    /// Any of these marks the file: some bytes, and the offset at which they stand. Each has at
    /// least four bytes, so that raw binary seldom matches by chance.
    signatures: &'static [(usize, &'static [u8])],
}

const SAVE_ARRAY: &str = "save the array that you want as .npy";
const SAVE_SAMPLES: &str = "save its samples as .npy or raw binary";
const SAVE_PIXELS: &str = "save its pixels as .npy or raw binary";
const SAVE_TABLE: &str = "save the columns that you want as .csv or .npy";

#[rustfmt::skip]
const CONTAINERS: &[Container] = &[
    container("a .wb file, not an array", "decode it first", &[], &[(0, &warpbits::file::MAGIC)]),
    container("a zip archive", "take out the file, or save a spreadsheet as .csv and a PyTorch checkpoint as .safetensors",
        &["zip", "xlsx", "ods", "pt", "pth"], &[(0, b"PK\x03\x04")]),
    container("an old Excel file", "save it as .csv", &["xls"], &[(0, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")]),
    container("compressed with gzip", "pipe it through gunzip", &["gz", "tgz"],
        &[(0, b"\x1f\x8b\x08\x00"), (0, b"\x1f\x8b\x08\x04"), (0, b"\x1f\x8b\x08\x08"), (0, b"\x1f\x8b\x08\x18")]),
    container("compressed with zstd", "pipe it through unzstd", &["zst"], &[(0, b"\x28\xb5\x2f\xfd")]),
    container("compressed with xz", "pipe it through unxz", &["xz"], &[(0, b"\xfd7zXZ\0")]),
    container("compressed with bzip2", "pipe it through bunzip2", &["bz2"], &[(4, b"1AY&SY")]),
    container("a tar archive", "take out the file", &["tar"], &[(257, b"ustar")]),
    container("a WAV file", SAVE_SAMPLES, &["wav"], &[(8, b"WAVE")]),
    container("a FLAC file", SAVE_SAMPLES, &["flac"], &[(0, b"fLaC")]),
    container("an HDF5 or netCDF-4 file", SAVE_ARRAY, &["h5", "hdf5", "he5", "nc4"], &[(0, b"\x89HDF\r\n\x1a\n")]),
    container("an HDF4 file", SAVE_ARRAY, &["hdf"], &[(0, b"\x0e\x03\x13\x01")]),
    container("a netCDF file", SAVE_ARRAY, &["nc"], &[(0, b"CDF\x01"), (0, b"CDF\x02"), (0, b"CDF\x05")]),
    container("a GRIB file", SAVE_ARRAY, &["grib", "grib2", "grb", "grb2"], &[(0, b"GRIB\0"), (0, b"GRIB\xff")]),
    container("a MATLAB file", SAVE_ARRAY, &["mat"], &[(0, b"MATLAB 5.0 MAT"), (0, b"MATLAB 7.3 MAT")]),
    container("a FITS file", SAVE_ARRAY, &["fits"], &[(0, b"SIMPLE  =")]),
    container("a GGUF file", SAVE_ARRAY, &["gguf"], &[(0, b"GGUF")]),
    container("a TIFF file", SAVE_PIXELS, &["tif", "tiff"], &[(0, b"II*\0"), (0, b"MM\0*"), (0, b"II+\0"), (0, b"MM\0+")]),
    container("a PNG file", SAVE_PIXELS, &["png"], &[(0, b"\x89PNG\r\n\x1a\n")]),
    container("a JPEG file", SAVE_PIXELS, &["jpg", "jpeg"], &[(6, b"JFIF\0"), (6, b"Exif\0")]),
    container("a DICOM file", SAVE_PIXELS, &["dcm"], &[(128, b"DICM")]),
    container("a NIfTI file", SAVE_PIXELS, &["nii"], &[(344, b"n+1\0")]),
    container("a Parquet file", SAVE_TABLE, &["parquet"], &[(0, b"PAR1\x15")]),
    container("an Arrow file", SAVE_TABLE, &["arrow", "feather"], &[(0, b"ARROW1\0")]),
];

const fn container(
    what: &'static str,
    hint: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [(usize, &'static [u8])],
) -> Container {
    Container { what, hint, extensions, signatures }
}

/// Fails if `start`, the first bytes of an input, are those of a container.
pub fn refuse(start: &[u8]) -> Result<()> {
    let is_there = |&(offset, bytes): &(usize, &[u8])| {
        start.get(offset..).is_some_and(|rest| rest.starts_with(bytes))
    };
    match CONTAINERS.iter().find(|container| container.signatures.iter().any(is_there)) {
        None => Ok(()),
        Some(Container { what, hint, .. }) => Err(Failure::usage(format!(
            "this is {what}: {hint}; or add --format raw to take all its bytes as they are"
        ))),
    }
}

/// Says what a file with this name should be, if its extension is that of a container.
pub fn named(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    let is_named = |known: &&str| extension.eq_ignore_ascii_case(known);
    CONTAINERS
        .iter()
        .find(|container| container.extensions.iter().any(is_named))
        .map(|found| found.what)
}
