// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Blake3} from "../src/Blake3.sol";
import {Entries} from "../src/Entries.sol";
import {Mmr} from "../src/Mmr.sol";

/// @notice The libraries in batches that never revert, for comparison with other implementations.
/// Where a case is refused, `ok` is false and its hash is zero.
contract ProofHarness {
    struct InclusionCase {
        bytes32 leaf;
        uint64 index;
        uint64 size;
        bytes32[] path;
    }

    struct ConsistencyCase {
        uint64 oldSize;
        bytes32 oldRoot;
        uint64 newSize;
        bytes32 newRoot;
        bytes32[] proof;
    }

    struct EntryCase {
        uint8 kind;
        bytes32 commitment;
    }

    /// @notice `ok` says that the path fits its index and size; the caller compares the root.
    function inclusion(InclusionCase[] calldata cases)
        external
        pure
        returns (bool[] memory ok, bytes32[] memory roots)
    {
        (ok, roots) = (new bool[](cases.length), new bytes32[](cases.length));
        for (uint256 i = 0; i < cases.length; ++i) {
            InclusionCase calldata c = cases[i];
            (ok[i], roots[i]) = Mmr.rootFromPath(c.leaf, c.index, c.size, c.path);
        }
    }

    function consistency(ConsistencyCase[] calldata cases) external pure returns (bool[] memory ok) {
        ok = new bool[](cases.length);
        for (uint256 i = 0; i < cases.length; ++i) {
            ConsistencyCase calldata c = cases[i];
            ok[i] = Mmr.isConsistent(c.oldSize, c.oldRoot, c.newSize, c.newRoot, c.proof);
        }
    }

    function rootsFromPeaks(bytes32[][] calldata peaks)
        external
        pure
        returns (bool[] memory ok, bytes32[] memory roots)
    {
        (ok, roots) = (new bool[](peaks.length), new bytes32[](peaks.length));
        for (uint256 i = 0; i < peaks.length; ++i) {
            ok[i] = peaks[i].length != 0;
            if (ok[i]) roots[i] = Mmr.rootFromPeaks(peaks[i]);
        }
    }

    function blake3(bytes[] calldata inputs) external pure returns (bool[] memory ok, bytes32[] memory hashes) {
        (ok, hashes) = (new bool[](inputs.length), new bytes32[](inputs.length));
        for (uint256 i = 0; i < inputs.length; ++i) {
            ok[i] = inputs[i].length <= 64;
            if (ok[i]) hashes[i] = Blake3.hash(inputs[i]);
        }
    }

    function entryLeaves(EntryCase[] calldata cases) external pure returns (bytes32[] memory leaves) {
        leaves = new bytes32[](cases.length);
        for (uint256 i = 0; i < cases.length; ++i) {
            leaves[i] = Entries.leaf(cases[i].kind, cases[i].commitment);
        }
    }
}
