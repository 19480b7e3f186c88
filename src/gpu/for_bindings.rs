//! What this repository's bindings need beyond the API. It may change in any release.

pub use super::compile::add_nvrtc_folder;
pub use super::outcome::{UNUSABLE_MEMORY, outcome_of};

use super::abi;
use super::raw::{Array, Call, Status};

/// Returns the size of the state of a launch with up to `tile_count` tiles. The state is the launch's
/// [`Status`], and then its scratch.
pub fn state_bytes(tile_count: u32) -> usize {
    let cells = abi::TICKET_CELLS + abi::ROOMY_TILE_CELLS * tile_count.max(1) as usize;
    size_of::<Status>() + cells * size_of::<u64>()
}

/// Returns the bytes of a `warpbits::Output` or `warpbits::Input` that starts at bit 0. Its state lies
/// at `state_address`, and must be zeroed before each launch.
pub fn kernel_argument(call: Call, state_address: u64, tile_count: u32) -> Vec<u8> {
    let scratch = Array {
        address: state_address + size_of::<Status>() as u64,
        len: (state_bytes(tile_count) - size_of::<Status>()) / size_of::<u64>(),
    };
    bytemuck::bytes_of(&Call { status: state_address, scratch, ..call }.arguments().1).to_vec()
}

/// Returns the number that a launch's fault has in the headers' `Fault`, or zero if there is none.
pub fn fault_number(status: &Status) -> u64 {
    status.outcome(0).fault
}
