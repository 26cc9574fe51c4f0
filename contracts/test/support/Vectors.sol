// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {vm} from "./Vm.sol";

/// @notice Reads one of the format's frozen files.
function vectorFile(string memory name) view returns (string memory) {
    // forge-lint: disable-next-line(unsafe-cheatcode)
    return vm.readFile(string.concat("tests/vectors/", name));
}
