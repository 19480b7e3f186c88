//! Sharing one call among threads.
//!
//! A [`plan`] cuts the items into tasks and finds the bit at which each starts. Then [`threads`]
//! runs them, each with its own [`writer`] or [`reader`]. Where a task's size is not known until it
//! is done, [`ordered`] joins the results instead.

pub(crate) mod ordered;
pub(crate) mod plan;
pub(crate) mod reader;
pub(crate) mod segments;
pub(crate) mod threads;
pub(crate) mod writer;
