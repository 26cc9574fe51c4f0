//! What the parsers that are compiled from the node's source get in place of its private modules.

pub mod agents {
    pub mod cache {
        pub fn key(text: &str) -> String {
            text.into()
        }
    }
}

pub mod sys {
    /// The input stands for the environment, and no file is opened.
    pub mod secret {
        use std::{cell::RefCell, io, path::Path};

        use secrecy::SecretString;

        thread_local! {
            pub static VALUE: RefCell<String> = RefCell::default();
        }

        pub fn variable(_name: &str) -> crate::Result<Option<SecretString>> {
            Ok(Some(VALUE.take().into()))
        }

        pub fn read(_path: &Path) -> io::Result<SecretString> {
            Ok(include_str!("../root.pem").into())
        }
    }
}
