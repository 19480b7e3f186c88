//! The subcommands.

pub mod compare;
pub mod decode;
pub mod devices;
pub mod diff;
pub mod dump;
pub mod encode;
pub mod inspect;
pub mod verify;
