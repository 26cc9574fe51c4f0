//! The write-once archive.

mod bucket;
mod folder;
mod hubs;
mod seaweed;
