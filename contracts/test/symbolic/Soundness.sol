// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Mmr} from "../../src/Mmr.sol";
import {Tree} from "../support/Tree.sol";

/// @notice Proofs for halmos, over all values of every argument, for trees of up to eight leaves.
/// They take keccak256 to be free of collisions. Each is an equivalence, so refusing everything fails too.
/// @custom:halmos --loop 16 --array-lengths proof={0,1,2,3,4,5}
contract Soundness {
    uint64 private constant LEAVES = 8;

    /// @notice Under a tree's true size and root, just one leaf and one path are accepted at each index.
    function check_inclusion(
        bytes32[LEAVES] calldata leaves,
        uint64 size,
        uint64 index,
        bytes32 leaf,
        bytes32[] calldata proof
    ) external pure {
        if (size > LEAVES) return;
        size = _split(size);
        if (size == 0) return;
        Tree memory tree = _tree(leaves);
        bool accepted = Mmr.isIncluded(leaf, index < size ? _split(index) : index, size, tree.root(size), proof);
        if (index >= size) return assert(!accepted);
        index = _split(index);
        assert(accepted == (leaf == tree.leaf(index) && _equal(proof, tree.path(index, size))));
    }

    /// @notice Under a tree's true size and root, just one old root and one proof are accepted for each old size.
    function check_consistency(
        bytes32[LEAVES] calldata leaves,
        uint64 size,
        uint64 oldSize,
        bytes32 oldRoot,
        bytes32[] calldata proof
    ) external pure {
        if (size > LEAVES) return;
        size = _split(size);
        if (size == 0) return;
        Tree memory tree = _tree(leaves);
        bool accepted =
            Mmr.isConsistent(oldSize <= size ? _split(oldSize) : oldSize, oldRoot, size, tree.root(size), proof);
        if (oldSize == 0 || oldSize > size) return assert(!accepted);
        oldSize = _split(oldSize);
        assert(accepted == (oldRoot == tree.root(oldSize) && _equal(proof, tree.consistency(oldSize, size))));
    }

    /// @dev Returns `value`, as a constant on each of halmos's paths.
    function _split(uint64 value) private pure returns (uint64 constant_) {
        while (constant_ != value) ++constant_;
    }

    function _tree(bytes32[LEAVES] calldata leaves) private pure returns (Tree memory tree) {
        tree.first = new bytes32[](LEAVES);
        for (uint256 i = 0; i < LEAVES; ++i) {
            tree.first[i] = leaves[i];
        }
    }

    function _equal(bytes32[] calldata given, bytes32[] memory honest) private pure returns (bool) {
        if (given.length != honest.length) return false;
        bytes32 difference = 0;
        for (uint256 i = 0; i < honest.length; ++i) {
            difference |= given[i] ^ honest[i];
        }
        return difference == 0;
    }
}
