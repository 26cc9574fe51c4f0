//! Deploying, anchoring and serving. The faults are played by a proxy between the node and Anvil.

mod commands;
mod crashes;
mod dry_run;
mod evidence;
mod money;
mod operations;
mod other_nodes;
mod owner;
mod reorgs;
mod rig;
mod rpc_faults;
mod sending;
mod several;
mod signer;
mod wallets;
