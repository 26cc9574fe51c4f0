//! The write-once archive.

mod bucket;
mod folder;
mod seaweed;
