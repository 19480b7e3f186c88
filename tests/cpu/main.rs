//! What the common suite cannot know about the host path: its shortcuts, threads and allocations.

mod shortcuts;
mod threads;
