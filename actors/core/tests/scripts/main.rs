//! Runs the agent's scripts on the inline executor, in small worlds that are kept in memory.

mod components;
mod doors;
mod hyper;
mod neighbours;
mod passages;
mod support;
mod walking;
