//! Enfilade's simulation, with no threads, clock, files or network.
