// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Blake3} from "../../src/Blake3.sol";
import {Mmr} from "../../src/Mmr.sol";

/// @notice The libraries behind external calls, which gives them calldata and lets a test catch a revert.
contract Exposed {
    function isIncluded(bytes32 leaf, uint64 index, uint64 size, bytes32 root, bytes32[] calldata path)
        external
        pure
        returns (bool)
    {
        return Mmr.isIncluded(leaf, index, size, root, path);
    }

    function isConsistent(uint64 oldSize, bytes32 oldRoot, uint64 newSize, bytes32 newRoot, bytes32[] calldata proof)
        external
        pure
        returns (bool)
    {
        return Mmr.isConsistent(oldSize, oldRoot, newSize, newRoot, proof);
    }

    function rootFromPeaks(bytes32[] calldata peaks) external pure returns (bytes32) {
        return Mmr.rootFromPeaks(peaks);
    }

    function blake3(bytes calldata input) external pure returns (bytes32) {
        return Blake3.hash(input);
    }
}
