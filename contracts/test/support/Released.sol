// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AnchorRegistry} from "../../src/AnchorRegistry.sol";
import {IAnchorRegistry} from "../../src/IAnchorRegistry.sol";
import {vm} from "./Vm.sol";

/// @notice Puts an empty registry at its released address, which is where `Proofs` reads it.
function releasedRegistry() returns (IAnchorRegistry registry) {
    registry = IAnchorRegistry(0x5F6f7aaD6E5E2e9DBb117620AC6238A3E3d04761);
    vm.etch(address(registry), type(AnchorRegistry).runtimeCode);
}
