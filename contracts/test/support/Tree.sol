// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// @notice An endless list of leaves: `first`, then a filler, with `marked` at `markedIndex` if it is not zero.
/// Runs of filler are hashed once a level, so a tree of any size is cheap.
struct Tree {
    bytes32[] first;
    uint64 markedIndex;
    bytes32 marked;
}

using Prover for Tree global;

/// @notice Roots and proofs by the recursive definitions of RFC 9162, sharing no code with `Mmr`.
library Prover {
    bytes32 internal constant FILLER = keccak256("filler");

    function node(bytes32 left, bytes32 right) internal pure returns (bytes32) {
        return keccak256(abi.encodePacked(uint8(1), left, right));
    }

    /// @notice A tree whose first `count` leaves all differ.
    function distinct(uint256 count) internal pure returns (Tree memory tree) {
        tree.first = new bytes32[](count);
        for (uint256 i = 0; i < count; ++i) {
            tree.first[i] = keccak256(abi.encode(i));
        }
    }

    function leaf(Tree memory tree, uint256 index) internal pure returns (bytes32) {
        if (tree.marked != 0 && index == tree.markedIndex) return tree.marked;
        return index < tree.first.length ? tree.first[index] : FILLER;
    }

    function root(Tree memory tree, uint256 size) internal pure returns (bytes32) {
        return span(tree, 0, size);
    }

    function path(Tree memory tree, uint256 index, uint256 size) internal pure returns (bytes32[] memory) {
        return _path(tree, index, 0, size);
    }

    function consistency(Tree memory tree, uint256 oldSize, uint256 size) internal pure returns (bytes32[] memory) {
        return _subproof(tree, oldSize, 0, size);
    }

    function peaks(Tree memory tree, uint256 size) internal pure returns (bytes32[] memory found) {
        uint256 from = 0;
        for (uint256 width = 1 << 63; width != 0; width >>= 1) {
            if (size & width == 0) continue;
            found = plus(found, span(tree, from, from + width));
            from += width;
        }
    }

    /// @notice The root over leaves `from` up to, but not including, `to`.
    function span(Tree memory tree, uint256 from, uint256 to) internal pure returns (bytes32) {
        if (to - from == 1) return leaf(tree, from);
        uint256 middle = _split(from, to);
        bytes32 left = span(tree, from, middle);
        bool onlyFiller = from >= tree.first.length && (tree.markedIndex < from || tree.markedIndex >= to);
        return node(left, onlyFiller && middle - from == to - middle ? left : span(tree, middle, to));
    }

    /// @notice A copy of `hashes` with `last` added.
    function plus(bytes32[] memory hashes, bytes32 last) internal pure returns (bytes32[] memory) {
        return abi.decode(abi.encodePacked(uint256(32), hashes.length + 1, hashes, last), (bytes32[]));
    }

    /// @notice Every proof that is one step from `proof`: a hash changed, dropped, or added at either end.
    function damaged(bytes32[] memory proof) internal pure returns (bytes32[][] memory all) {
        all = new bytes32[][](2 * proof.length + 2);
        all[0] = plus(proof, 0);
        all[1] = plus(new bytes32[](0), FILLER);
        for (uint256 i = 0; i < proof.length; ++i) {
            all[1] = plus(all[1], proof[i]);
            for (uint256 j = 0; j < proof.length; ++j) {
                all[2 + 2 * i] = plus(all[2 + 2 * i], j == i ? proof[j] ^ bytes32(uint256(1)) : proof[j]);
                if (j != i) all[3 + 2 * i] = plus(all[3 + 2 * i], proof[j]);
            }
        }
    }

    function _path(Tree memory tree, uint256 index, uint256 from, uint256 to) private pure returns (bytes32[] memory) {
        if (to - from == 1) return new bytes32[](0);
        uint256 middle = _split(from, to);
        if (index < middle) return plus(_path(tree, index, from, middle), span(tree, middle, to));
        return plus(_path(tree, index, middle, to), span(tree, from, middle));
    }

    function _subproof(Tree memory tree, uint256 oldSize, uint256 from, uint256 to)
        private
        pure
        returns (bytes32[] memory proof)
    {
        if (oldSize == to) return from == 0 ? proof : plus(proof, span(tree, from, to));
        uint256 middle = _split(from, to);
        if (oldSize <= middle) return plus(_subproof(tree, oldSize, from, middle), span(tree, middle, to));
        return plus(_subproof(tree, oldSize, middle, to), span(tree, from, middle));
    }

    /// @dev The left side takes the largest power of two that is less than the whole.
    function _split(uint256 from, uint256 to) private pure returns (uint256) {
        uint256 below = to - from - 1;
        for (uint256 shift = 1; shift < 64; shift *= 2) {
            below |= below >> shift;
        }
        return from + (below + 1) / 2;
    }
}
