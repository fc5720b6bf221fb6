//! The examples of release 0.1, word for word. Compiling them shows that a program written for it still compiles.

#![allow(dead_code, reason = "each example's `main` is only compiled")]

#[rustfmt::skip]
#[path = "kept/examples"]
mod examples {
    mod agent;
    mod museum;
    mod replay;
    mod supervision;
}
