// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// @title Proofs in a Merkle Mountain Range
/// @notice The peaks are the perfect subtrees, largest first, and the root folds them from the
/// right. That is the tree of RFC 9162, with `node(l, r) = keccak256(0x01 || l || r)`.
///
///           root        size 3, peaks [ab, c]
///          /    \       path for b: [a, c]
///        ab      c      path for c: [ab]
///       /  \            consistency from size 2: [c]
///      a    b
///
/// A root does not commit to its size. Take the two together from something anchored or signed:
/// whoever chooses the size can pass off an inner node as a leaf.
library Mmr {
    /// @notice A tree has at least one leaf, and so at least one peak.
    error NoPeaks();

    /// @notice The parent of two nodes.
    function node(bytes32 left, bytes32 right) internal pure returns (bytes32 parent) {
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            // 65 bytes overflow the scratch space, so borrow free memory without claiming it.
            let buffer := mload(0x40)
            mstore8(buffer, 0x01)
            mstore(add(buffer, 1), left)
            mstore(add(buffer, 33), right)
            parent := keccak256(buffer, 65)
        }
    }

    /// @notice The root of the tree with these peaks, largest first.
    function rootFromPeaks(bytes32[] calldata peaks) internal pure returns (bytes32 root) {
        if (peaks.length == 0) revert NoPeaks();
        root = peaks[peaks.length - 1];
        for (uint256 i = peaks.length - 1; i > 0; --i) {
            root = node(peaks[i - 1], root);
        }
    }

    /// @notice Whether `leaf` is at `index` in the tree of `size` leaves with this `root`.
    function isIncluded(bytes32 leaf, uint64 index, uint64 size, bytes32 root, bytes32[] calldata path)
        internal
        pure
        returns (bool)
    {
        (bool fits, bytes32 computed) = rootFromPath(leaf, index, size, path);
        return fits && computed == root;
    }

    /// @notice Where an inclusion path leads (RFC 9162, 2.1.3.2). One hash per level, at most 64.
    /// @dev The climb has two parts. Until it meets the last leaf's path, at the highest bit in which the
    /// two indexes differ, every node has a sibling. From there it follows the tree's right edge, where
    /// the only siblings are peaks on the left: one for each bit that is still set in the position.
    /// @return fits Whether `index` is below `size` and `path` has exactly the length they call for.
    /// @return root Zero unless `fits`. It proves nothing until it is compared with a trusted root.
    function rootFromPath(bytes32 leaf, uint64 index, uint64 size, bytes32[] calldata path)
        internal
        pure
        returns (bool fits, bytes32 root)
    {
        if (index >= size) return (false, 0);
        // Widening here clears any dirty high bits before the assembly sees them.
        uint256 position = index;
        uint256 apart;
        unchecked {
            apart = position ^ (size - 1);
        }
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            let buffer := mload(0x40)
            mstore8(buffer, 0x01)
            let left := add(buffer, 1)
            let right := add(buffer, 33)
            // A short path is read past its end, which is harmless: `fits` is then false.
            let next := path.offset
            // Scaled by 32, the position's low bit is the offset of its side, and picks it without a branch.
            position := shl(5, position)
            if apart {
                // Testing at the end of the loop saves a jump on each level.
                for {} 1 {} {
                    let side := and(position, 32)
                    mstore(add(left, side), leaf)
                    mstore(sub(right, side), calldataload(next))
                    leaf := keccak256(buffer, 65)
                    next := add(next, 32)
                    position := shr(1, position)
                    apart := shr(1, apart)
                    if iszero(apart) { break }
                }
            }
            for { position := shr(5, position) } position { position := and(position, sub(position, 1)) } {
                mstore(left, calldataload(next))
                mstore(right, leaf)
                leaf := keccak256(buffer, 65)
                next := add(next, 32)
            }
            fits := eq(shr(5, sub(next, path.offset)), path.length)
        }
        if (fits) root = leaf;
    }

    /// @notice Whether the old tree is a prefix of the new one (RFC 9162, 2.1.4.2). Equal sizes need
    /// equal roots and an empty proof. At most two hashes per level.
    /// @dev The proof is the path of the old tree's smallest peak in the new tree. All of it gives the
    /// new root, and its left siblings alone, the other old peaks, give the old root.
    function isConsistent(uint64 oldSize, bytes32 oldRoot, uint64 newSize, bytes32 newRoot, bytes32[] calldata proof)
        internal
        pure
        returns (bool)
    {
        if (oldSize == 0 || oldSize > newSize) return false;
        if (oldSize == newSize) return proof.length == 0 && oldRoot == newRoot;

        unchecked {
            uint256 position = oldSize - 1;
            uint256 apart = position ^ (newSize - 1);
            // Climb from the last old leaf to the smallest old peak.
            while ((position & 1) == 1) {
                position >>= 1;
                apart >>= 1;
            }

            // The proof starts with that peak, unless it is the whole old tree.
            uint256 used = 0;
            bytes32 oldNode = position == 0 ? oldRoot : _at(proof, used++);
            bytes32 newNode = oldNode;

            // Then come the same two parts as in `rootFromPath`.
            for (; apart != 0; apart >>= 1) {
                bytes32 sibling = _at(proof, used++);
                if ((position & 1) == 1) {
                    oldNode = node(sibling, oldNode);
                    newNode = node(sibling, newNode);
                } else {
                    newNode = node(newNode, sibling);
                }
                position >>= 1;
            }
            for (; position != 0; position &= position - 1) {
                bytes32 peak = _at(proof, used++);
                oldNode = node(peak, oldNode);
                newNode = node(peak, newNode);
            }
            return used == proof.length && oldNode == oldRoot && newNode == newRoot;
        }
    }

    /// @dev `hashes[i]` without the bounds check. Past the end it gives junk, so the caller checks the length last.
    function _at(bytes32[] calldata hashes, uint256 i) private pure returns (bytes32 hash) {
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            hash := calldataload(add(hashes.offset, shl(5, i)))
        }
    }
}
