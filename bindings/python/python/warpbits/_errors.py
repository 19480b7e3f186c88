"""The exceptions. The compiled module looks them up by name."""


class Error(Exception):
    """The base of every error that warpbits raises."""

    index: int | None = None
    """The item at fault, counted in C order, if the error concerns one."""

    fault: str | None = None
    """The name of the fault, such as "kNeedsTicket", if a kernel of your own reported the error."""


class InvalidArgumentError(Error, ValueError):
    """A layout or another argument is wrong, whatever the data."""


class NotInCOrderError(InvalidArgumentError):
    """An array is strided. The package uses this to know when a copy would help."""


class UnsuitableElementError(Error, TypeError):
    """An array's type cannot be used here, or an argument has the wrong type."""


class InvalidValueError(Error, ValueError):
    """A value cannot be written in the layout, or a field does not fit the element type."""


class InvalidDataError(Error, ValueError):
    """A stream or a file is damaged or cut short, or needs a newer release."""


class FileError(Error, OSError):
    """Reading or writing a file failed."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class ForbiddenFileError(FileError, PermissionError):
    """The process may not read or write a file."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has too little memory."""


class GpuError(Error, RuntimeError):
    """There is no usable GPU or compiler, or CUDA has failed."""
